//! Summaries written in the background.

use std::sync::Arc;

use testkit::{Draft, Gate, Model, Pi, Reply, Request, Setup, json};

use crate::scene::*;

type Change<'a> = &'a dyn Fn(&Pi);

/// 65,000 tokens in a window of 96,000: within the kept tail of Pi's threshold.
fn nearly_full() -> Draft {
    let mut session = whole_turns(1);
    work(session.user("Now the long job."), 20).assistant("The job is done.");
    session
}

/// A Pi whose background job has been sent, and is held at the gate.
fn working(setup: Setup) -> (Pi, Gate, Arc<Request>) {
    let gate = Gate::new();
    let held = gate.clone();
    let pi = setup.model(window(96_000)).session(&nearly_full()).script(move |request| match request.is_summary() {
        true => Reply::notes(request).and_text(format!("\nThis is narrative number {}.", request.index)).held(&held),
        false if request.last().text == "Hang." => Reply::hang(),
        false => Reply::text("Done."),
    });
    let pi = pi.start();
    pi.prompt("Go on.");
    let request = pi.provider.wait_for(Request::is_summary);
    (pi, gate, request)
}

fn wait_until_ready(pi: &Pi) {
    wait_for_footer(pi, 0, "notes ready");
}

#[test]
fn the_run_goes_on_while_the_summary_is_written_and_no_entry_is_lost() {
    let setup = with_files(verified(), 26, 3_000).model(window(96_000));
    let gate = Gate::new();
    let held = gate.clone();
    let pi = setup.script(reader(26, move |request| Reply::usual(request).held(&held))).start();
    let mark = pi.begin("Read them all.");
    let job = pi.provider.wait_for(Request::is_summary);
    pi.wait_for(mark, |event| event.is("compaction_start"));
    assert!(pi.provider.requests_to(CHAT).iter().filter(|request| request.at > job.at).count() >= 4);
    assert_eq!(summarisers(&pi), [CHEAP]);
    gate.open();
    assert_eq!(pi.settle(mark).answer().unwrap(), "Done.");

    let (compaction, branch) = (pi.compactions().remove(0), pi.branch());
    let position = |id| branch.iter().position(|entry| entry["id"] == id).unwrap();
    let reach = position(compaction["details"]["notes"]["chapters"][0]["through"].clone());
    assert!(position(compaction["firstKeptEntryId"].clone()) <= reach + 1);
    assert_paired(&pi.provider.last());
}

#[test]
fn between_compactions_each_request_extends_the_one_before() {
    let pi = with_files(verified(), 50, 1_000).model(window(80_000)).script(reader(50, Reply::usual)).start();
    pi.prompt("Read them all.");
    assert!(pi.compactions().is_empty() && summarisers(&pi) == [CHEAP]);
    for pair in pi.provider.requests_to(CHAT).windows(2) {
        let [before, after] = [0, 1].map(|index| pair[index].json["messages"].as_array().unwrap());
        assert!(after.starts_with(before) && pair[0].json["tools"] == pair[1].json["tools"]);
    }
}

#[test]
fn off_or_far_from_the_threshold_nothing_is_sent() {
    let off = configured(json!({"method": "verified", "model": named(CHEAP), "ahead": false})).model(window(96_000));
    let disabled = verified().model(window(96_000)).settings(json!({"compaction": {"enabled": false}}));
    for setup in [off, disabled, verified(), standard().model(window(96_000))] {
        let pi = setup.session(&nearly_full()).start();
        pi.prompt("Go on.");
        assert_lacks(&pi.command("/compaction-model status").text(), &["Background"]);
        assert!(summarisers(&pi).is_empty());
    }
}

#[test]
fn it_survives_escape_and_a_switch_of_conversation_model() {
    let (pi, gate, _) = working(verified().model(Model::new("mock/other").window(96_000)));
    let mark = pi.begin("Hang.");
    pi.provider.wait_for(|request| request.last().text == "Hang.");
    pi.abort();
    pi.settle(mark);
    pi.set_model("mock/other");
    gate.open();
    assert_has(summary(&pi.compact().unwrap()), &["narrative number 0"]);
    assert_eq!(summarisers(&pi), [CHEAP]);
}

