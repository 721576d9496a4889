//! What users have stored must open, whole, in every later version. The files in `tests/stored` never change: a new
//! format gets a new file.

use std::path::{Path, PathBuf};

use testkit::{Model, Pi, Reply, Setup, Value, json, needs};

use crate::scene::*;

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

fn resumed() -> Pi {
    with_files(digest(), 9, 3_000).session_file(&stored("session-1.jsonl")).start()
}

/// It ends with finished notes, and then an edit that waits.
fn second_format() -> Setup {
    verified().settings(keeping(1_000)).session_file(&stored("session-2.jsonl"))
}

/// The session that was handed off from the second format's.
fn handed_off() -> Setup {
    let text = include_str!("../stored/handoff-2.jsonl");
    let text = text.replace("\"/sessions/parent.jsonl\"", &json!(stored("session-2.jsonl")).to_string());
    let setup = verified().model(Model::new(CHAT).reasoning()).agent_file("handoff.jsonl", text);
    let path = setup.home.agent.join("handoff.jsonl");
    setup.session_file(&path)
}

#[test]
fn every_key_of_the_first_settings_format_is_read_and_survives_a_save() {
    let text = include_str!("../stored/compaction-model-1.json");
    let pi = installed().agent_file(FILE, text).start();
    let expected = [
        "mock/cheap, reasoning off",
        "Fallback 1: mock/chat",
        "On failure: native",
        "Ahead: off",
        "90000",
        "Keep the SQL",
        "Rule other/*: low",
    ];
    assert_has(&pi.command("/compaction-model status").text(), &expected);
    pi.command("/compaction-model method verified");
    assert_eq!(saved(&pi), text.parse::<Value>().unwrap());
}

#[test]
fn the_pin_the_receipt_the_clip_and_the_waiting_undo_of_the_first_format_work() {
    let pi = resumed();
    assert_eq!(pi.command("/compaction-model pins").text(), "1. Never touch prod.");
    assert_has(
        &pi.command("/compaction-model receipt").text(),
        &["Digest: 23k → 22k tokens", "This compaction is undone."],
    );
    assert_has(&recall(&pi, json!({"expand": ["c34ad593"]})), &["fn read() {}"]);
    assert_has(&pi.command("/compaction-model receipt").text(), &["Summary by mock/cheap", "All tests pass."]);
}

#[test]
fn the_narrative_the_correction_and_the_senders_of_the_first_format_reach_a_new_checkpoint() {
    let pi = resumed();
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Read on.");
    let compaction = pi.compact().unwrap();
    assert_has(summary(&compaction), &["Never touch prod.", "Ship the parser.", "Use port 9090.", "a.rs"]);
    assert_lacks(summary(&compaction), &["8080", "Gone.", "- go ahead"]);
}

#[test]
fn auto_and_the_timeout_of_the_second_settings_format_are_read_and_survive_a_save() {
    let text = include_str!("../stored/compaction-model-2.json");
    let pi = priced(installed()).agent_file(FILE, text).start();
    assert_has(&say(&pi, "status"), &["Compact at: auto", "90s", "Rule other/*: compact at auto; timeout 300000 ms"]);
    say(&pi, "method verified");
    assert_eq!(saved(&pi), text.parse::<Value>().unwrap());
}

#[test]
fn the_scope_of_recall_is_read_and_survives_a_save() {
    let text = include_str!("../stored/compaction-model-3.json");
    let pi = priced(installed()).agent_file(FILE, text).start();
    assert_has(&say(&pi, "show"), &["Recall: project"]);
    say(&pi, "method verified");
    assert_eq!(saved(&pi), text.parse::<Value>().unwrap());
}

#[test]
fn the_receipt_the_clip_and_the_waiting_edit_of_the_second_format_work() {
    let pi = second_format().start();
    assert_has(&say(&pi, "receipt"), &["Summary by mock/cheap: 5.5k → 1.3k", "All tests pass.\n  → no command"]);
    pi.prompt("Go on.");
    assert_has(&pi.provider.last().text(), &["Chapter 2 on the parser.", "Use port 9090 now."]);
    assert_has(&recall(&pi, json!({"query": "walrus"})), &["the walrus clause"]);
}

#[test]
fn the_notes_of_the_second_format_reach_a_new_checkpoint_and_are_not_bought_again() {
    let pi = second_format().start();
    let notes = pi.branch().into_iter().find(|entry| entry["customType"] == "ferropi.notes").unwrap();
    pi.navigate(notes["id"].as_str().unwrap());
    let compaction = pi.compact().unwrap();
    let chapters = ["Chapter 2 on the parser.", "Chapter 3 on the parser."];
    assert_has(summary(&compaction), &[&["Never touch prod.", "Use port 8080."], &chapters[..]].concat());
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn the_branch_summary_of_the_second_format_reaches_the_summariser() {
    let pi = second_format().start();
    let before_compaction = pi.branch().into_iter().find(|entry| entry["type"] == "compaction").unwrap();
    pi.navigate(before_compaction["parentId"].as_str().unwrap());
    pi.compact().unwrap();
    assert_has(&pi.provider.last().text(), &["Try a rewrite with nom."]);
}

#[test]
fn a_hand_off_of_the_second_format_keeps_its_choices_and_reaches_its_parent() {
    let pi = handed_off().args(&["--thinking", "low"]).start();
    assert_has(&recall(&pi, json!({"query": "walrus"})), &["the walrus clause"]);
    assert_has(&pi.provider.last().text(), &["Never touch prod.", "Use port 9090 now."]);
    assert_eq!(pi.provider.last().reasoning.as_deref(), Some("high"));
    assert_has(&say(&pi, "status"), &["chosen for this session only"]);
    assert_eq!(say(&pi, "pins"), "1. Never touch prod.");
}

#[test]
fn the_chapters_and_the_list_of_the_third_format_reach_a_new_checkpoint() {
    let pi = with_files(verified(), 9, 3_000).session_file(&stored("session-3.jsonl")).start();
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Read on.");
    let compaction = pi.compact().unwrap();
    let listed = ["- [1] \"Never touch prod.\"", "- [3] The path has an apostrophe."];
    assert_has(summary(&compaction), &[&["13758086546189160023", "### Part 4"], &listed[..]].concat());
    assert_lacks(summary(&compaction), &["[2]"]);
    assert_has(&recall(&pi, json!({"expand": ["part-2"]})), &["02829632471226921340"]);
}

#[test]
fn a_hand_off_of_the_third_format_needs_no_parent() {
    let pi = with_files(verified(), 9, 3_000).session_file(&stored("handoff-3.jsonl")).start();
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Read on.");
    let kept = ["- [1] \"Use port 8080.\"", "- [2] The linter", "- User: Use port 8080.", "exit 101", "src/port.rs"];
    assert_has(summary(&pi.compact().unwrap()), &kept);
}

#[needs(tmux)]
#[test]
fn the_labels_of_the_second_format_are_drawn() {
    let labels = include_str!("../stored/session-2.jsonl").lines().filter(|line| line.contains("\"ferropi.label\""));
    let mut session = testkit::Draft::default();
    session.user("Hello.").assistant("Hello.");
    labels.for_each(|line| _ = session.custom("ferropi.label", line.parse::<Value>().unwrap()["data"].take()));
    let screen = installed().session(&session).terminal(100, 30).wait_for("Summary · down to about 1.3k tokens");
    assert_has(&screen, &["Branch · ", "Digest · ", "(HTTP 401)", "Shortened · ", "Not sent: 548 lines."]);
    handed_off().terminal(100, 30).wait_for("Handed off · down to about 1.3k tokens");
}
