//! `handoff`.

use testkit::{Draft, Model, Pi, Reply, Setup, json};

use crate::scene::*;

fn worked(setup: Setup) -> Pi {
    let mut session = Draft::default();
    session.user("Use port 8080.").read("notes.txt", &format!("{0}\nthe walrus clause\n{0}", bulk(0, 3_000)));
    let pi = with_files(setup, 9, 3_000).session(work(&mut session, 4).assistant("All read.")).start();
    say(&pi, "pin Never touch prod.");
    pi
}

fn file(pi: &Pi) -> String {
    pi.state()["sessionFile"].as_str().unwrap().into()
}

fn compact_again(pi: &Pi) -> String {
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Read on.");
    summary(&pi.compact().unwrap()).into()
}

#[test]
fn the_new_session_starts_from_a_checkpoint_and_quitting_at_once_loses_nothing() {
    let mut pi = worked(verified());
    let parent = file(&pi);
    say(&pi, "handoff Write the docs");
    assert_has(&pi.provider.last().text(), &["Write the docs"]);
    assert!(pi.since(0).iter().any(|event| event["method"] == "set_editor_text" && event["text"] == "Write the docs"));
    pi.restart();
    let header = std::fs::read_to_string(file(&pi)).unwrap().lines().next().unwrap().to_owned();
    assert!(file(&pi) != parent && header.contains(&json!(parent).to_string()));

    pi.prompt("Write the docs");
    let request = pi.provider.last();
    assert_has(&request.text(), &["Never touch prod.", "Use port 8080.", "A scripted summary"]);
    assert!(request.messages.len() == 2 && request.tokens < 5_000);
    assert_eq!(say(&pi, "pins"), "1. Never touch prod.");
    assert_has(&say(&pi, "undo"), &["/resume"]);
}

#[test]
fn recall_and_later_checkpoints_reach_back_over_several_hand_offs_and_no_further_than_the_leaf() {
    let pi = worked(verified());
    let parent = file(&pi);
    say(&pi, "handoff");
    pi.prompt("Call it zebra.");
    say(&pi, "handoff");
    let later = json!({"type": "message", "id": "later", "parentId": Draft::id(0), "message": {"role": "user", "content": "walrus later"}});
    std::fs::write(&parent, format!("{}{later}\n", std::fs::read_to_string(&parent).unwrap())).unwrap();
    pi.reload();
    let found = recall(&pi, json!({"query": "walrus zebra"}));
    assert_has(&found, &["the walrus clause", "Call it zebra."]);
    assert_lacks(&found, &["walrus later"]);
    assert_has(&recall(&pi, json!({"expand": [Draft::id(0)]})), &["Use port 8080."]);

    let summary = compact_again(&pi);
    assert_has(&summary, &["Use port 8080.", "Call it zebra."]);
    assert!(summary.matches("Never touch prod.").count() == 1 && !summary.contains("Hand-off:"), "{summary}");
    assert_has(&say(&pi, "undo"), &["Undone."]);
    pi.prompt("Now?");
    assert_eq!(pi.provider.requests_to(CHAT).pop().unwrap().text().matches("This checkpoint replaces").count(), 1);
}

#[test]
fn the_new_session_keeps_the_model_its_level_and_the_sessions_summariser_until_they_are_changed() {
    let pi = worked(verified().model(Model::new("local/private").reasoning()));
    pi.set_model("local/private");
    pi.call(json!({"type": "set_thinking_level", "level": "high"})).unwrap();
    say(&pi, "session local/private");
    say(&pi, "handoff");
    pi.prompt("Go on.");
    assert_eq!((&*pi.provider.last().model, &pi.state()["thinkingLevel"]), ("local/private", &json!("high")));
    assert_has(&say(&pi, "receipt"), &["Handed off by local/private"]);
    say(&pi, "handoff");
    assert!(summarisers(&pi).iter().all(|model| model == "local/private"));

    pi.set_model(CHAT);
    pi.prompt("Go on.");
    assert_eq!(pi.provider.last().model, CHAT);
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Read on.");
    pi.compact().unwrap();
    assert_eq!(pi.provider.last().model, "local/private");
}

#[test]
fn going_back_to_the_start_of_a_resumed_hand_off_keeps_a_newer_choice() {
    let mut pi = worked(verified().model(Model::new("local/private")));
    say(&pi, "handoff");
    let start = pi.branch().pop().unwrap()["id"].as_str().unwrap().to_owned();
    pi.prompt("Go on.");
    pi.restart();
    say(&pi, "session local/private");
    pi.navigate(&start);
    compact_again(&pi);
    assert_eq!(pi.provider.last().model, "local/private");
}

#[test]
fn a_missing_parent_is_named_and_what_the_checkpoint_held_stays() {
    let mut pi = worked(digest());
    let parent = file(&pi);
    say(&pi, "handoff");
    std::fs::remove_file(&parent).unwrap();
    pi.restart();
    pi.wait_for(0, |event| event["message"].as_str().is_some_and(|text| text.contains(&parent)));
    assert_has(&recall(&pi, json!({"query": "walrus"})), &["earlier session is missing"]);
    assert_has(&compact_again(&pi), &["Use port 8080.", "Never touch prod."]);
}

#[test]
fn a_failure_or_a_refusal_leaves_the_user_where_they_were() {
    let refuse = r#"export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }))"#;
    let cases = [(verified().script(|_| Reply::error(401, "")), "/login"), (verified().extension(refuse), "refused")];
    for (setup, cause) in cases {
        let pi = worked(setup);
        let (parent, messages) = (file(&pi), pi.messages());
        assert_has(&say(&pi, "handoff"), &["No hand-off was made", cause]);
        assert_eq!((file(&pi), pi.messages()), (parent, messages));
    }
    assert_has(&say(&verified().start(), "handoff"), &["nothing to hand off"]);
    assert_has(&say(&standard().start(), "handoff"), &["method verified"]);
}
