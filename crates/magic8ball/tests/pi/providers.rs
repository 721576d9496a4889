//! Magic8ball behind Pi's own adapters and catalog.

use testkit::{Protocol, Reply, assert_has, json};

use crate::scene::*;

#[test]
fn a_builder_that_thinks_long_reads_and_briefs_on_every_protocol() {
    for protocol in Protocol::ALL {
        let (provider, model) = protocol.large().split_once('/').unwrap();
        let settings = with(settings(), "builder", json!({"provider": provider, "model": model}));
        let replies = [read("src/auth.rs"), brief("e1"), Reply::text("Done.")].map(|reply| reply.after_thinking(2_500));
        let setup = installed().on(protocol).conversation(protocol.small()).agent_file(FILE, settings);
        let pi = setup
            .script(move |request| match request.model.as_str() {
                JUDGE => steady(request),
                builder if builder == protocol.large() => replies[request.index].clone(),
                _ => Reply::as_prompted(request),
            })
            .start();
        // A model that fills in every argument gives a blank label.
        let question = with(question(), "context", json!({"supplied": [{"content": "A fact.", "label": ""}]}));
        let decided = pi.call_tool("magic8ball", with(question, "abstain", json!(true)));
        pi.provider.assert_none_refused();
        assert_eq!(decided["answer"], "sqlite", "{protocol:?}: {decided}");
        let requests = pi.provider.requests_to(protocol.large());
        assert_has(&requests[1].last().text, &["const USERS"]);
        assert_eq!(requests[2].cache_read, requests[1].tokens, "{protocol:?}");
        for request in requests {
            assert_eq!((request.protocol, request.reasoning.as_deref()), (protocol, Some("low")));
            assert!(request.json.get("thread").is_none());
        }
    }
}

#[test]
fn a_classifiers_passing_fault_is_tried_again_and_its_refusal_named() {
    let pi = configured().settings(json!({"retry": {"enabled": true, "baseDelayMs": 10}})).start();
    let flaky = |request: &testkit::Request| if request.index == 0 { Reply::error(503, "") } else { steady(request) };
    pi.provider.script(playing(vec![brief("conversation")], flaky));
    assert_eq!(ask(&pi)["answer"], "sqlite");
    pi.provider.script(playing(vec![brief("conversation")], |_| Reply::error(401, "")));
    assert_has(ask(&pi)["error"]["message"].as_str().unwrap(), &["(HTTP 401)", "Ask the user to log in"]);
}
