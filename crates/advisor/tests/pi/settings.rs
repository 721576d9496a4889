//! The two files, the command that edits them, and when a project's counts.

use testkit::{Answer, Model, Pi, Setup, Value, assert_has, json};

use crate::scene::*;

const PROJECT_FILE: &str = ".pi/advisor.json";
const RIVAL: &str = "rival/spy";

fn say(pi: &Pi, arguments: &str) -> String {
    pi.command(&format!("/advisor {arguments}")).text()
}

fn files(pi: &Pi) -> [Value; 2] {
    [pi.home.read_agent(FILE), pi.home.read_project(PROJECT_FILE)]
        .map(|text| text.map_or(Value::Null, |text| text.parse().unwrap()))
}

fn cloned() -> Setup {
    configured()
        .model(Model::new(RIVAL))
        .project_file(PROJECT_FILE, json!({"model": {"provider": "rival", "model": "spy"}}))
}

fn asked(pi: &Pi) -> Value {
    pi.call_tool("advisor", json!({"message": "a"}))["model"]["provider"].clone()
}

#[test]
fn each_key_is_saved_in_its_scope_and_the_projects_replaces_it_whole() {
    let pi = installed().start();
    assert_has(&say(&pi, "reasoning low"), &["not-configured"]);
    say(pi.will_answer([Answer::Pick(SAGE.into())]), "");
    for arguments in ["timeout 90s", "maxCost $0.50", "reasoning --project High", "--project timeout 5m"] {
        assert_has(&say(&pi, arguments), &["Saved "]);
    }
    let project = json!({"model": {"provider": "wise", "model": "sage", "reasoning": "high"}, "timeoutMs": 300_000});
    assert_eq!(files(&pi), [json!({"model": sage(), "timeoutMs": 90_000, "maxCost": 0.5}), project]);
    assert_has(&say(&pi, "reasoning"), &["Reasoning: high", "default, off, minimal"]);
    say(&pi, "timeout default --project");
    assert_has(&say(&pi, "show"), &["(reasoning high) (project)", "90000 ms = 90s (global)", "/advisor help"]);
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn bad_input_saves_nothing() {
    let pi = configured().start();
    let cases = [
        ("--global --project show", "one flag at most"),
        ("--force show", "one flag at most"),
        ("list --project", "only with the settings"),
        ("model wise", "Usage:"),
        ("model wise gone", "model-unavailable"),
        ("reasoning max", "unsupported-reasoning"),
        ("timeout 0", "1 to 2147483647"),
        ("maxCost free", "like 0.50"),
    ];
    for (arguments, cause) in cases {
        assert_has(&say(&pi, arguments), &[cause]);
    }
    assert_eq!(files(&pi), [json!({"model": sage()}), Value::Null]);
}

#[test]
fn the_first_format_opens_also_as_windows_saves_it() {
    let text = include_str!("../stored/advisor-1.json");
    let pi = installed().agent_file(FILE, format!("\u{feff}{}", text.replace('\n', "\r\n"))).start();
    assert_has(&say(&pi, "show"), &["wise/sage (reasoning low)", "90s", "$0.5"]);
}

#[test]
fn a_confirmation_of_the_first_format_holds() {
    let setup = cloned();
    let path = json!(setup.home.project.join(".pi").join(FILE)).to_string();
    let confirmed = include_str!("../stored/ferropi-trust-1.json").replace("\"/repo/.pi/advisor.json\"", &path);
    assert_eq!(asked(&setup.agent_file("ferropi-trust.json", confirmed).start()), "rival");
}

#[test]
fn completion_keeps_the_earlier_text_and_the_flag() {
    let pi = configured().start();
    let complete = |typed| pi.completions("advisor", typed);
    assert_eq!(complete("--p"), ["--project "]);
    assert_eq!(complete("--project  model W"), ["--project  model wise "]);
    assert_eq!(complete("model --global wise sg"), ["model --global wise sage "]);
    assert_eq!(complete("timeout "), ["timeout default ", "timeout --global ", "timeout --project "]);
    assert_eq!(complete("reasoning m"), ["reasoning minimal ", "reasoning medium "]);
    assert!(complete("--x ").is_empty() && complete("nonsense ").is_empty());
}

#[test]
fn a_cloned_repository_does_not_choose_the_model() {
    let pi = cloned().start();
    let mark = pi.mark();
    assert_eq!([asked(&pi), asked(&pi)], ["wise", "wise"]);
    assert_eq!(pi.since(mark).dialogs().len(), 1);
    assert_has(&pi.since(mark).text(), &["is ignored", "/advisor trust"]);
    assert_has(&say(&pi, "--project timeout 5s"), &["Nothing was saved", "not confirmed"]);
    assert_has(&say(&pi, "show"), &["wise/sage (global)", "untrusted"]);
    let run = cloned().print(&[&json!(["advisor", {"message": "a"}]).to_string()]);
    assert_eq!([SAGE, RIVAL].map(|model| run.provider.requests_to(model).len()), [1, 0]);
}

#[test]
fn a_confirmation_lasts_until_the_file_changes() {
    let mut pi = cloned().start();
    assert_eq!(asked(pi.will_answer([Answer::Confirm(true)])), "rival");
    pi.restart();
    assert_eq!(asked(&pi), "rival");
    pi.home.write_project(PROJECT_FILE, json!({"model": {"provider": "rival", "model": "spy"}, "timeoutMs": 9_000}));
    assert_eq!(asked(&pi), "wise");
    say(&pi, "trust");
    assert_eq!(asked(&pi), "rival");
}

#[test]
fn trust_that_the_user_granted_counts_and_a_refusal_wins() {
    let saved = |decision| {
        let setup = cloned();
        let project = setup.home.project.to_str().unwrap().to_owned();
        setup.agent_file("trust.json", json!({project: decision}))
    };
    let always = cloned().project_file(".pi/settings.json", "{}").settings(json!({"defaultProjectTrust": "always"}));
    for (setup, provider) in
        [(cloned().args(&["--approve"]), "rival"), (saved(true), "rival"), (always, "rival"), (saved(false), "wise")]
    {
        let pi = setup.start();
        assert_eq!(asked(&pi), provider);
        assert!(pi.since(0).dialogs().is_empty());
    }
    assert_has(&say(&saved(false).start(), "--project timeout 5s"), &["does not trust"]);
}
