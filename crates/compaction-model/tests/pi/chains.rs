//! Chains, rules, tiers and the choices that hold for one session.

use testkit::{Answer, Model, Reply, Setup, json};

use crate::scene::*;

fn chain(models: [&str; 3]) -> Setup {
    let setup = configured(json!({"model": named(models[0]), "fallbacks": [named(models[1]), named(models[2])]}));
    setup.model(Model::new("other/large")).model(Model::new("other/tiny").window(8_000)).session(&split_turn())
}

#[test]
fn entries_that_cannot_serve_are_passed_over_unasked() {
    let pi = chain(["mock/gone", "other/tiny", "other/large"]).start();
    assert_eq!(pi.compact().unwrap()["details"]["chainEntry"], 3);
    assert_eq!(summarisers(&pi), ["other/large"; 2]);
    pi.wait_for_stderr("fell back to entry 2 after entry 1: model-unavailable");
    pi.wait_for_stderr("fell back to entry 3 after entry 2: context-window");
}

#[test]
fn a_split_turn_that_fails_half_way_reruns_whole_and_all_of_it_is_counted() {
    let pi = chain([CHEAP, "other/large", CHAT]).script(|request| match (request.model.as_str(), request.index) {
        (CHEAP, 1) => Reply::text("Cut").finish("length").usage(10, 1),
        (model, _) => Reply::text(format!("By {model}.")).usage(10, 1),
    });
    let pi = pi.start();
    let compaction = pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP, CHEAP, "other/large", "other/large"]);
    assert_lacks(summary(&compaction), &[CHEAP]);
    assert_eq!(compaction["usage"]["totalTokens"], 44);
    assert!(pi.entries().iter().all(|entry| entry["type"] != "usage"));
}

#[test]
fn when_every_entry_fails_each_reason_is_given() {
    let pi = chain(["mock/gone", "other/tiny", CHEAP]).script(|_| Reply::error(429, "")).start();
    let (result, report) = compact(&pi);
    assert_eq!(result.unwrap_err(), CANCELLED);
    assert_has(&report, &["entry 1: [model-unavailable]", "entry 2: [context-window]", "entry 3: [provider-error]"]);
    assert_eq!(summarisers(&pi), [CHEAP]);
}

#[test]
fn escape_does_not_advance_the_chain() {
    let pi = chain([CHEAP, "other/large", CHAT]).script(|_| Reply::hang()).start();
    let mark = pi.send(json!({"type": "compact"}));
    pi.provider.wait_for(|_| true);
    pi.abort();
    pi.response(mark).unwrap_err();
    assert_eq!(summarisers(&pi), [CHEAP]);
}

#[test]
fn a_rule_follows_the_conversation_model() {
    let settings = json!({"model": named(CHEAP), "rules": [{"when": "other/*", "method": "digest"}]});
    let pi = configured(settings).model(Model::new("other/large")).session(&split_turn()).start();
    pi.set_model("other/large");
    assert!(pi.tools().contains(&"session_recall".into()));
    assert_eq!(pi.compact().unwrap()["details"]["method"], "digest");
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn rules_match_a_virtual_model_by_its_own_name() {
    let router = r#"export default (pi) => pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
        route: (_, ctx) => ({ model: ctx.modelRegistry.find("mock", "chat"), thinkingLevel: "off" }) })"#;
    let rules = json!([{"when": "mock/*", "model": named(CHAT)}, {"when": "router/auto", "method": "verified", "model": named(CHEAP)}]);
    let pi = configured(json!({"rules": rules})).extension(router).session(&split_turn()).start();
    pi.set_model("router/auto");
    pi.prompt("Go on.");
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
}

#[test]
fn a_tier_stays_within_the_provider_and_the_users_shortlist() {
    let setup = || {
        let setup = configured(json!({"model": "low"})).session(&whole_turns(8));
        setup.model(Model::new("mock/a-mini")).model(Model::new("other/b-mini"))
    };
    for (setup, expected) in [(setup(), "mock/a-mini"), (setup().args(&["--models", "mock/chat,other/*"]), CHAT)] {
        let pi = setup.start();
        pi.compact().unwrap();
        assert_eq!(summarisers(&pi), [expected]);
    }
}

#[test]
fn the_session_choice_replaces_the_whole_chain_and_saves_nothing() {
    let pi = chain([CHEAP, CHAT, CHAT]).model(Model::new("mock/large")).script(|_| Reply::error(500, "")).start();
    let settings = saved(&pi);
    assert_has(&pi.command("/compaction-model session large").text(), &["ambiguous"]);
    pi.will_answer([Answer::Pick("other/large".into())]).command("/compaction-model session");
    pi.compact().unwrap_err();
    assert_eq!(summarisers(&pi), ["other/large"]);
    assert_has(&pi.command("/compaction-model session tiny").text(), &["other/tiny summarises"]);
    assert_has(&pi.command("/compaction-model status").text(), &["this session only", "window may be too small"]);
    pi.command("/compaction-model session reset");
    assert_has(&pi.command("/compaction-model show").text(), &["Model: mock/cheap", "Fallback 2: mock/chat"]);
    assert_eq!(saved(&pi), settings);
}

#[test]
fn off_gives_this_session_to_pi() {
    let pi = verified().session(&whole_turns(8)).start();
    pi.command("/compaction-model off");
    assert_has(&pi.command("/compaction-model status").text(), &["This session: off", "/compaction-model on"]);
    pi.compact().unwrap();
    pi.command("/compaction-model on");
    pi.prompt(&bulk(0, 12_000));
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHAT, CHEAP]);
}
