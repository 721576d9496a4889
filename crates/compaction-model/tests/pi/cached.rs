//! Notes that the conversation model writes from its own cached prompt.

use std::sync::Arc;
use std::time::Duration;

use testkit::{Draft, Gate, Model, Pi, Protocol, Reply, Request, Setup, json};

use crate::scene::*;

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

fn inheriting(session: &Draft) -> Setup {
    let script = |request: &Request| if is_from_cache(request) { Reply::notes(request) } else { Reply::usual(request) };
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
    let redact = r#"export default (pi) => pi.on("before_provider_request", ({ payload }) =>
        JSON.parse(JSON.stringify(payload).replaceAll("WALRUS", "[redacted]")))"#;
    let mut session = Draft::default();
    session.message(json!({"role": "user", "content": [{"type": "image", "mimeType": "image/png", "data": PNG}]}));
    work(session.assistant("Seen.").user("The code word is WALRUS."), 12).assistant("Done.");
    let pi = inheriting(&session).extension(redact).settings(json!({"images": {"blockImages": true}})).start();
    pi.eval("runner.extensions.reverse()");
    let [_, notes] = prompt_and_compact(&pi);
    assert_has(&notes.text(), &["[redacted]", "Stop the task here."]);
    assert_lacks(&notes.json.to_string(), &["WALRUS", PNG]);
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

#[test]
fn where_nobody_states_a_lifetime_the_prompt_is_sent_again_only_within_five_minutes() {
    for (minutes, is_sent_again) in [(4, true), (6, false)] {
        let pi = inheriting(&split_turn()).start();
        pi.prompt("Go on.");
        let_minutes_pass(&pi, minutes);
        pi.compact().unwrap();
        assert_eq!(is_from_cache(&pi.provider.last()), is_sent_again);
    }
}

#[test]
fn after_two_misses_in_a_row_the_packed_view_is_used() {
    let model = || Model::new(CHAT).prices(5.0, 25.0).cache_prices(0.5, 6.25);
    for model in [model().forgets_reasoning(), model().cache_lasts(Duration::ZERO)] {
        let pi = with_files(recommended(), 200, 1_000).model(model).script(reader(200, notes)).start();
        pi.prompt("Read them all.");
        let from_cache = pi.provider.requests().iter().filter(|request| is_from_cache(request)).count();
        assert!(from_cache == 2 && !summarisers(&pi).is_empty(), "{from_cache} of {}", pi.compactions().len());
    }
}

#[test]
fn copilot_is_told_who_started_the_request_and_of_its_images_as_for_the_conversation() {
    const COPILOT: &str = "github-copilot/claude-opus-5.5";
    let mut session = Draft::default();
    session.message(json!({"role": "user", "content": [{"type": "image", "mimeType": "image/png", "data": PNG}]}));
    let setup = with_files(recommended(), 70, 1_000).model(Model::built_in(COPILOT)).conversation(COPILOT);
    let pi = setup.session(session.assistant("Seen.")).script(reader(70, notes)).start();
    pi.prompt("Read them all.");
    let requests = pi.provider.requests();
    assert_eq!(requests.iter().filter(|request| request.headers["x-initiator"] == "user").count(), 1);
    let first_notes = requests.iter().find(|request| is_from_cache(request)).unwrap();
    assert_eq!(first_notes.headers["copilot-vision-request"], "true");
}

#[test]
fn a_request_that_only_warmed_the_cache_is_not_the_one_that_is_extended() {
    let model = Model::new(CHAT).prices(50.0, 25.0).cache_prices(0.5, 60.0).cache_seconds(12.0);
    let pi = inheriting(&split_turn()).model(model).start();
    pi.prompt("Go on.");
    let gate = Gate::new();
    let held = gate.clone();
    pi.provider.script(move |request| match request.max_tokens {
        Some(1) => Reply::text("."),
        _ => notes(request).held(&held),
    });
    let mark = pi.begin("Think long.");
    pi.provider.wait_for(|request| request.max_tokens == Some(1) && request.last().text == "Think long.");
    gate.open();
    pi.settle(mark);
    pi.compact().unwrap();
    assert!(pi.provider.wait_for(is_from_cache).max_tokens > Some(1_000));
}

#[test]
fn our_message_goes_before_a_system_message_that_ends_the_request() {
    let protocol = Protocol::Anthropic;
    let pi = inheriting(&split_turn()).on(protocol).conversation(protocol.large()).start();
    pi.prompt("Hello.");
    pi.eval("pi.setActiveTools([...pi.getActiveTools(), 'grep'])");
    let [live, notes] = prompt_and_compact(&pi);
    assert_eq!(live.json["messages"].as_array().unwrap().last().unwrap()["role"], "system");
    assert!(is_from_cache(&notes));
    pi.provider.assert_none_refused();
}

#[test]
fn a_model_that_refuses_not_to_think_is_asked_again_at_a_low_level() {
    let script = |request: &Request| match request.reasoning.as_deref() {
        Some("none") => Reply::error(400, "Unsupported value: 'none'."),
        _ => Reply::usual(request),
    };
    let setup = inheriting(&split_turn()).model(Model::new(CHAT).reasoning()).on(Protocol::Responses);
    let pi = setup.args(&["--thinking", "high"]).script(script).start();
    assert_eq!(pi.compact().unwrap()["details"]["method"], "verified");
    assert_eq!(pi.provider.last().reasoning.as_deref(), Some("low"));
}
