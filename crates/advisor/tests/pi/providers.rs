//! The advisor behind Pi's own adapters and catalog.

use std::time::{Duration, Instant};

use testkit::{Model, Pi, Protocol, Reply, Request, Setup, assert_has, assert_lacks, json, needs};

use crate::scene::*;

/// The protocol's large model advises, and its small one is the agent.
fn on(protocol: Protocol) -> Setup {
    let (provider, model) = protocol.large().split_once('/').unwrap();
    let settings = json!({"model": {"provider": provider, "model": model}});
    installed().on(protocol).conversation(protocol.small()).agent_file(FILE, settings).script(answering(numbered))
}

fn answering(mut advisor: impl FnMut(&Request) -> Reply + Send) -> impl FnMut(&Request) -> Reply + Send {
    move |request| if request.tools.is_empty() { advisor(request) } else { Reply::as_prompted(request) }
}

#[test]
fn a_consultation_is_cached_thinks_least_and_leaves_nothing_behind_on_every_protocol() {
    for protocol in Protocol::ALL {
        let mut pi = on(protocol).script(answering(|request| numbered(request).after_thinking(15_000))).start();
        let id = start(&pi, "First.");
        let advice = go_on(&pi, &id, "Second.");
        pi.restart();
        assert_eq!(go_on(&pi, &id, "Third.")["response"], "Advice 2.", "{protocol:?}");
        assert_eq!(sessions(&pi).len(), 1);
        pi.provider.assert_none_refused();
        let requests = pi.provider.requests_to(protocol.large());
        assert_eq!(advice["usage"]["cacheRead"], requests[0].tokens, "{protocol:?}");
        for request in requests {
            assert_eq!((request.protocol, request.reasoning.as_deref()), (protocol, Some("low")));
            assert!(request.json.get("thread").is_none() && request.json["store"] != true, "{protocol:?}");
        }
    }
}

#[needs(tmux)]
#[test]
fn with_only_claude_or_codex_enter_picks_the_strongest_and_typed_commands_run_at_the_first_enter() {
    for (protocol, strongest) in [(Protocol::Anthropic, "claude-fable-5-2"), (Protocol::CodexSocket, "gpt-6.3-astra")] {
        let terminal = Pi::with(&["advisor"]).only_login(protocol).script(answering(numbered)).terminal(80, 60);
        terminal.submit("/advisor").see("Who advises?");
        terminal.press("Enter").wait_for("Saved");
        terminal.submit(&json!(["advisor", {"message": "Why?"}]).to_string());
        assert_has(&terminal.wait_for("Done."), &["Advice 0."]);
        assert!(terminal.provider.requests()[1].model.ends_with(strongest));
        terminal.provider.assert_none_refused();
        terminal.wait_until(|screen| !screen.contains("Working"));
        for (start, listed, end, told) in [
            ("li", "the open consultations", "st", "1 turn"),
            ("show --g", "the global file", "lobal", "Global file:"),
            ("reas", "the allowed levels", "oning", "Allowed:"),
        ] {
            terminal.type_text(&format!("/advisor {start}")).wait_for(listed);
            terminal.type_text(end).wait_until(|screen| !screen.contains(listed));
            terminal.press("Enter").see(told);
        }
    }
}

#[test]
fn a_retried_reply_is_paid_for_twice_but_takes_its_room_once() {
    let setup = configured().on(Protocol::Anthropic).model(Model::new(SAGE).window(200_000));
    let setup = setup.settings(json!({"retry": {"enabled": true, "baseDelayMs": 10}}));
    let mut pi = setup
        .script(advising(|request| match request.index {
            0 => Reply::text("Hal").usage(110_000, 1).then_disconnect(),
            _ => numbered(request).usage(110_000, 10),
        }))
        .start();
    let advice = pi.call_tool("advisor", json!({"message": "One"}));
    assert_eq!([&advice["usage"]["input"], &advice["contextUsage"]["tokens"]], [220_000, 110_010], "{advice}");
    pi.restart();
    assert_eq!(go_on(&pi, advice["session"].as_str().unwrap(), "Two")["response"], "Advice 2.");
    assert!(pi.provider.requests_to(SAGE)[2].max_tokens > Some(1_000));
}

#[test]
fn a_model_that_fills_in_every_argument_starts_and_continues() {
    let pi = on(Protocol::Codex).start();
    let ask = |session: &str, preset: &str| {
        pi.call_tool("advisor", json!({"message": "a", "session": session, "preset": preset, "diagnostics": false}))
    };
    let first = ask("", "adversarial-review");
    let second = ask(first["session"].as_str().unwrap(), "default");
    assert_eq!((&second["turns"], &second["preset"]), (&json!(2), &json!("adversarial-review")));
}

#[test]
fn print_mode_exits_at_once_after_a_consultation_over_a_websocket() {
    let start = Instant::now();
    let run = on(Protocol::CodexSocket).print(&["/advisor ask Why?"]);
    assert_has(&run.stdout, &["Advice 0."]);
    assert_eq!(run.provider.last().protocol, Protocol::CodexSocket);
    // An open socket would hold Pi for five minutes.
    assert!(run.success && start.elapsed() < Duration::from_secs(100));
}

#[test]
fn each_providers_refusal_says_whether_to_wait_or_to_log_in() {
    for protocol in Protocol::ALL {
        let pi = on(protocol).start();
        for (status, text, remedy) in [
            (401, "SENTINEL", "Log in again"),
            (429, "Rate limit reached. SENTINEL", "Wait"),
            (503, "Service unavailable. SENTINEL", "Wait"),
            (529, "Overloaded. SENTINEL", "Wait"),
        ] {
            pi.provider.script(move |_| Reply::error(status, text));
            let told = pi.command("/advisor ask Why?").text();
            println!("{protocol:?} {status}: {told}");
            assert_has(&told, &["provider-failed", remedy]);
            assert_lacks(&told, &["SENTINEL", "the user"]);
        }
    }
}

#[test]
fn a_passing_fault_is_tried_again_only_after_a_short_delay() {
    let retrying = || configured().settings(json!({"retry": {"enabled": true, "baseDelayMs": 10}}));
    let run = retrying()
        .script(|request| match request.index {
            0 => Reply::error(429, "").retry_after(1),
            1 => Reply::text("Hal").then_disconnect(),
            _ => numbered(request),
        })
        .print(&["/advisor ask Why?"]);
    assert_has(&run.stdout, &["\nAdvice 2."]);
    let requests = run.provider.requests();
    assert!(requests[1].at - requests[0].at >= Duration::from_secs(1));

    let pi = retrying().start();
    for (reply, attempts) in
        [(Reply::error(429, "").retry_after(30), 1), (Reply::error(401, ""), 1), (Reply::error(500, ""), 4)]
    {
        let before = pi.provider.requests().len();
        pi.provider.script(move |_| reply.clone());
        assert_has(&pi.command("/advisor ask Why?").text(), &["provider-failed"]);
        assert_eq!(pi.provider.requests().len() - before, attempts);
    }
}

#[test]
fn keep_alives_do_not_outlast_the_timeout() {
    for protocol in Protocol::ALL {
        let pi = on(protocol).script(|_| Reply::default().then_keep_alive()).start();
        pi.command("/advisor timeout 3s");
        assert_has(&pi.command("/advisor ask Why?").text(), &["timeout: ", "Allow more with /advisor timeout"]);
        assert!(pi.provider.last().was_abandoned(), "{protocol:?}");
    }
}
