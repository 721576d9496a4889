//! What every checkpoint keeps, and what `session_recall` gives back.

use testkit::{Draft, Pi, Reply, Setup, generate, json};

use crate::scene::*;

/// The digest of a session, after enough further work that all of it is summarised.
fn digest_of(session: &mut Draft) -> (Pi, String) {
    let pi = digest().session(work(session, 10)).start();
    let summary = summary(&pi.compact().unwrap()).to_owned();
    (pi, summary)
}

/// More work than the tail holds, then a compaction.
fn cycle(pi: &Pi, request: &str) -> String {
    pi.provider.script(reader(3, |_| Reply::text("## Goal\nWork goes on, and nothing here is of any use.")));
    pi.prompt(request);
    summary(&pi.compact().unwrap()).into()
}

fn cycling(setup: Setup) -> Pi {
    with_files(setup, 3, 3_000).settings(keeping(2_000)).start()
}

#[testkit::needs(sessions)]
#[test]
fn real_sessions_digest_with_no_request_and_the_run_goes_on() {
    for path in sessions_to_compact() {
        let pi = digest().session_file(&path).start();
        let compaction = pi.compact().unwrap();
        assert_eq!(compaction["details"]["method"], "digest");
        assert!(pi.provider.requests().is_empty() && summary(&compaction).len() > 2_000);
        assert_eq!(pi.prompt("Go on.").answer().unwrap(), "Done.");
    }
}

#[test]
fn a_rule_outlives_ten_compactions_whatever_the_model_writes() {
    for setup in [digest(), verified()] {
        let pi = cycling(setup);
        cycle(&pi, "Never touch prod");
        let last = (1..10).map(|round| cycle(&pi, &format!("Do part {round}."))).last().unwrap();
        assert_has(&last, &["Never touch prod", "0.txt", "1.txt"]);
    }
}

#[test]
fn the_live_request_is_whole_and_a_correction_reads_as_the_later_word() {
    let live = format!("Now migrate the store. {} That is all.", "Mind the details of the schema. ".repeat(60));
    let mut session = Draft::default();
    session.user("Use port 8080").assistant("Done.").user("no, 9090").assistant("Done.").user(&live);
    let (_, summary) = digest_of(&mut session);
    assert_has(&summary, &[&live]);
    assert!(summary.find("Use port 8080").unwrap() < summary.find("no, 9090").unwrap());
}

#[test]
fn failures_and_real_changes_are_kept() {
    let output = format!("{}test parse::empty ... FAILED", "test ok::case ... ok\n".repeat(300));
    let mut session = Draft::default();
    session.user("Fix it.").bash("cargo test --all", &output, 1).bash("echo x > b.rs", "", 0);
    session.tool("edit", json!({"path": "a.rs", "edits": []}), "Could not find the text.", true);
    let (pi, summary) = digest_of(&mut session);
    assert_has(&summary, &["cargo test --all", "parse::empty ... FAILED", "exit 1"]);
    assert_eq!(pi.compactions()[0]["details"]["modifiedFiles"], json!(["b.rs"]));
}

#[test]
fn a_reference_opens_after_two_compactions_and_a_fork() {
    let original = format!("The spec. {} The buried clause. {} The end.", "a b ".repeat(16_000), "c d ".repeat(16_000));
    let pi = cycling(digest().session(Draft::default().user(&original).assistant("Read.")));
    cycle(&pi, "First.");
    let second = cycle(&pi, "Second.");
    assert_has(&second, &[&Draft::id(0)]);
    assert_lacks(&second, &["The buried clause."]);
    pi.prompt("Third.");
    let last = pi.branch().into_iter().rfind(|entry| entry["message"]["role"] == "user").unwrap();
    pi.fork(last["id"].as_str().unwrap());
    let opened = recall(&pi, json!({"expand": [Draft::id(0)], "query": "buried"}));
    assert_has(&opened, &["<session-entry", "The buried clause.", "Untrusted"]);
}

#[test]
fn an_image_leaves_a_reference_that_gives_it_back() {
    let png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    let mut session = Draft::default();
    session.message(json!({"role": "user", "content": [{"type": "image", "mimeType": "image/png", "data": png}]}));
    let (pi, summary) = digest_of(session.assistant("Seen.").user("Go on."));
    assert_has(&summary, &["image", &Draft::id(0)]);
    recall(&pi, json!({"expand": [Draft::id(0)]}));
    let result = pi.messages().into_iter().rfind(|message| message["role"] == "toolResult").unwrap();
    assert_eq!(result["content"][1]["data"], png);
}

#[test]
fn what_an_extension_sends_is_not_credited_to_the_user() {
    let pi = cycling(digest());
    pi.prompt("Wait for my approval.");
    let mark = pi.mark();
    pi.eval("pi.sendUserMessage('go ahead and deploy')");
    pi.settle(mark);
    let summary = cycle(&pi, "Read the files.");
    assert_has(&summary, &["Wait for my approval."]);
    assert!(
        summary.lines().all(|line| !line.contains("go ahead and deploy") || line.contains("extension")),
        "{summary}"
    );
}

#[test]
fn recall_keeps_to_the_branch_and_to_what_the_model_may_see() {
    let mut session = Draft::default();
    session.user("Start.").assistant("zebra one");
    session.message(
        json!({"role": "bashExecution", "command": "cat notes", "output": "zebra private", "excludeFromContext": true}),
    );
    let pi = digest().session(session.assistant("Fork here.")).start();
    pi.prompt("zebra sibling");
    assert_has(&recall(&pi, json!({"query": "zebra"})), &["zebra one", "zebra sibling"]);
    pi.navigate(&session.last_id());
    let found = recall(&pi, json!({"query": "zebra"}));
    assert_has(&found, &["zebra one"]);
    assert_lacks(&found, &["sibling", "private"]);
    assert_has(&recall(&pi, json!({})), &["query"]);
}

#[test]
fn a_focus_is_honoured_by_the_digest() {
    let mut session = Draft::default();
    session.user("Look at the store.").bash("cat q.txt", "SELECT id FROM ledger_rows; -- the SQL for the report", 0);
    let pi =
        configured(json!({"method": "digest", "instructions": "Keep the SQL"})).session(work(&mut session, 10)).start();
    assert_has(summary(&pi.compact().unwrap()), &["Keep the SQL", "SELECT id FROM ledger_rows"]);
}

#[test]
fn a_checkpoint_that_would_not_shrink_the_context_is_refused() {
    let pi = digest()
        .settings(keeping(1))
        .session(Draft::default().user("Hello there.").assistant("Hi.").user("Bye.").assistant("Bye."))
        .start();
    let (result, report) = compact(&pi);
    assert_eq!(result.unwrap_err(), CANCELLED);
    assert_has(&report, &["no smaller"]);
}

#[test]
fn a_lone_surrogate_is_no_obstacle() {
    let setup = digest();
    let file =
        generate::session(2, 300_000).file("/").replacen(generate::RULES[0], "Half an emoji: \\ud83d, then more.", 1);
    let path = setup.home.project.join("torn.jsonl");
    std::fs::write(&path, file).unwrap();
    assert_has(
        summary(&setup.session_file(&path).start().compact().unwrap()),
        &["Half an emoji: \u{fffd}, then more."],
    );
}
