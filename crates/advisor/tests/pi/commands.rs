//! The user's part in consultations.

use testkit::{assert_has, assert_lacks, json};

use crate::scene::*;

#[test]
fn the_user_asks_continues_reads_and_closes_unseen_by_the_agent() {
    let pi = configured().start();
    assert_has(&pi.command("/advisor list").text(), &["No consultation"]);
    assert_has(&pi.command("/advisor ask Is  --force safe?").text(), &["Advisory", "Advice 0."]);
    let id = pi.completions("advisor", "read ")[0]["read ".len()..].trim().to_owned();
    pi.command(&format!("/advisor ask {} And now?", &id[..8]));
    assert_eq!(last_sent(&pi), ["Is  --force safe?", "Advice 0.", "And now?"]);
    assert_has(&pi.command("/advisor list").text(), &[&id, "2 turns", "Is --force safe?"]);
    assert_has(&pi.command(&format!("/advisor read {}", &id[4..9])).text(), &["You:\nAnd now?\n\nAdvisor:\nAdvice 1."]);
    assert_eq!(pi.entries().iter().filter(|entry| entry["type"] == "usage").count(), 2);
    pi.prompt("Hello.");
    assert_lacks(&pi.provider.last().text(), &["Advice 0.", "--force"]);
    assert_eq!(go_on(&pi, &id, "The agent here.")["turns"], 3);
    pi.command(&format!("/advisor close {id}"));
    assert_has(&pi.command(&format!("/advisor read {id}")).text(), &["not-found"]);
}

#[test]
fn without_a_ui_the_answer_is_a_message_that_starts_no_turn() {
    let run = configured()
        .session(testkit::Draft::default().user("Hello.").assistant("Hello."))
        .print(&["/advisor ask Why?"]);
    let message = run.entries.iter().find(|entry| entry["customType"] == "advisor-settings").unwrap();
    assert_has(message["content"].as_str().unwrap(), &["Advice 0."]);
    assert_eq!((run.provider.requests().len(), &message["details"]), (1, &json!({"level": "info"})));
}
