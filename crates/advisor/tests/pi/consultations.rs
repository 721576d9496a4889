//! What a consultation holds, and how long it lasts.

use testkit::{Draft, Gate, Reply, assert_has, assert_lacks, json};

use crate::scene::*;

#[test]
fn nothing_of_the_parent_the_workspace_or_other_consultations_reaches_the_advisor() {
    let mut session = Draft::default();
    session.user("PARENT request").read("PARENT.rs", "PARENT code").assistant("PARENT answer");
    let pi = configured().session(&session).project_file("AGENTS.md", "PARENT rules").start();
    start(&pi, "OTHER consultation");
    let id = start(&pi, "Mine.");
    go_on(&pi, &id, "More.");
    assert_has(&pi.provider.last().text(), &["PARENT request", "PARENT rules"]);
    let request = pi.provider.requests_to(SAGE).pop().unwrap();
    assert_lacks(
        &request.json.to_string(),
        &["PARENT", "OTHER", pi.home.project.to_str().unwrap(), "tools\"", "tool_choice"],
    );
    assert_eq!(last_sent(&pi), ["Mine.", "Advice 1.", "More."]);
}

#[test]
fn the_request_has_the_pinned_options_and_later_settings_do_not_reach_it() {
    let mut model = sage();
    model["reasoning"] = "high".into();
    let pi = configured().agent_file(FILE, json!({"model": model, "timeoutMs": 60_000})).start();
    let id =
        pi.call_tool("advisor", json!({"message": "Break it.", "preset": "adversarial-review"}))["session"].clone();
    pi.home.write_agent(FILE, "{");
    pi.eval("const registry = ctx.modelRegistry, send = registry.streamSimple.bind(registry); registry.streamSimple = (m, c, o) => send(m, c, globalThis.options = o)");
    assert_eq!(go_on(&pi, id.as_str().unwrap(), "Again.")["model"], model);
    let options = pi.eval("const { signal, onPayload, onResponse, timeoutMs, ...rest } = options; return timeoutMs > 50000 && timeoutMs <= 61000 && signal && rest");
    let expected = json!({"cacheRetention": "short", "sessionId": id, "reasoning": "high", "maxRetries": 0, "transport": "auto", "disableContinuation": true});
    assert_eq!(options, expected);
    assert!(pi.provider.requests_to(SAGE).iter().all(|request| request.system.contains("Try to break")));
}

#[test]
fn consultations_follow_the_branch_through_navigation_fork_reload_and_compaction() {
    let pi = configured().settings(json!({"compaction": {"keepRecentTokens": 1}})).start();
    let id = start(&pi, "First.");
    let after_first = pi.branch().pop().unwrap()["id"].clone();
    go_on(&pi, &id, "Abandoned.");
    start(&pi, "Also abandoned.");
    pi.navigate(after_first.as_str().unwrap());
    assert_eq!(go_on(&pi, &id, "Second.")["turns"], 2);
    pi.call_tool("advisor_close", json!({"session": id}));
    pi.fork(pi.branch().iter().rfind(|entry| entry["message"]["role"] == "user").unwrap()["id"].as_str().unwrap());
    pi.compact().unwrap();
    pi.reload();
    go_on(&pi, &id, "Third.");
    assert_eq!(last_sent(&pi), ["First.", "Advice 0.", "Second.", "Advice 3.", "Third."]);
    assert_eq!(sessions(&pi).len(), 1);
}

#[test]
fn a_consultation_is_listed_until_it_is_closed() {
    let mut pi = configured().start();
    let message = format!("  Why\n is   {}", "é".repeat(100));
    let id = start(&pi, &message);
    let listed = sessions(&pi).remove(0);
    assert_eq!(listed["label"], format!("Why is {}", "é".repeat(73)));
    let stored = json!([{"role": "user", "text": message}, {"role": "assistant", "text": "Advice 0."}]);
    assert_eq!(listed["historyBytes"], stored.to_string().len());
    assert_eq!(listed["contextUsage"]["tokens"], listed["totalUsage"]["totalTokens"]);
    assert_eq!(pi.call_tool("advisor_close", json!({"session": id})), json!({"ok": true, "session": id}));
    pi.restart();
    assert!(sessions(&pi).is_empty());
}

