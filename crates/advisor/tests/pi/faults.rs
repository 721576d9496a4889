//! Every error code. A failure leaks nothing and leaves the history as it was.

use testkit::{Model, Pi, Reply, Value, assert_has, assert_lacks, json};

use crate::scene::*;

const SECRET: &str = "SENTINEL";

#[track_caller]
fn check(pi: &Pi, arguments: Value, code: &str) -> Value {
    let failed = pi.call_tool("advisor", arguments);
    assert_eq!(failed["error"]["code"], code, "{failed}");
    assert_lacks(&failed.to_string(), &[SECRET]);
    failed
}

#[test]
fn bad_arguments_cost_nothing() {
    let pi = configured().start();
    check(&pi, json!({"message": " "}), "invalid-argument");
    let direct = pi.eval(
        "return runner.getToolDefinition('advisor').execute('', { message: 'a', tone: 1 }, undefined, undefined, ctx)",
    );
    assert_eq!(direct["details"]["error"]["code"], "invalid-argument");
    let failed = check(&pi, json!({"message": "a", "session": "adv_1"}), "not-found");
    assert_eq!(
        (&failed["session"], &failed["usageComplete"], failed.get("totalUsage")),
        (&json!("adv_1"), &json!(true), None)
    );
    assert_eq!(pi.call_tool("advisor_close", json!({"session": "adv_1"}))["error"]["code"], "not-found");
    assert!(pi.provider.requests_to(SAGE).is_empty());
}

#[test]
fn bad_settings_get_their_codes() {
    let pi = configured().model(Model::new("keyless/m").without_credentials()).start();
    let ask = json!({"message": "a"});
    let cases = [
        (json!({SECRET: 1}), "invalid-config"),
        (json!({"model": sage(), "timeoutMs": 0}), "invalid-config"),
        (json!({"model": {"provider": "wise", "model": "gone"}}), "model-unavailable"),
        (json!({"model": {"provider": "keyless", "model": "m"}}), "model-unavailable"),
        (json!({"model": {"provider": "wise", "model": "sage", "reasoning": "max"}}), "unsupported-reasoning"),
    ];
    for (settings, code) in cases {
        pi.home.write_agent(FILE, settings);
        check(&pi, ask.clone(), code);
    }
    std::fs::remove_file(pi.home.agent.join(FILE)).unwrap();
    std::fs::create_dir(pi.home.agent.join(FILE)).unwrap();
    assert_eq!(check(&pi, ask, "settings-unavailable")["error"].get("diagnostics"), None);
    assert!(sessions(&pi).is_empty() && pi.provider.requests().iter().all(|request| request.model == "mock/chat"));
}

#[test]
fn a_failed_request_names_its_cause_and_is_not_retried_if_pi_would_not() {
    let pi = configured().start();
    let id = start(&pi, "First.");
    let cases = [
        (401, "Ask the user to log in", "authentication"),
        (429, "rate limit", "rate-limit"),
        (503, "overloaded", "transport"),
    ];
    for (sent, (status, words, category)) in cases.into_iter().enumerate() {
        pi.provider.script(advising(move |_| Reply::error(status, SECRET)));
        let failed = check(&pi, json!({"message": "Lost.", "session": id, "diagnostics": true}), "provider-failed");
        assert_has(failed["error"]["message"].as_str().unwrap(), &[words]);
        let expected = json!({"phase": "completion", "category": category, "model": sage(), "selectionSource": "global", "httpStatus": status});
        assert_eq!(failed["error"]["diagnostics"], expected);
        assert_eq!(pi.provider.requests_to(SAGE).len(), sent + 2);
    }
    pi.provider.script(advising(numbered));
    go_on(&pi, &id, "Second.");
    assert_eq!(last_sent(&pi), ["First.", "Advice 0.", "Second."]);
    pi.eval(&format!("ctx.modelRegistry.streamSimple = () => {{ throw Object.assign(new Error('{SECRET}'), {{ code: 'ECONNRESET' }}) }}"));
    let failed = check(&pi, json!({"message": "a", "diagnostics": true}), "provider-failed");
    assert_eq!(
        (&failed["error"]["diagnostics"]["category"], &failed["usageComplete"]),
        (&json!("transport"), &json!(false))
    );
}

