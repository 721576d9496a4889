//! Preview, pins, the receipt, edit and undo.

use testkit::{Answer, Draft, Model, Pi, Reply, Setup, json};

use crate::scene::*;

const SCHEMA: &str = "CREATE TABLE t (\n\tid  INT, -- </read-files>\n\n\tkey TEXT DEFAULT 'sk-ant-api03-aB3dE5fG7haB3dE5fG7haB3dE5fG7h'\n);";

fn worked(setup: Setup) -> Pi {
    let mut session = Draft::default();
    session.user("Use port 8080.").read("marker.txt", &format!("{0}\nOLD RESULT\n{0}", bulk(0, 500)));
    with_files(setup, 8, 3_000).session(work(&mut session, 12).assistant("All read.")).start()
}

fn compact_again(pi: &Pi) -> String {
    pi.provider.script(reader(8, Reply::usual));
    pi.prompt("More.");
    summary(&pi.compact().unwrap()).into()
}

fn next_request(pi: &Pi, text: &str) -> String {
    pi.prompt(text);
    let request = pi.provider.requests_to(CHAT).pop().unwrap();
    assert_paired(&request);
    request.text()
}

#[test]
fn preview_names_model_size_and_price_and_changes_nothing() {
    let pi = worked(priced(verified()));
    let entries = pi.entries();
    assert_has(
        &say(&pi, "preview"),
        &["verified compaction now", "mock/cheap would read", "one request", "for about $0.0", "your messages"],
    );
    say(&pi, "method standard");
    assert_has(&say(&pi, "preview"), &["mock/cheap would write"]);
    assert!(pi.provider.requests().is_empty() && pi.entries() == entries);
    say(&pi, "method digest");
    let preview = say(&pi, "preview");
    pi.compact().unwrap();
    assert_has(&say(&pi, "receipt"), &[&preview[preview.find("Tokens").unwrap()..]]);
    assert_has(&say(&digest().start(), "preview"), &["nothing to compact"]);
    let small = digest().settings(keeping(1)).session(Draft::default().user("Hello.").assistant("Hi.").user("Bye."));
    assert_has(&say(&small.start(), "preview"), &["nothing to gain"]);
}

#[test]
fn a_pin_keeps_its_bytes_through_five_compactions_a_reload_and_a_fork() {
    let pi = worked(verified());
    say(&pi, &format!("pin {SCHEMA}"));
    assert_lacks(&next_request(&pi, "Go on."), &["CREATE TABLE"]);
    for round in 0..5 {
        assert_has(&compact_again(&pi), &[SCHEMA]);
        if round == 1 {
            pi.reload();
        } else if round == 2 {
            pi.fork(
                pi.branch().iter().rfind(|entry| entry["message"]["role"] == "user").unwrap()["id"].as_str().unwrap(),
            );
        }
    }
}

#[test]
fn pins_are_listed_removed_and_refused_when_too_large() {
    let pi = worked(digest());
    for text in ["first pin", "second pin", "second pin", "third pin"] {
        say(&pi, &format!("pin {text}"));
    }
    assert_has(&say(&pi, &format!("pin {}", bulk(1, 15_000))), &["Not pinned"]);
    assert_eq!(say(&pi, "pins"), "1. first pin\n2. second pin\n3. third pin");
    assert_has(&say(&pi, "unpin 4"), &["from 1 to 3"]);
    say(&pi, "unpin 1");
    say(pi.will_answer([Answer::Pick("third".into())]), "unpin");
    let summary = compact_again(&pi);
    assert!(summary.contains("second pin") && !summary.contains("first pin") && !summary.contains("third pin"));
    pi.navigate(&Draft::id(2));
    assert_has(&say(&pi, "pins"), &["No pins"]);
}

#[test]
fn the_controls_say_that_they_need_a_checkpoint_method() {
    let pi = worked(standard());
    pi.compact().unwrap();
    for arguments in ["pin x", "edit", "undo"] {
        assert_has(&say(&pi, arguments), &["method verified"]);
    }
    assert_has(&say(&pi, "receipt"), &["Only checkpoint methods"]);
}

#[test]
fn the_receipt_outlives_a_restart() {
    let mut pi = worked(verified().model(Model::new(CHAT).prices(15.0, 75.0)));
    assert_has(&say(&pi, "receipt"), &["no compaction"]);
    pi.compact().unwrap();
    pi.restart();
    assert_has(
        &say(&pi, "receipt"),
        &["Summary by mock/cheap", "tool results", "░", "your messages", "Waited", "Pi's own, about $0."],
    );
}

#[test]
fn undo_brings_the_history_back_and_keeps_later_turns() {
    let mut pi = worked(digest());
    assert_has(&say(&pi, "undo"), &["no compaction"]);
    pi.compact().unwrap();
    assert_lacks(&next_request(&pi, "A later turn."), &["OLD RESULT"]);
    assert_has(&say(&pi, "undo"), &["Undone."]);
    pi.restart();
    let first = next_request(&pi, "Now?");
    assert_has(&first, &["OLD RESULT", "A later turn."]);
    assert!(next_request(&pi, "And now?").starts_with(&first));
    assert_eq!(pi.compactions().len(), 2);
    assert_has(&say(&pi, "undo"), &["no compaction"]);
}

