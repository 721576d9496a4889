//! The settings files and the command.

use testkit::{assert_has, json};

use crate::scene::*;

#[test]
fn a_cloned_project_cannot_choose_the_models() {
    let pi = installed().project_file(".pi/magic8ball.json", settings()).start();
    assert!(!pi.tools().contains(&"magic8ball".into()));
    pi.command("/magic8ball trust");
    assert_eq!(ask(&pi)["ok"], true);
}

#[test]
fn a_project_counts_where_pi_had_to_decide_on_its_trust() {
    let setup = installed().project_file(".pi/magic8ball.json", settings()).project_file(".pi/settings.json", "{}");
    let pi = setup.settings(json!({"defaultProjectTrust": "always"})).start();
    assert_eq!(ask(&pi)["ok"], true);
    assert!(pi.since(0).dialogs().is_empty());
}

#[test]
fn max_requests_is_any_whole_number_and_a_brief_that_is_whole_by_then_is_used() {
    let pi = installed().agent_file(FILE, with(settings(), "maxRequests", json!(2.0))).start();
    let say = |words| pi.command(&format!("/magic8ball {words}")).text();
    assert_eq!((&ask(&pi)["ok"], pi.provider.requests_to(SCOUT).len()), (&json!(true), 2));
    assert_has(&say("maxRequests"), &["maxRequests: 2 (global)"]);
    assert_has(&say("maxRequests 3.0"), &["maxRequests: 3 (global)"]);
    assert_has(&say("maxRequests 2.5"), &["Nothing was saved", "whole number"]);
    assert_has(&say("maxRequests default"), &["maxRequests: 24 (default)"]);
}
