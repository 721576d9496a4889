use pi_session::Message;

use super::*;

/// The excerpt of the draft's last message, which must be within the budget.
fn excerpt(draft: &Draft) -> Option<Value> {
    let mut message = draft.lines.last().unwrap()["message"].clone();
    let read = |message: &Value| serde_json::from_value::<Message>(message.clone()).unwrap();
    message["content"] = checkpoint::excerpt(&read(&message), "abc", 1000)?.content;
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

#[test]
fn a_paste_keeps_its_error_lines_and_says_what_is_missing() {
    let log = lines(1500, |number| match number {
        700 => "12:00:07 FATAL disk /dev/sdb is full".to_owned(),
        _ if number % 3 == 0 => format!("12:00:{number} ERROR retry {number}"),
        _ => format!("12:00:{number} INFO served a request"),
    });
    let message = Draft::default().user(&log).entries().remove(0).message().unwrap().clone();
    let excerpt = checkpoint::excerpt(&message, "abc", 1000).unwrap();
    check(&excerpt.content.to_string(), &["FATAL disk /dev/sdb is full"], &[]);
    assert!((1400..1500).contains(&excerpt.lines_left_out), "{}", excerpt.lines_left_out);
}

#[test]
fn as_many_images_stay_as_fit() {
    let mut content = vec![json!({"type": "image", "mimeType": "image/png", "data": "AAAA"}); 24];
    content.insert(0, json!({"type": "text", "text": "Which differs?"}));
    let message: Message = serde_json::from_value(json!({"role": "user", "content": content})).unwrap();
    let excerpt = checkpoint::excerpt(&message, "abc", 13_000).unwrap();
    assert_eq!((excerpt.images_kept, excerpt.images_left_out, excerpt.lines_left_out), (10, 14, 0));
    assert_eq!(excerpt.content[10], json!({"type": "image", "index": 9}));
    check(&excerpt.content.to_string(), &["Which differs?", "14 images left out [ref abc]"], &[]);
}
