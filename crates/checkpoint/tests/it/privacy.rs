use super::*;

/// All that a checkpoint method sends, stores or recalls.
fn everything_shown(draft: &Draft, query: &str) -> String {
    let (history, entries) = (draft.history(), draft.entries());
    let classifier = checkpoint::classifier::Triage::new(&history, &entries, history.len(), "", 32_000).unwrap();
    let transcript = classifier.transcript(8000);
    let checkpoint = draft.render(|options| Options { focus: "detail", transcript: Some(&transcript), ..options });
    let opened = (0..history.len()).map(|at| json!({"expand": [Draft::id(at)]}));
    let recalled = opened.chain([json!({"query": query})]).filter_map(|arguments| draft.recall(arguments).ok());
    let sent = format!("{}{}", draft.request(), json!(classifier.batches()));
    recalled.fold(format!("{}{}{sent}", checkpoint.summary, checkpoint.details.to_json()), |all, it| all + &it.text)
}

#[test]
fn a_key_is_in_nothing_that_is_sent_stored_or_recalled() {
    let key = format!("sk-proj-{}", "leakyValue_9x".repeat(3));
    let mut draft = Draft::default();
    draft
        .user(&format!("Use {key} for this detail"))
        .read(".env", &format!("A={key}\nDB_PASSWORD=leaky_value\ndetail"));
    draft.bash(&format!("deploy {key}"), &format!("error: bad key sk-\u{1b}[1m{}", &key[3..]), 1);
    draft.bash("env", &format!("{}{key}", "x ".repeat(24_570)), 0);
    draft.tool("login", json!({"password": "leaky_value"}), "denied", true).assistant(&format!("I used {key}."));
    draft.tool("login", json!({"password": "Bob leaky"}), "denied", true);
    draft.bash("dump", &format!("{}sk-leakyValue_9x9x9x9x9x {}", "x ".repeat((128 << 10) - 8), "y ".repeat(9)), 0);
    draft.compaction(&format!("The key is {key}"), 1, Value::Null);
    check(&everything_shown(&draft, "leaky"), &["[masked]", "Nothing matches"], &["leaky"]);
}

#[test]
fn what_is_hidden_from_the_model_stays_hidden() {
    let mut draft = Draft::default();
    draft.user("hiddenOne detail").bash("make hiddenTwo > hiddenFile", "error: hiddenThree detail", 1);
    draft.edit(0, Some("Replaced")).edit(1, None).edit(2, Some("error: redacted"));
    draft.message(json!({"role": "bashExecution", "command": "hiddenFour", "output": "hiddenFive", "exitCode": 1, "excludeFromContext": true}));
    draft.reply(json!([{"type": "thinking", "thinking": "hiddenSix"}, {"type": "text", "text": "Said"}]), "stop");
    let call = draft.lines.len();
    draft.tool("todo_write", json!({"todos": [{"content": "hiddenNine"}]}), "ok", false).edit(call, None);
    draft.custom("other", json!({"note": "hiddenSeven"})).message(json!({"role": "system", "content": "hiddenEight"}));
    check(&everything_shown(&draft, "hidden"), &["Replaced", "redacted", "Said", "Nothing matches"], &["hidden"]);
}

#[test]
fn only_our_own_edit_leaves_the_original_open() {
    let mut draft = Draft::default();
    draft.user("The original").record(Record::OwnEdit { target: Draft::id(0) }).edit(0, Some("Excerpt"));
    check(&draft.recall(json!({"expand": [Draft::id(0)]})).unwrap().text, &["The original"], &[]);
    check(&everything_shown(draft.edit(0, Some("Redacted")), "original"), &["Redacted"], &["The original"]);
}

#[test]
fn a_key_at_the_edge_of_what_is_shown_is_masked() {
    let block = format!(
        "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----",
        "leakyAb3dEf6hIj9lMn2pQr5tUv8xYz1bCd4fGh7j\n".repeat(120)
    );
    for padding in (0..2600).step_by(37) {
        let (filler, end) = ("x ".repeat(9000), "y".repeat(padding));
        let mut draft = Draft::default();
        draft.bash("./dump", &format!("{filler}\n{block}\n{end}"), 0).bash(
            "./env",
            &format!("{filler}password: leaky1\n{end}"),
            0,
        );
        draft.tool("edit", json!({"path": "k", "oldText": block, "newText": block.replace("Ab3", "Zz9")}), "ok", false);
        check(&draft.request(), &[], &["leaky"]);
    }
}
