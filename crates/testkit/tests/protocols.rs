//! The scripted provider behind Pi's own adapters and catalog.

use testkit::{Model, Pi, Protocol, Reply, Request, SUMMARY, assert_has, generate, json};

fn two_steps(request: &Request) -> Reply {
    Reply::steps(request, 2, |step| Reply::text("Next.").and_tool("bash", json!({"command": format!("echo {step}")})))
}

#[test]
fn a_run_with_tools_is_cached_and_compacts_on_every_protocol() {
    for protocol in Protocol::ALL {
        let setup = Pi::stock().on(protocol).conversation(protocol.large()).session(&generate::session(1, 150_000));
        let pi = setup.script(two_steps).start();
        let run = pi.prompt("Go");
        pi.provider.assert_none_refused();
        assert_eq!((run.answer(), run.tool_results()), (Ok("Done.".into()), vec!["0\n".into(), "1\n".into()]));
        let requests = pi.provider.requests_to(protocol.large());
        assert!(requests.iter().all(|request| request.protocol == protocol), "{protocol:?}");
        assert_eq!((requests[0].cache_read, requests[2].cache_read), (0, requests[1].tokens), "{protocol:?}");
        assert_eq!(pi.messages().last().unwrap()["usage"]["cacheRead"], requests[1].tokens, "{protocol:?}");

        pi.provider.expire_cache();
        pi.prompt("Again");
        assert_eq!(pi.provider.requests()[3].cache_read, 0);
        assert_has(pi.compact().unwrap()["summary"].as_str().unwrap(), &[SUMMARY]);

        pi.set_model("mock/chat");
        assert_eq!(pi.prompt("And now").tool_results().len(), 2);
        assert_eq!(pi.provider.last().protocol, protocol);
        pi.provider.assert_none_refused();
    }
}

#[test]
fn what_the_services_refuse_is_refused_and_thinking_uses_up_a_cap() {
    let user = json!({"role": "user", "content": "Hi", "timestamp": 0});
    let bare = json!({"name": "bare", "description": "", "parameters": {"type": "object"}});
    let forged = json!({
        "role": "assistant", "api": "anthropic-messages", "provider": "anthropic", "model": "claude-opus-5-6",
        "content": [{"type": "thinking", "thinking": "Hm", "thinkingSignature": "forged"}, {"type": "text", "text": "A"}],
        "stopReason": "stop", "usage": {"totalTokens": 1}, "timestamp": 0,
    });
    let cases = [
        (Protocol::Responses, json!({"messages": [user], "tools": [bare]}), "missing properties"),
        (Protocol::Completions, json!({"messages": [user]}), "turning thinking off"),
        (Protocol::Anthropic, json!({"messages": [user, forged, user]}), "Invalid `signature`"),
        (Protocol::Google, json!({"messages": [user]}), "length"),
    ];
    let setup = cases.iter().fold(Pi::stock(), |setup, case| setup.model(Model::built_in(case.0.large())));
    let pi = setup.script(|_| Reply::text("Too late.").after_thinking(2_500)).start();
    for (protocol, context, expected) in cases {
        let reply = pi.eval(&format!(
            "const model = ctx.modelRegistry.find(...{}.split('/'));
             const reply = await ctx.modelRegistry.streamSimple(model, {context}, {{ maxTokens: 2000 }}).result();
             return reply.errorMessage ?? reply.stopReason",
            json!(protocol.large())
        ));
        assert_has(reply.as_str().unwrap(), &[expected]);
    }
}

#[test]
fn a_mock_model_with_cache_prices_is_billed_for_writes_and_then_reads() {
    let pi = Pi::stock().model(Model::new("mock/chat").prices(5.0, 25.0).cache_prices(0.5, 6.25)).start();
    let usage = |prompt| pi.prompt(prompt).of("message_end").pop().unwrap()["message"]["usage"].clone();
    let (first, second) = (usage("One"), usage("Two"));
    assert_eq!(first["cacheWrite"], pi.provider.requests()[0].tokens);
    assert_eq!(second["cacheRead"], first["cacheWrite"]);
}
