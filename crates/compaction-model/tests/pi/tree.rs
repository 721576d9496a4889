//! `/tree`.

use testkit::{Draft, Pi, Reply, Setup, Value, json};

use crate::scene::*;

fn session() -> Draft {
    let mut session = Draft::default();
    session.user("The trunk's request.").assistant("Started.");
    session.user("Try a rewrite with nom.").write("nom.rs", "use nom;").bash("cargo test", "test a ... FAILED", 101);
    session.assistant("It does not work.");
    session
}

/// Goes back to the trunk, and gives the branch's summary, if the navigation happened.
fn leave(setup: Setup) -> (Pi, Option<Value>) {
    let pi = setup.session(&session()).start();
    pi.eval(&format!(
        "await ctx.navigateTree('{}', {{ summarize: true, customInstructions: 'why it failed' }})",
        Draft::id(1)
    ));
    let entry = pi.branch().into_iter().find(|entry| entry["type"] == "branch_summary");
    (pi, entry)
}

#[test]
fn under_verified_the_chosen_model_summarises_the_branch_beside_its_own_ledger() {
    let (pi, entry) = leave(verified());
    let entry = entry.unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
    assert_has(&pi.provider.last().text(), &["use nom;", "why it failed"]);
    assert_has(summary(&entry), &["A scripted summary", "Try a rewrite with nom.", "nom.rs", "FAILED"]);
    assert_lacks(summary(&entry), &["The trunk's request."]);
    assert_eq!(entry["usage"]["input"], pi.provider.last().tokens);
}

#[test]
fn other_methods_leave_the_summary_to_pi_and_none_is_written_unasked() {
    for setup in [standard(), digest()] {
        assert_eq!(summarisers(&leave(setup).0), [CHAT]);
    }
    let pi = verified().session(&session()).start();
    pi.navigate(&Draft::id(1));
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn invalid_settings_cancel_a_summary_but_not_a_plain_navigation() {
    let (pi, entry) = leave(configured(json!({"method": "verified", "modle": named(CHEAP)})));
    assert!(entry.is_none() && pi.provider.requests().is_empty());
    assert_has(&pi.since(0).text(), &["Navigation cancelled."]);
    pi.navigate(&Draft::id(1));
    assert!(pi.branch().iter().all(|entry| entry["id"] != Draft::id(2)));
}

#[test]
fn a_failure_follows_on_failure_and_never_reaches_the_conversation_model_unasked() {
    for (on_failure, moves) in [("digest", true), ("cancel", false)] {
        let setup = configured(json!({"method": "verified", "model": named(CHEAP), "onFailure": on_failure}));
        let (pi, entry) = leave(setup.script(|_| Reply::error(401, "")));
        assert_eq!((entry.is_some(), summarisers(&pi)), (moves, vec![CHEAP.to_owned()]));
        assert_has(&pi.since(0).text(), &["/login"]);
    }
}

#[test]
fn a_pin_that_stays_behind_is_named() {
    let pi = verified().session(&session()).start();
    say(&pi, "pin Never touch prod.");
    let mark = pi.mark();
    pi.navigate(&Draft::id(1));
    assert_has(&pi.since(mark).text(), &["branch that you left", "Never touch prod."]);
}
