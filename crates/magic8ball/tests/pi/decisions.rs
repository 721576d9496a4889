//! What the two models are sent, and what comes of their replies.

use testkit::{Reply, Request, assert_has, assert_lacks, generate, json};

use crate::scene::*;

#[test]
fn the_builder_corrects_its_mistakes() {
    let mistakes = read(".env")
        .and_tool("magic8ball_read", json!({"path": "logo.png"}))
        .and_tool("magic8ball_read", json!({"file": "a"}))
        .and_tool("magic8ball_set_goal", json!({"value": " "}))
        .and_tool("magic8ball_set_constraints", json!({"value": ["x".repeat(12_000)]}))
        .and_tool("magic8ball_set_evidence", json!({"value": [{"fact": "a", "source": "e1"}]}))
        .and_tool("magic8ball_read", json!({"path": "gone"}));
    let replies = vec![mistakes, Reply::text("Too soon."), brief("e1")];
    let pi = configured().project_file("logo.png", "\0").script(playing(replies, steady)).start();
    let decided = ask(&pi);
    assert_eq!(decided["collection"]["evidence"][1]["code"], "path-not-found", "{decided}");
    let codes: Vec<_> = results(&pi).iter().filter_map(|it| it["code"].as_str().map(String::from)).collect();
    let expected =
        "path-denied invalid-text invalid-arguments invalid-state invalid-state invalid-state path-not-found";
    assert_eq!(codes.join(" "), expected);
    let requests = pi.provider.requests_to(SCOUT);
    assert!(requests.windows(2).all(|pair| pair[1].messages.starts_with(&pair[0].messages)));
}

#[test]
fn a_winner_that_depends_on_the_order_is_flagged_and_a_failed_check_loses_nothing() {
    let pi = configured().script(playing(vec![brief("conversation")], first_wins)).start();
    let decided = ask(&pi);
    assert_eq!((&decided["answer"], &decided["orderSensitive"]), (&json!("sqlite"), &json!(true)));
    assert_eq!(decided["reversed"]["answer"], "insufficient_evidence");

    let once = |it: &Request| if it.index == 2 { favour(it, "insufficient_evidence") } else { Reply::error(500, "") };
    pi.provider.script(playing(vec![brief("conversation")], once));
    let decided = ask(&pi);
    assert_eq!((&decided["abstained"], decided.get("orderSensitive")), (&json!(true), None));
}

#[test]
fn a_compacted_session_keeps_its_past_unless_the_scopes_are_off() {
    let pi = configured().session(&generate::session(1, 300_000)).start();
    pi.compact().unwrap();
    assert_eq!(ask(&pi)["collection"]["conversationTruncated"], true);
    assert_has(&pi.provider.requests_to(SCOUT)[0].text(), &["A scripted summary"]);

    pi.provider.script(playing(vec![brief("supplied1")], steady));
    let context = json!({"conversation": false, "workspace": false, "supplied": [{"content": "40", "label": "count"}]});
    let decided = pi.call_tool("magic8ball", with(question(), "context", context));
    let source = json!({"id": "supplied1", "scope": "supplied", "source": "caller-supplied evidence", "truncated": false, "label": "count"});
    assert_eq!(decided["collection"]["evidence"], json!([source]));
    let request = pi.provider.requests_to(SCOUT).pop().unwrap();
    assert!(request.tools.len() == 5 && !request.text().contains("A scripted summary"));
}

#[test]
fn a_transcript_is_kept_only_when_asked_for_and_never_in_the_session() {
    let pi = configured().start();
    let show = || pi.command("/magic8ball transcripts show").text();
    ask(&pi);
    pi.command("/magic8ball transcripts");
    assert_has(&show(), &["No call"]);
    ask(&pi);
    pi.command("/magic8ball transcripts on");
    assert_has(&show(), &["completed", "USERS", "VERDICT", "Classifier: reply"]);
    assert_lacks(&show(), &["THOUGHT"]);
    assert_lacks(&json!(pi.entries()).to_string(), &["USERS", "VERDICT"]);
    pi.reload();
    assert_has(&show(), &["are off"]);
}
