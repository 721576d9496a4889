//! Pi's own catalog and adapters, on every protocol.

use testkit::{Model, Protocol, Reply, SUMMARY, json};

use crate::scene::*;

#[test]
fn a_long_run_goes_through_notes_and_recall_on_every_protocol() {
    for protocol in Protocol::ALL {
        let settings = json!({"method": "verified", "model": named(protocol.small()), "compactAt": 30_000});
        let setup = with_files(configured(settings), 12, 5_000).on(protocol).conversation(protocol.large());
        let pi = setup.script(reader(12, |request| Reply::usual(request).after_thinking(15_000))).start();
        assert_eq!(pi.prompt("Never touch prod.").answer().unwrap(), "Done.", "{protocol:?}");
        let compactions = pi.compactions();
        assert!(
            !compactions.is_empty() && compactions.iter().all(|it| it["details"]["method"] == "verified"),
            "{protocol:?}"
        );
        assert_has(&recall(&pi, json!({"query": "never touch prod"})), &["Never touch prod."]);
        pi.provider.assert_none_refused();
    }
}

#[test]
fn pis_own_summary_is_written_on_every_protocol_and_print_mode_exits() {
    for protocol in Protocol::ALL {
        let model = protocol.small();
        let mut selection = named(model);
        // Under `standard`, no level is sent unless one is set, and this provider refuses that.
        if protocol == Protocol::Completions {
            selection["reasoning"] = "high".into();
        }
        let setup =
            configured(json!({"model": selection, "compactAt": 30_000})).on(protocol).conversation(protocol.large());
        let run = setup.session(&whole_turns(8)).print(&["Go on."]);
        let compaction = run.entries.iter().find(|entry| entry["type"] == "compaction").expect(&run.stderr);
        assert_has(summary(compaction), &[SUMMARY]);
        assert!(run.success && compaction["details"]["model"] == model);
    }
}

#[test]
fn a_model_that_cannot_stop_thinking_gets_its_lowest_level() {
    for protocol in Protocol::ALL {
        let setup = configured(json!({"method": "verified", "model": named(protocol.large())})).on(protocol);
        let pi = setup.conversation(protocol.small()).session(&split_turn()).start();
        assert_eq!(pi.compact().unwrap()["details"]["method"], "verified", "{protocol:?}");
        let name = json!(protocol.large());
        let lowest =
            pi.eval(&format!("return ai.getSupportedThinkingLevels(ctx.modelRegistry.find(...{name}.split('/')))[0]"));
        assert_has(&say(&pi, "show"), &[&format!("reasoning {}", lowest.as_str().unwrap())]);
        assert!(pi.provider.last().reasoning.as_deref().is_some_and(|level| level != "none"), "{protocol:?}");
    }
}

#[test]
fn each_status_gives_its_own_remedy() {
    let cases = [
        (Protocol::Anthropic, 529, "Wait"),
        (Protocol::Google, 429, "Wait"),
        (Protocol::Google, 503, "Wait"),
        (Protocol::Codex, 401, "/login"),
        (Protocol::Codex, 429, "Wait"),
    ];
    for (protocol, status, remedy) in cases {
        let setup = configured(json!({"method": "verified", "model": named(protocol.small())})).on(protocol);
        let pi = setup.session(&split_turn()).script(move |_| Reply::error(status, "SENTINEL")).start();
        let report = compact(&pi).1;
        assert_has(&report, &[remedy]);
        assert_lacks(&report, &["SENTINEL"]);
    }
}

#[test]
fn a_virtual_model_without_a_window_can_be_inherited() {
    let router = r#"export default (pi) => pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
        route: (_, ctx) => ({ model: ctx.modelRegistry.find("mock", "chat"), thinkingLevel: "off" }) })"#;
    for method in ["standard", "verified"] {
        let setup =
            configured(json!({"method": method, "model": "inherit"})).extension(router).model(Model::new(CHEAP));
        let pi = setup.session(&split_turn()).start();
        pi.set_model("router/auto");
        assert_eq!(pi.compact().unwrap()["details"]["method"], method);
    }
}
