use pi_session::Message;

use super::*;

/// The excerpt of the draft's last message, which must be within the budget.
fn excerpt(draft: &Draft) -> Option<Value> {
    let mut message = draft.lines.last().unwrap()["message"].clone();
    let read = |message: &Value| serde_json::from_value::<Message>(message.clone()).unwrap();
    message["content"] = checkpoint::excerpt(&read(&message), "abc", 1000)?;
    assert!((300..=1000).contains(&read(&message).tokens()), "{}", read(&message).tokens());
    Some(message["content"].take())
}

#[test]
fn a_message_that_fits_is_left_alone() {
    assert_eq!(excerpt(Draft::default().user("Short")), None);
}

#[test]
fn a_paste_keeps_its_ends_and_a_reference() {
    let content = excerpt(Draft::default().user(&format!("Read this: {} What now?", "漢字".repeat(50_000)))).unwrap();
    check(content[0]["text"].as_str().unwrap(), &["Read this:", "What now?", "[ref abc]"], &[]);
}

#[test]
fn a_result_keeps_the_failure_in_its_middle() {
    let output = format!("{0}test b ... FAILED\n{0}", "test a ... ok\n".repeat(5000));
    check(
        &excerpt(Draft::default().bash("cargo test", &output, 1)).unwrap().to_string(),
        &["b ... FAILED", "code 1"],
        &[],
    );
}

#[test]
fn a_call_keeps_its_id_and_keys() {
    for payload in [json!("line\n".repeat(50_000)), json!(vec![json!({"row": 1}); 50_000])] {
        let call =
            json!({"type": "toolCall", "id": "c1", "name": "write", "arguments": {"content": payload, "path": "a.rs"}});
        let call = &excerpt(Draft::default().reply(json!([call]), "toolUse")).unwrap()[0];
        assert_eq!([&call["id"], &call["name"], &call["arguments"]["path"]], ["c1", "write", "a.rs"]);
        check(&call["arguments"]["content"].to_string(), &["[ref abc]"], &[]);
    }
}
