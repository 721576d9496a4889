//! What each release must show, as installed from a registry.

use testkit::{assert_has, assert_lacks};

use crate::scene::*;

#[test]
fn it_registers_its_tools_and_skills_and_shows_and_cancels_without_a_request() {
    let pi = installed().start();
    assert_lacks(&pi.tools().join(" "), &["advisor"]);
    assert_has(
        &pi.eval("return pi.getCommands().map((it) => it.name)").to_string(),
        &["skill:socratic-reasoning", "skill:adversarial-review"],
    );
    assert_has(&pi.command("/advisor show").text(), &["model: not set"]);
    assert_eq!(pi.command("/advisor").dialogs().len(), 1);
    assert!(pi.provider.requests().is_empty() && pi.home.read_agent(FILE).is_none());
    pi.command("/advisor model wise sage");
    assert_has(&pi.tools().join(" "), &["advisor advisor_sessions advisor_close"]);
}

#[test]
fn a_consultation_goes_on_after_a_restart() {
    let mut pi = installed().start();
    pi.command("/advisor model wise sage");
    let id = start(&pi, "First.");
    go_on(&pi, &id, "Second.");
    pi.restart();
    let advice = go_on(&pi, &id, "Third.");
    assert_eq!((advice["turns"].as_u64(), advice["response"].as_str()), (Some(3), Some("Advice 2.")));
    assert_eq!(last_sent(&pi), ["First.", "Advice 0.", "Second.", "Advice 1.", "Third."]);
    let sent: usize = pi.provider.requests_to(SAGE).iter().map(|request| request.tokens).sum();
    assert_eq!(advice["totalUsage"]["input"], sent);
}
