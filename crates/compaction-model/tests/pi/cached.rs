//! Notes that the conversation model writes from its own cached prompt.

use std::sync::Arc;

use testkit::{Draft, Model, Pi, Protocol, Reply, Request, SUMMARY, Setup, json};

use crate::scene::*;

fn inheriting(session: &Draft) -> Setup {
    let script = |request: &Request| if is_from_cache(request) { Reply::text(SUMMARY) } else { Reply::usual(request) };
    priced(configured(json!({"method": "verified"}))).session(session).script(script)
}

/// The conversation's request, and the one for notes.
fn prompt_and_compact(pi: &Pi) -> [Arc<Request>; 2] {
    pi.prompt("Go on.");
    let live = pi.provider.last();
    assert_has(summary(&pi.compact().unwrap()), &["A scripted summary"]);
    [live, pi.provider.last()]
}

#[test]
fn the_cache_pays_for_the_whole_prompt_on_every_protocol_and_the_conversation_goes_on() {
    for protocol in Protocol::ALL {
        let pi =
            inheriting(&split_turn()).on(protocol).conversation(protocol.large()).args(&["--thinking", "high"]).start();
        let [live, notes] = prompt_and_compact(&pi);
        assert!(is_from_cache(&notes), "{protocol:?}");
        assert_eq!((notes.cache_read, &notes.tools, &notes.reasoning), (live.tokens, &live.tools, &live.reasoning));
        assert_eq!(pi.prompt("And on.").answer().unwrap(), "Done.");
        pi.provider.assert_none_refused();
    }
}

#[test]
fn nothing_that_was_blocked_or_redacted_goes_out_even_by_an_extension_that_loads_after_ours() {
    let png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    let redact = r#"export default (pi) => pi.on("before_provider_request", ({ payload }) =>
        JSON.parse(JSON.stringify(payload).replaceAll("WALRUS", "[redacted]")))"#;
    let mut session = Draft::default();
    session.message(json!({"role": "user", "content": [{"type": "image", "mimeType": "image/png", "data": png}]}));
    work(session.assistant("Seen.").user("The code word is WALRUS."), 12).assistant("Done.");
    let pi = inheriting(&session).extension(redact).settings(json!({"images": {"blockImages": true}})).start();
    pi.eval("runner.extensions.reverse()");
    let [_, notes] = prompt_and_compact(&pi);
    assert_has(&notes.text(), &["[redacted]", "Stop the task here."]);
    assert_lacks(&notes.json.to_string(), &["WALRUS", png]);
}

#[test]
fn the_packed_view_is_used_if_the_model_calls_a_tool_or_goes_on_with_its_task() {
    for answer in
        [Reply::tool("read", json!({"path": "a"})), Reply::text("Now I will fix the parser."), Reply::error(400, "")]
    {
        let script =
            move |request: &Request| if is_from_cache(request) { answer.clone() } else { Reply::usual(request) };
        let pi = inheriting(&split_turn()).script(script).start();
        let [_, notes] = prompt_and_compact(&pi);
        assert!(notes.is_summary() && pi.provider.requests().len() == 3);
    }
}

#[test]
fn a_prompt_that_is_cold_or_holds_what_has_been_hidden_since_is_not_sent_again() {
    let hide = format!("ctx.sessionManager.appendContextEdit('{}', {{ content: 'Hidden.' }})", Draft::id(0));
    for (seconds, code) in [(0.001, ""), (300.0, hide.as_str())] {
        let pi = inheriting(&split_turn()).model(Model::new(CHAT).cache_seconds(seconds)).start();
        pi.prompt("Go on.");
        pi.eval(code);
        pi.compact().unwrap();
        assert!(pi.provider.requests().iter().all(|request| !is_from_cache(request)));
    }
}

#[test]
fn another_summariser_never_gets_the_conversations_prompt() {
    let [_, notes] = prompt_and_compact(&verified().session(&split_turn()).start());
    assert!(notes.model == CHEAP && notes.is_summary());
}
