use super::*;

#[test]
fn no_cut_parts_a_call_from_its_result() {
    let mut draft = Draft::default();
    draft.user("Go").reply(json!([{"type": "toolCall", "id": "c", "name": "read", "arguments": {}}]), "toolUse");
    draft.entry(json!({"type": "custom_message", "customType": "x", "content": "Meanwhile"}));
    draft.message(json!({"role": "toolResult", "toolCallId": "c", "content": "text"})).assistant("Done");
    let cuts: Vec<_> = draft.history().outlines().iter().map(|outline| outline.can_cut).collect();
    assert_eq!(cuts, [true, true, false, false, true]);
    assert_eq!(draft.history().cut_keeping(0), Some(4));
}

#[test]
fn sizes_follow_context_edits() {
    let mut draft = Draft::default();
    draft.user(&"word ".repeat(1000)).read("a", &"word ".repeat(1000));
    assert!(draft.history().tokens(0..3) > 1800);
    let history = draft.edit(0, Some("short")).edit(2, None).history();
    assert!(history.tokens(0..5) < 30);
    assert_eq!(history.kinds(0..5).total(), history.tokens(0..5));
    assert_eq!(history.tokens(2..3), 0);
}

#[test]
fn going_back_before_an_edit_shows_the_original_again() {
    let mut draft = Draft::default();
    draft.user("First").user("Original").user("Third").edit(1, Some("Edited"));
    let (mut history, mut entries) = (draft.history(), draft.entries());
    entries.pop();
    history.truncate(3);
    assert_eq!(history.len(), 1);
    entries[1..].iter().for_each(|entry| history.push(entry));
    check(&checkpoint::render(&history, &entries, &Options::new(3)).summary, &["Original"], &["Edited"]);
}
