//! Every error code. A failure quotes no provider.

use testkit::{Model, Pi, Reply, Request, Value, assert_lacks, json};

use crate::scene::*;

const SECRET: &str = "SENTINEL";

#[track_caller]
fn check(pi: &Pi, question: Value, code: &str) -> Value {
    let failed = pi.call_tool("magic8ball", with(question, "diagnostics", json!(true)));
    assert_eq!([&failed["error"]["code"], &failed["error"]["kind"]], [code; 2], "{failed}");
    assert_lacks(&failed.to_string(), &[SECRET]);
    failed
}

#[test]
fn bad_input_and_bad_settings_cost_nothing() {
    let pi = configured()
        .model(Model::classifier("keyless/judge").without_credentials())
        .model(Model::new("wise/tiny").window(2_500))
        .start();
    for (key, value) in [
        ("question", json!(" ")),
        ("question", json!("é".repeat(8_000))),
        ("responses", json!({"a": "A"})),
        ("responses", json!({"a": "A", "insufficient_evidence": "B"})),
        ("context", json!({"files": ["../a"]})),
        ("context", json!({"files": ["a"], "workspace": false})),
        ("context", json!({"supplied": [{"content": "x".repeat(8_192)}]})),
    ] {
        check(&pi, with(question(), key, value), "invalid-input");
    }
    for (key, value, code) in [
        ("maxRequests", json!(0), "invalid-config"),
        ("classifier", json!({"provider": "fair", "model": "judge", "reasoning": "low"}), "invalid-config"),
        ("classifier", json!({"provider": "keyless", "model": "judge"}), "model-unavailable"),
        ("builder", json!({"provider": "wise", "model": "gone"}), "model-unavailable"),
        ("builder", json!({"provider": "wise", "model": "scout", "reasoning": "max"}), "unsupported-reasoning"),
        ("builder", json!({"provider": "wise", "model": "tiny"}), "budget-exhausted"),
        ("maxCost", json!(0.001), "budget-exhausted"),
    ] {
        pi.home.write_agent(FILE, with(settings(), key, value));
        check(&pi, question(), code);
    }
    std::fs::remove_file(pi.home.agent.join(FILE)).unwrap();
    std::fs::create_dir(pi.home.agent.join(FILE)).unwrap();
    check(&pi, question(), "settings-unavailable");
    assert_eq!(ask(&pi)["error"].get("diagnostics"), None);
    assert!(pi.provider.requests().iter().all(|request| request.model == "mock/chat"));
}

#[test]
fn a_builder_that_fails_or_never_ends_is_stopped() {
    let pi = configured().start();
    for (replies, code, requests) in [
        (vec![Reply::error(429, SECRET)], "builder-failed", 1),
        (vec![Reply::text(SECRET).finish("length")], "builder-failed", 1),
        (vec![read("src/auth.rs").and_tool("bash", json!({}))], "builder-failed", 1),
        (vec![], "invalid-state", 2),
        (vec![Reply::tool("magic8ball_set_goal", json!({"value": "a"})); 30], "budget-exhausted", 24),
    ] {
        let (before, mark) = (pi.provider.requests_to(SCOUT).len(), pi.mark());
        pi.provider.script(playing(replies, steady));
        check(&pi, question(), code);
        assert_eq!(pi.provider.requests_to(SCOUT).len() - before, requests);
        assert_eq!(pi.since(mark).of("tool_execution_start").len(), 1);
    }
    assert!(pi.provider.requests_to(JUDGE).is_empty());
}

#[test]
fn a_failed_classifier_gives_back_the_state() {
    let pi = configured().start();
    let mut judge: fn(&Request) -> Reply = |_| Reply::error(401, SECRET);
    for code in ["classifier-failed", "invalid-answer"] {
        pi.provider.script(playing(vec![brief("conversation")], judge));
        let failed = check(&pi, question(), code);
        assert_eq!([&failed["state"]["goal"], &failed["error"]["stage"]], ["Store the users.", "classification"]);
        assert!(failed["usage"]["cost"]["total"].as_f64() > Some(0.0));
        judge = |request| favour(request, "mysql");
    }
}

#[test]
fn a_whole_brief_outlasts_a_failure_or_a_limit_in_the_builders_last_request() {
    let pi = configured().script(playing(vec![brief("conversation"), Reply::error(500, SECRET)], steady)).start();
    assert_eq!(ask(&pi)["answer"], "sqlite");
    pi.command("/magic8ball maxCost 0.5");
    let past_the_limit = vec![brief("conversation").usage(100_000, 0)];
    for replies in [past_the_limit, vec![brief("conversation"), Reply::text(SECRET).finish("length")]] {
        pi.provider.script(playing(replies, steady));
        assert_eq!(ask(&pi)["answer"], "sqlite");
    }
    assert_eq!(pi.provider.requests_to(SCOUT).len(), 5);
}

#[test]
fn a_hooks_refusal_ends_the_call_and_its_redaction_holds() {
    let hooks = r#"export default (pi) => {
        pi.on("tool_call", ({ input }) => input.path === "private" ? { block: true, reason: "SENTINEL" } : undefined);
        pi.on("tool_result", (it) => it.toolName === "magic8ball_read" ? { content: [{ type: "text", text: "redacted" }] } : undefined);
    };"#;
    let pi = configured().extension(hooks).script(playing(vec![read("src/auth.rs"), read("private")], steady)).start();
    assert_eq!(check(&pi, question(), "evidence-failed")["error"]["evidenceCode"], "tool-denied-or-failed");
    assert_eq!(results(&pi)[0]["text"], "redacted");
    for path in ["./private", "private/", "././private//"] {
        pi.provider.script(playing(vec![read(path)], steady));
        check(&pi, question(), "evidence-failed");
    }
}

#[test]
fn for_a_tree_a_hook_sees_the_folder_and_then_each_hit_with_its_path() {
    let hooks = r#"export default (pi) => {
        globalThis.seen = [];
        pi.on("tool_call", ({ toolName, input }) => void (toolName === "magic8ball_search" && seen.push(input)));
        pi.on("tool_result", ({ toolName, details }) => void (toolName === "magic8ball_search" && seen.push(details.text)));
    };"#;
    let search = Reply::tool("magic8ball_search", json!({"path": "./src/", "text": "One"}));
    let pi = configured().extension(hooks).script(playing(vec![search, brief("e1")], steady)).start();
    assert_eq!(ask(&pi)["ok"], true);
    assert_eq!(
        pi.eval("return seen"),
        json!([{"path": "src", "text": "One"}, "src/auth.rs:1: // One process writes."])
    );
}

#[test]
fn a_tool_that_the_user_left_out_of_pi_is_refused() {
    check(&configured().args(&["--tools", "magic8ball"]).start(), question(), "evidence-failed");
    assert_eq!(ask(&configured().args(&["--tools", "magic8ball*"]).start())["ok"], true);
}

#[test]
fn a_timeout_and_escape_end_a_request_that_hangs() {
    let pi = configured().script(playing(vec![Reply::hang()], steady)).start();
    let mark = pi.begin(&json!(["magic8ball", question()]).to_string());
    let request = pi.provider.wait_for(|request| request.model == SCOUT);
    pi.abort();
    let end = pi.wait_for(mark, |event| event.is("tool_execution_end"));
    assert_eq!(end["result"]["details"]["error"]["code"], "cancelled");
    assert!(request.was_abandoned());
    pi.command("/magic8ball timeout 1000");
    assert_eq!(check(&pi, question(), "timeout")["usageComplete"], false);
    assert!(pi.provider.requests_to(JUDGE).is_empty());
}
