//! The `verified` method, and what happens when it fails.

use testkit::{Draft, Model, Pi, Reply, SUMMARY, generate, json};

use crate::scene::*;

const STORY: &str = "## Goal\nShip the parser.\n\n## Decisions\n- We chose Pratt parsing, for its precedence rules, \
    and turned down a generated parser, since its errors are hard to read.";

fn answering(session: &Draft, answer: impl Into<String>) -> Pi {
    let answer = answer.into();
    verified().session(session).script(move |_| Reply::text(&answer)).start()
}

#[test]
fn one_request_with_the_ends_of_each_payload_and_no_thinking_writes_the_notes() {
    let mut session = Draft::default();
    session.user("Port the lexer.").write("lexer.rs", &format!("// THE TOP\n{0}THE MIDDLE{0}", bulk(1, 5_000)));
    session.reply(json!([{"type": "thinking", "thinking": "PRIVATE"}, {"type": "text", "text": "I chose a hand-written lexer, since it is faster."}]), "stop");
    session.user("Now the long job.").bash("make check", &format!("{}\nerror: the real cause", bulk(2, 2_000)), 2);
    let pi = answering(work(&mut session, 12), STORY);
    let compaction = pi.compact_with("keep the grammar").unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
    let sent = pi.provider.last().text();
    assert_has(
        &sent,
        &[
            "Port the lexer.",
            "hand-written lexer",
            "Now the long job.",
            "error: the real cause",
            "lexer.rs",
            "THE TOP",
            "keep the grammar",
        ],
    );
    assert_lacks(&sent, &["THE MIDDLE", "PRIVATE"]);
    assert_has(summary(&compaction), &["Pratt parsing", "Port the lexer.", "<modified-files>"]);
    assert_eq!(compaction["details"]["method"], "verified");
    assert_eq!(compaction["usage"]["input"], pi.provider.last().tokens);
}

#[testkit::needs(sessions)]
#[test]
fn real_sessions_fit_even_a_small_summariser() {
    for path in sessions_to_compact() {
        let pi = verified().model(Model::new(CHEAP).window(12_000)).session_file(&path).start();
        assert_eq!(pi.compact().unwrap()["details"]["method"], "verified");
        assert!(pi.provider.requests().iter().all(|request| !request.overflowed && request.max_tokens > Some(500)));
    }
}

#[test]
fn what_cannot_fit_one_request_is_folded() {
    let mut session = Draft::default();
    for turn in 0..120 {
        session.user(&format!("Request {turn}: {}", "mind this detail too, ".repeat(30))).assistant("Noted.");
    }
    let pi = verified().model(Model::new(CHEAP).window(12_000)).session(work(&mut session, 8)).start();
    assert_eq!(pi.compact().unwrap()["details"]["method"], "verified");
    let sent: Vec<_> = pi.provider.requests().iter().map(|request| request.text()).collect();
    assert!(sent.len() > 1 && (0..120).all(|turn| sent.concat().contains(&format!("Request {turn}:"))));
    assert_has(&sent[1], &["A scripted summary"]);
}

#[test]
fn without_a_model_the_conversations_is_used_and_an_answer_needs_no_headings() {
    let pi = configured(json!({"method": "verified"}))
        .session(&split_turn())
        .script(|_| Reply::text("We read twelve files of the library, one after the other, and changed none of them."))
        .start();
    assert_has(summary(&pi.compact().unwrap()), &["We read twelve files"]);
    assert_eq!(summarisers(&pi), [CHAT]);
}

#[test]
fn a_false_claim_of_success_gets_the_fact_beside_it() {
    let mut session = Draft::default();
    session
        .user("Fix it.")
        .bash("cargo test", "test result: ok", 0)
        .bash("cargo test", "test a ... FAILED", 101)
        .bash("ls", "a.rs", 0);
    let pi = answering(work(&mut session, 10), format!("{STORY}\n\n## State\nAll tests pass."));
    let compaction = pi.compact().unwrap();
    assert_has(summary(&compaction), &["Pratt parsing", "FAILED"]);
    assert_has(summary(&compaction), &["All tests pass.\n(Record: the newest test run is `cargo test`: exit 101"]);
    assert_has(&pi.command("/compaction-model receipt").text(), &["beside the notes: 1", "All tests pass."]);
}