#[test]
fn a_rejected_reply_is_counted_and_not_kept() {
    let mut pi = configured().script(advising(|_| Reply::text("Yes.").usage(100, 10))).start();
    let id = start(&pi, "First.");
    for reply in [Reply::tool(SECRET, json!({})), Reply::thinking(SECRET).and_text(" ")] {
        pi.provider.script(advising(move |_| reply.clone().usage(100, 10)));
        assert_eq!(check(&pi, json!({"message": "a", "session": id}), "invalid-response")["usage"]["totalTokens"], 110);
    }
    pi.restart();
    let listed = sessions(&pi).remove(0);
    assert_eq!((&listed["turns"], &listed["totalUsage"]["totalTokens"]), (&json!(1), &json!(330)));
}

#[test]
fn the_window_must_hold_the_reply_before_it_is_paid_for_and_after() {
    let pi = configured()
        .model(Model::new(SAGE).window(8_000))
        .script(advising(|_| Reply::text("Yes.").usage(7_000, 2_000)))
        .start();
    let limit = check(&pi, json!({"message": "word ".repeat(3_000)}), "limit-exceeded")["error"]["limit"].clone();
    assert_eq!((&limit["resource"], &limit["maximum"]), (&json!("context-tokens"), &json!(8_000)));
    assert!(pi.provider.requests_to(SAGE).is_empty());
    assert_eq!(check(&pi, json!({"message": "a"}), "limit-exceeded")["error"]["limit"]["actual"], 9_000);
    assert!(sessions(&pi).is_empty());
}

#[test]
fn max_cost_stops_the_next_request() {
    let pi = configured().agent_file(FILE, json!({"model": sage(), "maxCost": 0.05}));
    let pi = pi.script(advising(|_| Reply::text("Yes.").usage(500, 1_000))).start();
    let failed = check(&pi, json!({"message": "a", "session": start(&pi, "First.")}), "limit-exceeded");
    assert_eq!(failed["error"]["limit"]["resource"], "cost");
    assert_eq!(pi.provider.requests_to(SAGE).len(), 1);
}

#[test]
fn a_timeout_returns_though_the_provider_ignores_the_abort() {
    let pi = configured().agent_file(FILE, json!({"model": sage(), "timeoutMs": 300})).start();
    pi.eval(
        "ctx.modelRegistry.streamSimple = () => ({ async *[Symbol.asyncIterator]() { await new Promise(() => {}) } })",
    );
    check(&pi, json!({"message": "a"}), "timeout");
    assert!(sessions(&pi).is_empty());
}

#[test]
fn escape_cancels_and_the_totals_stay_incomplete() {
    let pi = configured().start();
    let id = start(&pi, "First.");
    pi.provider.script(advising(|_| Reply::text("Half").then_hang()));
    let mark = pi.begin(&json!(["advisor", {"session": id, "message": "Lost."}]).to_string());
    let request = pi.provider.wait_for(|request| request.last().text == "Lost.");
    pi.abort();
    assert_has(&pi.settle(mark).tool_results()[0], &["\"code\":\"cancelled\"", "\"usageComplete\":false"]);
    assert!(request.was_abandoned());
    pi.provider.script(advising(numbered));
    let advice = go_on(&pi, &id, "Second.");
    assert_eq!((&advice["turns"], &advice["totalUsageComplete"]), (&json!(2), &json!(false)));
}

#[test]
fn a_change_of_branch_cancels_and_stores_nothing() {
    let pi = configured().start();
    let id = start(&pi, "First.");
    let earlier = pi.branch().pop().unwrap()["id"].clone();
    pi.prompt("Hello.");
    pi.provider.script(advising(|_| Reply::hang()));
    let mark = pi.begin(&format!("/advisor ask {id} Lost."));
    pi.provider.wait_for(|request| request.last().text == "Lost.");
    pi.navigate(earlier.as_str().unwrap());
    pi.response(mark).unwrap();
    assert_has(&pi.since(mark).text(), &["cancelled"]);
    assert_eq!(sessions(&pi)[0]["totalUsageComplete"], true);
}
