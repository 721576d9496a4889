//! What users have stored must open, whole, in every later version. The files in `tests/stored` never change: a new
//! format gets a new file.

use std::path::Path;

use testkit::{Pi, Reply, Value, json};

use crate::scene::*;

fn resumed() -> Pi {
    let session = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/session-1.jsonl");
    with_files(digest(), 9, 3_000).session_file(&session).start()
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
