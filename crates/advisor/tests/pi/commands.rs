//! The user's part in consultations.

use testkit::{Draft, Model, assert_has, assert_lacks, generate, json};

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
fn without_a_ui_the_answer_is_printed_and_never_reaches_the_model() {
    let setup = configured().session(Draft::default().user("Hi.").assistant("Hi."));
    let run = setup.print(&["/advisor ask Why?", "/advisor shwo", "Hello."]);
    assert_has(&run.stdout, &["Advice 0.", "Done."]);
    assert_eq!(run.stderr.trim(), "[advisor] Did you mean /advisor show?");
    assert_lacks(&run.provider.last().text(), &["Advice 0.", "Did you mean"]);

    let run = configured().args(&["--mode", "json"]).print(&["/advisor ask Why?"]);
    assert!(run.stdout.lines().all(|line| line.parse::<testkit::Value>().is_ok()), "{}", run.stdout);
    assert_has(&run.stderr, &["Advice 0."]);
}

#[test]
fn an_answer_in_a_session_that_pi_has_not_saved_says_that_it_is_not_kept() {
    let run = configured().print(&["/advisor ask One"]);
    assert_has(&run.stdout, &["Advice 0."]);
    assert_has(&run.stderr, &["consultation is not kept"]);
    assert!(run.entries.is_empty());
}

#[test]
fn an_id_continues_without_its_prefix_and_a_lost_one_starts_nothing() {
    let pi = configured().start();
    let id = start(&pi, "One");
    for (typed, turn) in [&id[4..12], &id[4..], &id[4..8], &format!("{}:", id.to_uppercase())].into_iter().zip(2..) {
        assert_has(&pi.command(&format!("/advisor ask {typed} Next")).text(), &[&format!("turn {turn} "), &id]);
    }
    assert_has(&pi.command(&format!("/advisor ask {} is a word", &id[4..5])).text(), &["turn 1 "]);
    pi.command(&format!("/advisor close {id}"));
    assert_has(&pi.command(&format!("/advisor ask {} Next", &id[4..12])).text(), &["not-found"]);
    assert_eq!(pi.provider.requests_to(SAGE).len(), 6);
}

#[test]
fn a_stored_turn_that_was_retried_has_the_size_of_its_last_attempt() {
    let mut session = Draft::default();
    session.user("Hello.").assistant("Hello.");
    session.custom("ferropi.advisor", include_str!("../stored/retried-1.json").parse().unwrap());
    assert_eq!(sessions(&configured().session(&session).start())[0]["contextUsage"]["tokens"], 1_010);
}

#[test]
fn a_review_sends_the_work_masked_and_nothing_that_is_hidden() {
    let mut session = Draft::default();
    session.user("Port the parser. Never touch prod.").write("src/parser.rs", "fn parse() {}").assistant("Ported.");
    session.user("HIDDEN by an edit");
    let target = session.last_id();
    session.assistant("Noted.").entry(json!({"type": "context_edit", "targetId": target, "replacement": null}));
    session.custom(
        "ferropi.checkpoint",
        json!({"version": 1, "kind": "pin", "text": "The base is postgres://app:hunter2pin@db"}),
    );
    session.user("Now run the tests.");
    session.message(json!({"role": "bashExecution", "command": "echo HIDDEN", "output": "HIDDEN", "exitCode": 0, "excludeFromContext": true}));
    session.bash("DB_PASSWORD=hunter2secret cargo test", "test lexer ... FAILED", 1);
    session.reply(json!([{"type": "thinking", "thinking": "HIDDEN"}, {"type": "text", "text": "One fails."}]), "stop");
    let pi = configured().session(&session).start();
    assert_has(&pi.command("/advisor review Is the port whole?").text(), &["Sending wise/sage a digest", "Advice 0."]);
    let sent = last_sent(&pi).remove(0);
    println!("{sent}");
    assert_has(&sent, &["Never touch prod.", "src/parser.rs", "The base is", "lexer ... FAILED", "One fails."]);
    assert!(sent.ends_with("Is the port whole?"));
    assert_lacks(&sent, &["HIDDEN", "hunter2"]);
    assert_eq!(sessions(&pi)[0]["label"], "Is the port whole?");
}

#[test]
fn a_review_of_a_long_session_fits_a_small_advisor_and_an_empty_one_is_not_sent() {
    let mut session = generate::session(3, 3_000_000);
    session.user(&"Look at all of it. ".repeat(5_000));
    (0..80).for_each(|step| _ = session.bash(&format!("cat part{step}"), &"line of output\n".repeat(2_000), 0));
    let pi = configured().model(Model::new(SAGE).window(16_000)).session(&session).start();
    assert_has(&pi.command("/advisor review").text(), &["Advice 0."]);
    assert_has(&last_sent(&pi)[0], &["Look at all of it.", "Earlier steps are left out", "cat part79"]);

    let pi = configured().start();
    assert_has(&pi.command("/advisor review").text(), &["nothing to review"]);
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn share_gives_the_agent_the_last_answer_and_starts_no_turn() {
    let pi = configured().session(Draft::default().user("Port it.").assistant("Ported.")).start();
    assert_has(&pi.command("/advisor share").text(), &["no answer to share"]);
    pi.command("/advisor ask Private?");
    pi.command("/advisor review Sound?");
    assert_has(&pi.command("/advisor share").text(), &["Shared."]);
    assert!(pi.provider.requests_to("mock/chat").is_empty());
    pi.prompt("Go on.");
    assert_has(&pi.provider.last().text(), &["Sound?", "Advice 1."]);
    assert_lacks(&pi.provider.last().text(), &["Advice 0.", "The work so far"]);
    pi.command(&format!("/advisor share {}", sessions(&pi)[0]["session"].as_str().unwrap()));
    pi.prompt("And on.");
    assert_has(&pi.provider.last().text(), &["Private?", "Advice 0."]);
}

#[test]
fn a_stored_review_is_shared_by_its_question_alone() {
    let mut session = Draft::default();
    session.user("Hello.").assistant("Hello.");
    session.custom("ferropi.advisor", include_str!("../stored/review-1.json").parse().unwrap());
    let pi = installed().session(&session).start();
    pi.command("/advisor share");
    assert_has(&pi.messages().pop().unwrap().to_string(), &["(adv_1):\\nSound?\\n\\nAnswer:\\nOne."]);
}

#[test]
fn a_review_after_a_hand_off_has_what_the_checkpoint_held() {
    let mut session = Draft::default();
    session.user("Hand-off: TITLE").custom("ferropi.handoff", json!({"version": 1}));
    session.compaction("## The conversation\n- User: Never touch prod.", 1, json!({"ferropi": 2, "method": "digest"}));
    let pi = configured().session(session.user("Write the docs.").assistant("Written.")).start();
    pi.command("/advisor review");
    assert_has(&last_sent(&pi)[0], &["Never touch prod.", "Write the docs."]);
    assert_lacks(&last_sent(&pi)[0], &["TITLE", "session_recall"]);
}
