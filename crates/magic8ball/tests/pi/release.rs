//! What each release must show, as installed from a registry.

use testkit::{assert_has, assert_lacks, json};

use crate::scene::*;

#[test]
fn it_offers_no_tool_yet_and_shows_and_cancels_without_a_request() {
    let pi = installed().start();
    assert_lacks(&pi.tools().join(" "), &["magic8ball"]);
    assert_has(&pi.command("/magic8ball show").text(), &["builder: not set", "maxRequests: 24"]);
    assert_eq!(pi.command("/magic8ball").dialogs().len(), 1);
    assert_eq!(pi.completions("magic8ball", "classifier fair ")[0], "classifier fair judge ");
    assert!(pi.provider.requests().is_empty() && pi.home.read_agent(FILE).is_none());
}

#[test]
fn a_file_is_read_and_the_classifier_gets_the_brief_alone() {
    let pi = installed().start();
    pi.command("/magic8ball builder wise scout");
    pi.command("/magic8ball classifier fair judge");
    assert_eq!(pi.tools().iter().filter(|tool| tool.starts_with("magic8ball")).collect::<Vec<_>>(), ["magic8ball"]);
    let decided = ask(&pi);
    assert_eq!((&decided["answer"], &decided["orderSensitive"]), (&json!("sqlite"), &json!(false)), "{decided}");
    assert_eq!(decided["collection"]["sources"], json!(["magic8ball_read:src/auth.rs"]));
    assert_eq!(results(&pi)[0]["text"], "1: // One process writes.\n2: const USERS: u32 = 40;");
    let judged = pi.provider.requests_to(JUDGE);
    assert_eq!(judged[0].json["state"], decided["state"]);
    assert_lacks(&judged[0].text(), &["USERS", "VERDICT", "THOUGHT"]);
    let sent: usize = pi.provider.requests_to(SCOUT).iter().chain(&judged).map(|request| request.tokens).sum();
    assert_eq!((&decided["usage"]["input"], &decided["usageComplete"]), (&json!(sent), &json!(true)));
}

#[test]
fn the_first_releases_settings_still_open() {
    let pi = installed().agent_file(FILE, include_str!("../stored/magic8ball-1.json")).start();
    assert_has(&pi.command("/magic8ball show").text(), &["maxCost: $0.25", "maxRequests: 12"]);
    assert_eq!(ask(&pi)["ok"], true);
    let request = pi.provider.requests_to(SCOUT).remove(0);
    assert_eq!((request.reasoning.as_deref(), request.max_tokens), (Some("low"), Some(16_384)));
}