#[test]
fn undo_goes_back_one_compaction_at_a_time() {
    let pi = worked(digest());
    let first = summary(&pi.compact().unwrap()).to_owned();
    compact_again(&pi);
    say(&pi, "undo");
    assert_has(&say(&pi, "undo"), &["Send a message"]);
    assert_has(&next_request(&pi, "Now?"), &[&first]);
    say(&pi, "undo");
    say(&pi, "method standard");
    assert_has(&next_request(&pi, "Now?"), &["OLD RESULT"]);
}

#[test]
fn an_undo_that_would_not_fit_changes_nothing() {
    let pi = worked(digest().model(Model::new("mock/small").window(40_000)));
    pi.compact().unwrap();
    pi.set_model("mock/small");
    let entries = pi.entries();
    assert_has(&say(&pi, "undo"), &["Not undone"]);
    assert_eq!(pi.entries(), entries);
}

#[test]
fn an_undone_compaction_does_not_come_straight_back() {
    let at_threshold = verified().settings(json!({"compaction": {"reserveTokens": 165_000}}));
    for setup in [at_threshold, configured(json!({"method": "digest", "compactAt": 35_000}))] {
        let pi = worked(setup);
        pi.prompt("Go on.");
        assert_eq!(pi.compactions().len(), 1);
        say(&pi, "undo");
        for _ in 0..3 {
            assert_has(&next_request(&pi, "Still there?"), &["OLD RESULT"]);
        }
        assert!(summarisers(&pi).len() <= 1);
        pi.provider.script(reader(8, Reply::usual));
        assert_lacks(&next_request(&pi, "Read on."), &["OLD RESULT"]);
    }
}

#[test]
fn an_edit_shows_in_the_next_request_and_in_later_checkpoints() {
    let pi = worked(digest());
    pi.compact().unwrap();
    assert_eq!(say(&pi, "edit"), "");
    pi.on_dialog(|dialog| Answer::Text(dialog["prefill"].as_str().unwrap().replace("8080", "9090")));
    assert_has(&say(&pi, "edit"), &["removed 1, added 1"]);
    for text in [next_request(&pi, "Which port?"), compact_again(&pi), compact_again(&pi)] {
        assert_has(&text, &["Use port 9090."]);
        assert_lacks(&text, &["8080"]);
    }
}

#[test]
fn undo_after_an_edit_takes_the_compaction_back() {
    let pi = worked(digest());
    pi.compact().unwrap();
    pi.on_dialog(|dialog| Answer::Text(format!("{}\nOne more line.", dialog["prefill"].as_str().unwrap())));
    say(&pi, "edit");
    pi.prompt("Go on.");
    say(&pi, "undo");
    assert_has(&next_request(&pi, "Now?"), &["OLD RESULT"]);
}

#[test]
fn an_edit_that_is_too_long_comes_back_to_the_editor() {
    let pi = worked(digest());
    pi.compact().unwrap();
    let long = bulk(1, 15_000);
    let dialogs = pi.will_answer([Answer::Text(long.clone())]).command("/compaction-model edit").dialogs();
    assert!(dialogs[1]["prefill"] == long.as_str() && dialogs[1]["title"].as_str().unwrap().contains("Too long"));
}

#[test]
fn status_warns_when_another_extension_replaced_our_result() {
    let rival = r#"export default (pi) => pi.on("session_before_compact", ({ preparation }) => ({ compaction: { ...preparation, summary: "Theirs." } }))"#;
    let pi = worked(verified().extension(rival));
    pi.eval("runner.extensions.reverse()");
    assert_eq!(summary(&pi.compact().unwrap()), "Theirs.");
    assert_has(&say(&pi, "status"), &["another extension replaced"]);
    assert!(custom(&pi, "ferropi.label").is_empty());
    assert_eq!(pi.entries().pop().unwrap()["usage"]["input"], pi.provider.last().tokens);
}

#[test]
fn without_a_ui_the_controls_print_and_add_nothing_to_the_context() {
    let mut session = Draft::default();
    session.user("PRIVATE request.").bash("cargo test", "PRIVATE failure", 1);
    let setup = configured(json!({"method": "digest", "compactAt": 30_000})).session(work(&mut session, 12));
    let commands = ["preview", "pin PRIVATE pin", "pins", "receipt", "edit", "undo", "unpin"]
        .map(|words| format!("/compaction-model {words}"));
    let mut prompts: Vec<_> = commands.iter().map(String::as_str).collect();
    prompts.insert(3, "Go on.");
    let run = setup.print(&prompts);
    assert_has(&run.stdout, &["Pinned", "1. PRIVATE pin", "Digest: ", "Undone.", "Unpinned"]);
    assert_has(&run.stderr, &["needs Pi's editor"]);
    assert_lacks(&run.stderr, &["PRIVATE"]);
    assert!(run.entries.iter().all(|entry| entry["type"] != "custom_message"));
}