#[test]
fn the_reply_streams_and_its_thinking_goes_nowhere() {
    let pi = configured().script(advising(|_| Reply::thinking("PRIVATE").and_text(" One,").and_text(" two. "))).start();
    let mark = pi.mark();
    let id = start(&pi, "Count.");
    let updates: Vec<_> =
        pi.since(mark).of("tool_execution_update").iter().map(|it| it["partialResult"]["details"].clone()).collect();
    let waiting = |text| json!({"phase": "waiting", "text": text});
    assert_eq!(
        updates,
        [json!({"phase": "preparing"}), json!({"phase": "waiting"}), waiting(" One,"), waiting(" One, two. ")]
    );
    assert_eq!(go_on(&pi, &id, "Again.")["response"], " One, two. ");
    assert_lacks(&format!("{}{:?}", json!(pi.entries()), pi.provider.requests_to(SAGE)[1].json), &["PRIVATE"]);
}

#[test]
fn a_reply_that_is_cut_off_is_returned_marked_and_kept() {
    let pi = configured().script(advising(|_| Reply::text("Half a").finish("length"))).start();
    let id = start(&pi, "Explain.");
    assert_eq!(go_on(&pi, &id, "Go on.")["truncated"], true);
    assert_eq!(last_sent(&pi), ["Explain.", "Half a", "Go on."]);
}

#[test]
fn opaque_state_is_sent_back_but_never_stored() {
    let pi = configured().start();
    let block = json!({"type": "thinking", "thinking": "PRIVATE", "thinkingSignature": "OPAQUE", "redacted": true});
    let reply = json!({"stopReason": "stop", "api": "anthropic-messages", "provider": "wise", "model": "sage", "content": [block, {"type": "text", "text": "Yes."}]});
    pi.eval(&format!("ctx.modelRegistry.streamSimple = (_, sent) => (globalThis.sent = sent, {{ async *[Symbol.asyncIterator]() {{}}, result: async () => ({reply}) }})"));
    go_on(&pi, &start(&pi, "First."), "Second.");
    assert_eq!(
        pi.eval("return sent.messages[1].content[0]"),
        json!({"type": "thinking", "thinking": "", "thinkingSignature": "OPAQUE", "redacted": true})
    );
    assert_lacks(&json!(pi.entries()).to_string(), &["OPAQUE", "PRIVATE"]);
}

#[test]
fn two_consultations_run_at_once_and_each_is_busy_meanwhile() {
    let pi = configured().start();
    let [first, second] = ["One.", "Two."].map(|message| start(&pi, message));
    let gate = Gate::new();
    let held = gate.clone();
    let ask = |id: &str| json!({"session": id, "message": "More."});
    let batch = Reply::tool("advisor", ask(&first)).and_tool("advisor", ask(&second)).and_tool("advisor", ask(&first));
    let batch = batch.and_tool("advisor_close", json!({"session": first})).and_tool("advisor_sessions", json!({}));
    pi.provider.script(move |request| {
        if request.model == SAGE {
            Reply::text("Yes.").held(&held)
        } else {
            Reply::steps(request, 1, |_| batch.clone())
        }
    });
    let mark = pi.begin("Go.");
    pi.provider.wait_for(|request| request.model == SAGE && request.index == 3);
    let listing = pi.wait_for(mark, |event| event.is("tool_execution_end") && event["toolName"] == "advisor_sessions");
    let listed = &listing["result"]["details"]["sessions"][0];
    assert_eq!((&listed["busy"], &listed["totalUsageComplete"]), (&json!(true), &json!(false)));
    gate.open();
    let results = pi.settle(mark).tool_results();
    assert_eq!(results.iter().filter(|result| result.contains("\"code\":\"busy\"")).count(), 2);
    assert_eq!(results.iter().filter(|result| result.contains("\"advisory\":true")).count(), 2);
}

#[test]
fn entries_of_the_first_format_open_and_later_ones_are_passed_over() {
    let mut session = Draft::default();
    session.user("Hello.").assistant("Hello.");
    for line in include_str!("../stored/entries-1.jsonl").lines() {
        session.custom("ferropi.advisor", line.parse().unwrap());
    }
    session.custom("ferropi.advisor", json!({"version": 2, "session": "adv_1", "kind": "close"}));
    let pi = installed().session(&session).start();
    let advice = go_on(&pi, "adv_1", "Third.");
    assert_eq!(last_sent(&pi), ["First.", "One.", "Second.", "Tw", "Third."]);
    assert_eq!((&advice["preset"], &advice["totalUsageComplete"]), (&json!("socratic-reasoning"), &json!(false)));
    assert_eq!(sessions(&pi).len(), 1);
}
