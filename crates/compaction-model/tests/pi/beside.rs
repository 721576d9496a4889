//! A session that works in stock Pi works with us: beside other extensions, and on servers with habits of their own.

use std::time::Duration;

use testkit::{Model, Pi, Protocol, Request, Setup, json};

use crate::scene::*;

const STEPS: usize = 70;

fn reading(setup: Setup) -> Pi {
    with_files(setup, STEPS, 1_000).script(reader(STEPS, notes)).start()
}

#[test]
fn other_extensions_and_clients_hear_of_an_early_compaction_also_after_a_reload() {
    let pi = reading(recommended().extension(LISTENER));
    pi.reload();
    let events = pi.prompt("Read them all.");
    let count = pi.compactions().len();
    assert!(count > 0 && events.of("compaction_end").len() == count && events.notices().is_empty());
    assert_eq!(custom(&pi, "heard"), ["before 16384", "after"].repeat(count));
    assert_eq!(pi.compactions()[0]["tokensBefore"], custom(&pi, "ferropi.label")[0]["tokensBefore"]);
}

#[test]
fn a_veto_holds_and_is_told_once_whichever_extension_comes_first() {
    let veto = r#"export default (pi) => pi.on("session_before_compact", () => ({ cancel: true }))"#;
    for order in ["", "runner.extensions.reverse()"] {
        let pi = reading(recommended().extension(veto));
        pi.eval(order);
        let events = pi.prompt("Read them all.");
        assert_eq!(events.answer().unwrap(), "Done.");
        assert!(pi.compactions().is_empty() && (1..=2).contains(&events.of("compaction_start").len()));
        assert_eq!(events.text().matches("Another extension cancelled").count(), 1);
        assert_eq!(pi.provider.requests().iter().filter(|request| is_from_cache(request)).count(), 1);
    }
}

#[test]
fn where_pi_would_not_compact_we_do_and_say_so() {
    for settings in [json!({"compaction": {"enabled": false}}), keeping(100_000)] {
        let setup = configured(json!({"method": "verified", "compactAt": 55_000})).extension(LISTENER);
        let pi = reading(setup.settings(settings));
        assert_eq!(pi.prompt("Read them all.").answer().unwrap(), "Done.");
        assert_eq!((pi.compactions().len(), custom(&pi, "heard")), (1, vec!["after".into()]));
    }
}

#[test]
fn a_manual_compaction_never_sees_the_lowered_threshold() {
    let swallow = r#"export default (pi) => pi.on("input", ({ text }) => text === "Swallow." ? { action: "handled" } : undefined)"#;
    let setup = priced(configured(json!({"method": "digest", "compactAt": "auto"}))).session(&whole_turns(10));
    let pi = setup.extension(LISTENER).extension(swallow).start();
    pi.prompt("Go on.");
    let_minutes_pass(&pi, 90);
    assert!(pi.compactions().is_empty());
    pi.eval("runner.extensions.reverse()");
    pi.prompt("Swallow.");
    pi.compact().unwrap();
    assert_eq!(custom(&pi, "heard"), ["before 16384", "after"]);
}

#[test]
fn notes_give_way_on_a_server_with_one_slot_whether_or_not_pi_retries() {
    for settings in [json!({}), retrying()] {
        let model = Model::new(CHAT).prices(5.0, 25.0).cache_prices(0.5, 6.25).one_slot();
        let slow = |request: &Request| notes(request).after(Duration::from_secs(20));
        // The agent's request must be the one that comes second.
        let late =
            r#"export default (pi) => pi.on("before_provider_request", () => new Promise((go) => setTimeout(go, 40)))"#;
        let setup = with_files(recommended(), STEPS, 1_000).model(model).settings(settings).extension(late);
        let pi = setup.script(reader(STEPS, slow)).start();
        let events = pi.prompt("Read them all.");
        assert_eq!((events.tool_results().len(), events.answer().unwrap().as_str()), (STEPS, "Done."));
        assert!(pi.provider.wait_for(is_from_cache).was_abandoned());
        assert_has(&say(&pi, "status"), &["refused the agent while it wrote notes"]);
        assert_eq!(pi.provider.requests().iter().filter(|request| request.was_busy).count(), 1);
    }
}

#[test]
fn thinking_that_is_bound_to_its_prompt_survives_a_compaction_an_undo_and_a_restart() {
    for (name, refusals) in [("gateway/anthropic/claude-opus-5.5", 0), ("proxy/best", 2)] {
        let model = Model::new(name).reasoning().prices(5.0, 25.0).cache_prices(0.5, 6.25).binds_thinking();
        let setup = recommended().on(Protocol::Anthropic).model(model).conversation(name);
        let mut pi = reading(setup.args(&["--thinking", "high"]));
        assert_eq!(pi.prompt("Read them all.").answer().unwrap(), "Done.");
        assert_has(&say(&pi, "undo"), &["Undone."]);
        for prompt in ["Go on.", "And on.", "And on."] {
            assert_eq!(pi.prompt(prompt).answer().unwrap(), "Done.");
        }
        assert_has(&pi.provider.last().json.to_string(), &["Let me think."]);
        pi.restart();
        assert_eq!(pi.prompt("Again.").answer().unwrap(), "Done.");
        let refused: Vec<_> =
            pi.provider.requests().iter().filter(|it| it.refusal.is_some()).map(|it| it.index).collect();
        assert_eq!(refused.len(), refusals, "{name}: {refused:?}");
    }
}