#[test]
fn it_is_dropped_when_what_it_was_made_for_changes() {
    let changes: [&dyn Fn(&mut Pi); 6] = [
        &|pi| pi.navigate(&Draft::id(30)),
        &|pi| pi.fork(&Draft::id(4)),
        &|pi| pi.reload(),
        &|pi| drop(pi.command("/compaction-model instructions Keep the SQL")),
        &|pi| drop(pi.command("/compaction-model off")),
        &|pi| pi.quit(),
    ];
    for change in changes {
        let (mut pi, _gate, request) = working(verified());
        change(&mut pi);
        assert!(request.was_abandoned());
    }
}

#[test]
fn what_one_conversation_model_began_serves_the_next() {
    let (pi, gate, _) = working(configured(json!({"method": "verified"})));
    pi.set_model(CHEAP);
    gate.open();
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHAT]);
}

#[test]
fn a_finished_summary_is_not_used_on_another_branch_for_another_focus_or_after_an_edit_but_is_counted() {
    let hide = format!("ctx.sessionManager.appendContextEdit('{}', {{ content: 'Hidden.' }})", Draft::id(0));
    let changes: [(Change<'_>, &str); 3] =
        [(&|pi| pi.navigate(&Draft::id(36)), ""), (&|_| (), "the SQL"), (&|pi| drop(pi.eval(&hide)), "")];
    for (change, focus) in changes {
        let (pi, gate, request) = working(verified());
        gate.open();
        wait_until_ready(&pi);
        change(&pi);
        assert_has(summary(&pi.compact_with(focus).unwrap()), &["narrative number 1"]);
        assert!(pi.entries().iter().any(|entry| entry["type"] == "usage" && entry["usage"]["input"] == request.tokens));
    }
}

#[test]
fn notes_are_not_used_once_a_message_after_their_cut_is_gone() {
    let hide = |pi: &Pi| {
        let id = pi.branch().iter().rfind(|entry| entry["message"]["role"] == "user").unwrap()["id"].clone();
        pi.eval(&format!("ctx.sessionManager.appendContextEdit({id}, {{ content: 'Hidden.' }})"));
    };
    let changes: [Change<'_>; 2] = [&|pi| pi.navigate(&nearly_full().last_id()), &hide];
    for change in changes {
        let (pi, gate, request) = working(verified());
        assert_has(&request.text(), &["Go on."]);
        gate.open();
        wait_until_ready(&pi);
        change(&pi);
        assert_has(summary(&pi.compact().unwrap()), &["narrative number 1"]);
        assert_lacks(&pi.provider.last().text(), &["Go on."]);
    }
}

#[test]
fn notes_are_written_again_when_the_trigger_has_moved_far_on() {
    let settings = json!({"method": "verified", "model": named(CHEAP), "compactAt": 80_000});
    let pi = with_files(configured(settings), 45, 3_000).session(&nearly_full()).start();
    pi.prompt("Go on.");
    wait_until_ready(&pi);
    say(&pi, "compactAt default");
    pi.provider.script(reader(45, Reply::usual));
    pi.prompt("Read on.");
    assert!(pi.compactions().len() == 1 && pi.provider.last().tokens < 80_000);
    assert_eq!(summarisers(&pi), [CHEAP; 2]);
}

#[test]
fn a_compaction_that_is_cancelled_at_every_step_says_so_once() {
    let settings = json!({"method": "verified", "model": named(CHEAP), "compactAt": 40_000, "onFailure": "cancel"});
    let pi = with_files(configured(settings), 25, 3_000).script(reader(25, |_| Reply::error(401, ""))).start();
    assert_eq!(pi.prompt("Read.").text().matches("Compaction cancelled.").count(), 1);
}

#[test]
fn when_a_later_request_fails_the_chapters_so_far_are_kept_and_it_is_said() {
    let mut session = Draft::default();
    for turn in 0..30 {
        session.user(&format!("Request {turn}.")).assistant(&bulk(turn, 2_000));
    }
    let script = |request: &Request| if request.index == 0 { Reply::usual(request) } else { Reply::error(401, "") };
    let pi = verified().model(Model::new(CHEAP).window(24_000)).session(&session).script(script).start();
    assert_has(summary(&pi.compact().unwrap()), &["A scripted summary"]);
    assert_has(&say(&pi, "receipt"), &["The notes are unfinished", "401"]);
}

#[test]
fn a_short_run_in_print_mode_starts_none() {
    let setup = with_files(verified(), 2, 100).model(window(96_000)).session(&nearly_full());
    let run = setup.script(reader(2, Reply::usual)).print(&["Go on."]);
    assert!(run.success && run.provider.requests_to(CHEAP).is_empty());
}

#[test]
fn it_never_keeps_print_mode_from_exiting() {
    // The last notes took a millisecond, so this run is long enough to start the next.
    let mut session = whole_turns(1);
    session.compaction("Earlier.", 3, json!({"receipt": {"workedMs": 1}}));
    work(session.user("Now the long job."), 22).assistant("The job is done.");
    let setup = with_files(verified(), 3, 100).model(window(96_000)).session(&session);
    let run = setup.script(reader(3, |_| Reply::hang())).print(&["Go on."]);
    assert!(run.success && run.stdout.contains("Done."));
    assert!(run.provider.wait_for(Request::is_summary).was_abandoned());
}

#[test]
fn finished_notes_are_stored_and_counted_once_and_a_restart_does_not_buy_them_again() {
    let (mut pi, gate, request) = working(
        configured(json!({"method": "verified", "rules": [{"when": "*", "model": named(CHEAP)}]}))
            .model(Model::new(CHEAP).prices(1.0, 5.0)),
    );
    gate.open();
    wait_until_ready(&pi);
    assert_eq!(
        footers(&pi),
        ["", ": writing notes…", ": notes ready"].map(|notes| format!("compaction at about 80k{notes}"))
    );
    pi.restart();
    pi.prompt("And on.");
    assert_has(&say(&pi, "status"), &["the next notes are ready"]);
    assert_has(summary(&pi.compact().unwrap()), &["narrative number 0"]);
    assert_eq!(summarisers(&pi), [CHEAP]);
    assert_eq!(pi.entries().iter().filter(|entry| entry["usage"]["input"] == request.tokens).count(), 1);
    assert!(custom(&pi, "ferropi.label")[0]["cost"].as_f64() > Some(0.0));
    assert!(footers(&pi).ends_with(&["compaction at about 80k: notes ready".into(), "compaction at about 80k".into()]));
}

#[test]
fn compact_at_fires_between_steps_and_the_run_goes_on() {
    for method in ["verified", "digest"] {
        let setup = configured(json!({"method": method, "model": named(CHEAP), "compactAt": 35_000}));
        let pi = with_files(setup, 7, 6_000).script(reader(7, Reply::usual)).start();
        let events = pi.prompt("Read them all.");
        assert_eq!((events.tool_results().len(), events.answer().unwrap().as_str()), (7, "Done."));
        assert_eq!(pi.compactions().len(), 1);
        assert_eq!(custom(&pi, "ferropi.label")[0]["method"], method);
        assert!(pi.provider.requests().iter().all(|request| request.tokens < 35_000));
    }
}

#[test]
fn two_thresholds_crossed_together_give_one_compaction_and_no_error() {
    for method in ["standard", "verified", "digest"] {
        let setup =
            configured(json!({"method": method, "model": named(CHEAP), "compactAt": 47_000})).model(window(64_000));
        let pi = with_files(setup, 8, 6_000).script(reader(8, Reply::usual)).start();
        let events = pi.prompt("Read them all.");
        assert_eq!(pi.compactions().len(), 1);
        assert!(events.notices().is_empty() && events.of("compaction_end").iter().all(|end| end["aborted"] == false));
    }
}

#[test]
fn another_extensions_boundary_entries_are_kept() {
    let other = r#"export default (pi) => pi.on("turn_end", (event) => ({ entries: [...event.entries, { type: "custom", customType: "theirs" }] }))"#;
    let setup = configured(json!({"method": "digest", "compactAt": 20_000})).extension(other);
    let pi = with_files(setup, 4, 6_000).script(reader(4, Reply::usual)).start();
    pi.prompt("Read them all.");
    assert_eq!((custom(&pi, "theirs").len(), pi.compactions().len()), (5, 1));
}
