//! What each release must show, as installed from a registry.

use testkit::{Reply, generate, json};

use crate::scene::*;

#[test]
fn it_registers_one_command_and_shows_and_cancels_without_a_request() {
    let pi = installed().start();
    assert_eq!(
        pi.commands().iter().filter(|name| name.contains("compaction")).collect::<Vec<_>>(),
        ["compaction-model"]
    );
    assert!(!pi.tools().contains(&"session_recall".into()));
    assert_has(&pi.command("/compaction-model show").text(), &["none chosen"]);
    assert_eq!(pi.command("/compaction-model").dialogs().len(), 1);
    assert!(pi.provider.requests().is_empty() && saved(&pi).is_null());
}

#[test]
fn it_compacts_on_the_chosen_model() {
    let pi = installed().session(&generate::session(1, 300_000)).start();
    pi.command("/compaction-model mock cheap");
    pi.compact().unwrap();
    assert!(!pi.provider.requests_to(CHEAP).is_empty() && pi.provider.requests_to(CHAT).is_empty());
}

#[test]
fn a_long_run_goes_through_checkpoints_and_recall_finds_what_they_left_out() {
    let pi = with_files(verified(), 12, 6_000).model(window(64_000)).script(reader(12, Reply::usual)).start();
    assert_eq!(pi.prompt(&format!("Never touch prod.\n{}", bulk(0, 75_000))).answer().unwrap(), "Done.");
    assert_has(summary(&pi.compactions()[0]), &["Never touch prod.", "A scripted summary"]);
    assert_has(&recall(&pi, json!({"query": "never touch prod"})), &["Never touch prod."]);
}

#[test]
fn a_hand_off_survives_a_restart_and_recall_reaches_its_parent() {
    let mut pi = verified().session(&whole_turns(3)).start();
    let parent = pi.state()["sessionFile"].clone();
    say(&pi, "pin Never touch prod.");
    say(&pi, "handoff Write the docs");
    pi.restart();
    assert_ne!(pi.state()["sessionFile"], parent);
    pi.prompt("Write the docs");
    assert_has(&pi.provider.last().text(), &["Never touch prod.", "A scripted summary"]);
    assert_has(&recall(&pi, json!({"query": "Answer"})), &["Answer 1."]);
}

/// This leans on Pi's session and its settings, which no extension API gives, so each Pi must show it anew.
#[test]
fn pi_makes_an_early_compaction_and_one_that_it_does_not_make_is_announced() {
    for (enabled, heard) in [(true, &["before 16384", "after"][..]), (false, &["after"])] {
        let setup = configured(json!({"method": "digest", "compactAt": 45_000})).extension(LISTENER);
        let setup = with_files(setup, 9, 6_000).settings(json!({"compaction": {"enabled": enabled}}));
        let pi = setup.script(reader(9, Reply::usual)).start();
        assert_eq!(pi.prompt("Read them all.").of("compaction_end").len(), usize::from(enabled));
        assert_eq!(custom(&pi, "heard"), heard);
    }
}

/// This leans on a method of Pi's that no extension API names, so each Pi must show it anew.
#[test]
fn the_conversation_model_writes_notes_from_the_prompt_as_it_was_really_sent() {
    let redact = r#"export default (pi) => pi.on("before_provider_request", ({ payload }) =>
        JSON.parse(JSON.stringify(payload).replaceAll("Answer 0.", "[redacted]")))"#;
    let setup = priced(configured(json!({"method": "verified"}))).extension(redact).session(&split_turn());
    let pi = setup
        .script(|request| if is_from_cache(request) { Reply::notes(request) } else { Reply::text("Done.") })
        .start();
    pi.prompt("Go on.");
    let live = pi.provider.last();
    assert_has(summary(&pi.compact().unwrap()), &["A scripted summary"]);
    assert_eq!(pi.provider.last().cache_read, live.tokens);
    assert_lacks(&pi.provider.last().text(), &["Answer 0."]);
}