#[test]
fn a_bad_answer_falls_back_to_a_digest_that_keeps_the_earlier_notes() {
    let answers = [
        ("", "empty-summary"),
        ("I'm sorry, but I can't help with that.", "summary-error"),
        (&bulk(0, 12_000), "summary-error"),
    ];
    for (answer, category) in answers {
        let mut session = whole_turns(1);
        work(session.compaction(STORY, 3, json!({})).user("Never touch prod."), 9);
        let pi = answering(&session, answer);
        let (compaction, warning) = compact(&pi);
        let compaction = compaction.unwrap();
        assert_eq!(compaction["details"]["method"], "digest");
        assert_eq!(compaction["usage"]["input"], pi.provider.last().tokens);
        assert_has(summary(&compaction), &["Pratt parsing", "Never touch prod."]);
        assert_has(&warning, &["the digest is used", category]);
        assert_eq!(custom(&pi, "ferropi.fallback").len(), 1);
    }
}

#[test]
fn native_warns_leaves_one_entry_of_metadata_and_lets_pi_compact() {
    let setup = configured(json!({"method": "verified", "model": named(CHEAP), "onFailure": "native"}))
        .session(&whole_turns(8));
    let pi = setup
        .script(|request| if request.model == CHEAP { Reply::error(500, "SENTINEL") } else { Reply::usual(request) })
        .start();
    let mark = pi.mark();
    assert_has(summary(&pi.compact().unwrap()), &[SUMMARY]);
    assert_eq!(pi.since(mark).notices()[0].level, "warning");
    assert_eq!(summarisers(&pi), [CHEAP, CHAT]);
    let [record] = &custom(&pi, "ferropi.fallback")[..] else { panic!("not one entry") };
    assert_eq!((&record["to"], &record["failures"][0]["category"]), (&json!("native"), &json!("provider-error")));
    assert!(record.to_string().len() < 300 && !record.to_string().contains("SENTINEL"));
    assert_eq!(custom(&pi, "ferropi.label")[0]["method"], "native");
    assert_lacks(&recall(&pi, json!({"query": "provider-error native"})), &["\"category\""]);
}

#[test]
fn cancel_leaves_the_context_as_it_is() {
    let setup = configured(json!({"method": "verified", "model": named(CHEAP), "onFailure": "cancel"}));
    let pi = setup.session(&split_turn()).script(|_| Reply::error(500, "")).start();
    assert_eq!(pi.compact().unwrap_err(), CANCELLED);
    assert_eq!(summarisers(&pi), [CHEAP]);
}

#[test]
fn the_users_cancel_is_no_fallback() {
    let pi = verified().session(&split_turn()).script(|_| Reply::hang()).start();
    let mark = pi.send(json!({"type": "compact"}));
    let request = pi.provider.wait_for(|_| true);
    pi.abort();
    assert_eq!(pi.response(mark).unwrap_err(), CANCELLED);
    assert!(request.was_abandoned());
    assert!(pi.compactions().is_empty() && custom(&pi, "ferropi.fallback").is_empty());
}

#[test]
fn standard_can_fall_back_to_the_digest_too() {
    let pi = configured(json!({"model": named("mock/gone"), "onFailure": "digest"})).session(&split_turn()).start();
    assert_eq!(pi.compact().unwrap()["details"]["method"], "digest");
    assert_has(&recall(&pi, json!({"query": "long job"})), &["Now the long job."]);
}

#[test]
fn a_credential_reaches_neither_the_summariser_the_summary_nor_recall() {
    let key = format!("sk-ant-api03-{}", "aB3dE5fG7h".repeat(5));
    let mut session = Draft::default();
    session.user(&format!("Use {key} for now.")).bash("deploy", &format!("error: bad key {key}"), 1);
    let pi = answering(work(&mut session, 10), format!("{STORY}\nThe key is {key}."));
    let compaction = pi.compact().unwrap().to_string();
    let sent = pi.provider.last().text();
    assert_lacks(&[compaction, sent, recall(&pi, json!({"query": "bad key"}))].concat(), &["aB3dE5fG7h"]);
}

#[test]
fn the_label_gives_sizes_and_cost() {
    let pi = priced(verified()).session(&generate::session(3, 400_000)).start();
    let compaction = pi.compact().unwrap();
    let label = custom(&pi, "ferropi.label").remove(0);
    assert_eq!(label["cost"], compaction["usage"]["cost"]["total"]);
    assert!(label["cost"].as_f64() > Some(0.0) && label["tokensAfter"].as_u64() < label["tokensBefore"].as_u64());
}
