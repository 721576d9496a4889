//! The settings of the extensions that people switch from.

use testkit::{Model, Reply, Setup, Value, json};

use crate::scene::*;

fn model_aware(block: Value) -> Setup {
    installed().settings(json!({"model-aware-compaction": block})).session(&split_turn())
}

fn with_project(setup: Setup, block: Value) -> Setup {
    setup.model(Model::new("other/large")).project_file(".pi/settings.json", json!({"model-aware-compaction": block}))
}

#[test]
fn the_four_commands_exist_with_the_block_and_work_as_ours() {
    let pi = model_aware(json!({"compactionModel": CHEAP})).start();
    assert_eq!(pi.commands().len(), 5);
    assert_eq!(pi.completions("model-aware-compaction-model", "chp"), ["mock/cheap "]);
    pi.command("/model-aware-compaction-model chat");
    pi.command("/model-aware-compaction-off");
    let status = pi.command("/model-aware-compaction-status").text();
    assert_has(&status, &["This session: off", "Model: mock/chat", "model-aware-compaction in"]);
    pi.command("/model-aware-compaction-on");
    pi.command("/model-aware-compaction-model default");
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP; 2]);
    assert_eq!(saved(&pi), json!(null));
}

#[test]
fn status_shows_the_matched_threshold_of_a_block_that_is_not_enabled() {
    let block = json!({"enabled": false, "rules": [{"model": "mock/*", "activeContextTokens": 900}]});
    let status = model_aware(block).start().command("/model-aware-compaction-status").text();
    assert_has(&status, &["Rule mock/* (matches): compact at 900", "once `enabled` is true"]);
}

#[test]
fn an_id_with_a_colon_wins_over_a_level_and_levels_are_clamped() {
    let setup = model_aware(json!({"compactionModel": ["mock/m:low", "mock/m:max", "mock/cheap:high"]}));
    let pi = setup
        .model(Model::new("mock/m:low"))
        .model(Model::new("mock/m").reasoning())
        .script(|_| Reply::error(500, ""))
        .start();
    pi.compact().unwrap_err();
    let sent: Vec<_> =
        pi.provider.requests().iter().map(|request| format!("{} {:?}", request.model, request.reasoning)).collect();
    assert_eq!(sent, ["mock/m:low None", "mock/m Some(\"high\")", "mock/cheap None"]);
    assert_has(&pi.command("/model-aware-compaction-status").text(), &["mock/m:max → mock/m, reasoning high"]);
}

#[test]
fn a_typo_in_the_chain_cancels_before_any_entry_is_tried() {
    let pi = model_aware(json!({"compactionModel": [CHEAP, "typo"]})).start();
    assert_has(&compact(&pi).1, &["entry 2: [settings]"]);
    assert_has(&pi.command("/compaction-model show").text(), &["\"typo\""]);
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn the_reserve_instructions_and_debug_output_apply() {
    let block = json!({"compactionModel": CHEAP, "summaryReserveTokens": 1000, "customInstructions": "Keep SQL.", "debug": true});
    let pi = model_aware(block).start();
    pi.compact().unwrap();
    let requests = pi.provider.requests();
    assert_eq!([requests[0].max_tokens, requests[1].max_tokens], [Some(800), Some(500)]);
    assert_has(&requests[0].text(), &["Additional focus: Keep SQL."]);
    pi.wait_for_stderr("request to mock/cheap");
}

#[test]
fn the_trigger_needs_enabled_and_leaves_the_work_to_pi_without_a_model() {
    for enabled in [false, true] {
        let rules = json!([{"model": "mock/*", "activeContextTokens": 30_000}]);
        let run = model_aware(json!({"enabled": enabled, "rules": rules, "customInstructions": "Keep SQL."}))
            .print(&["Go on."]);
        assert_eq!(run.entries.iter().any(|entry| entry["type"] == "compaction"), enabled);
        assert_eq!(run.provider.last().text().contains("Keep SQL."), enabled);
        assert!(run.provider.requests_to(CHEAP).is_empty());
    }
}

#[test]
fn only_a_trusted_projects_block_counts_and_it_replaces_the_global_one_whole() {
    let cases = [
        ("--approve", json!({"compactionModel": "other/large"}), "other/large"),
        ("--approve", json!({}), CHAT),
        ("--no-approve", json!({"compactionModel": "other/large"}), CHEAP),
    ];
    for (trust, block, expected) in cases {
        let pi = with_project(model_aware(json!({"compactionModel": CHEAP})), block).args(&[trust]).start();
        pi.compact().unwrap();
        assert_eq!(summarisers(&pi), [expected; 2]);
    }
}

#[test]
fn over_our_file_a_project_sets_thresholds_and_only_the_models_that_it_names() {
    let rules = json!([{"model": "*", "activeContextTokens": 7_000}]);
    for (block, model) in [
        (json!({"enabled": true, "rules": rules}), CHEAP),
        (json!({"enabled": true, "rules": rules, "compactionModel": "other/large"}), "other/large"),
    ] {
        let pi = with_project(verified(), block).args(&["--approve"]).start();
        assert_has(
            &pi.command("/compaction-model show").text(),
            &["Method: verified", "Compact at: 7000", &format!("Model: {model}")],
        );
    }
}

#[test]
fn our_file_hides_a_global_block_even_when_empty_or_invalid() {
    let pi = model_aware(json!({"compactionModel": CHEAP})).agent_file(FILE, "{}").start();
    assert_has(
        &pi.command("/compaction-model show").text(),
        &["none chosen", "Hidden by them: model-aware-compaction"],
    );
    pi.home.write_agent(FILE, "{");
    assert_has(&compact(&pi).1, &["[settings]"]);
    assert!(pi.provider.requests().is_empty());
}

#[test]
fn the_session_compaction_block_means_verified_on_a_tier_with_native_fallback() {
    let block = json!({"extensionConfig": {"sessionCompaction": {"model": "low"}}});
    let pi = installed().settings(block).model(Model::new("mock/a-mini")).session(&split_turn()).start();
    assert_has(&pi.command("/compaction-model show").text(), &["verified, since no classifier", "On failure: native"]);
    assert_eq!(pi.compact().unwrap()["details"]["method"], "verified");
    assert_eq!(summarisers(&pi), ["mock/a-mini"]);
}

#[test]
fn that_block_gets_one_attempt_and_its_hosts_switch_turns_it_off() {
    let block = json!({"extensionConfig": {"sessionCompaction": {"model": "low"}}});
    let setup = || installed().settings(block.clone()).model(Model::new("mock/a-mini")).session(&whole_turns(8));
    let script =
        |request: &testkit::Request| if request.model == CHAT { Reply::usual(request) } else { Reply::error(429, "") };
    let pi = setup().settings(retrying()).script(script).start();
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), ["mock/a-mini", CHAT]);
    let off = setup().settings(json!({"builtinExtensions": {"sessionCompaction": false}})).start();
    assert_has(&say(&off, "show"), &["none chosen"]);
}

#[test]
fn the_flag_replaces_only_the_chain() {
    let flagged = |setup: Setup, flag: &[&str]| {
        setup.model(Model::new("mock/a-pro")).args(flag).start().command("/compaction-model show").text()
    };
    assert_has(
        &flagged(standard(), &["--session-compaction-model", "high"]),
        &["Method: standard", "high → mock/a-pro"],
    );
    assert_has(&flagged(installed(), &["--session-compaction-model=high"]), &["Method: verified", "high → mock/a-pro"]);
    assert_has(&flagged(installed(), &["--session-compaction-model", "huge"]), &["`huge` is not one of"]);
}

#[test]
fn an_original_that_is_still_installed_keeps_its_flag_and_tool() {
    let original = r#"export default (pi) => {
        pi.registerFlag("session-compaction-model", { type: "string" });
        pi.registerTool({ name: "session_recall", label: "", description: "Theirs.", parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "theirs" }] }) });
    }"#;
    let pi = digest().extension(original).start();
    pi.command("/compaction-model method standard");
    assert_eq!(recall(&pi, json!({})), "theirs");
}

#[test]
fn a_block_that_appears_in_a_project_that_pi_trusted_unasked_is_ignored() {
    let pi = standard().model(Model::new("other/large")).session(&whole_turns(8)).start();
    pi.home.write_project(".pi/settings.json", json!({"model-aware-compaction": {"compactionModel": "other/large"}}));
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
}

#[test]
fn a_projects_rule_for_another_model_leaves_our_choice() {
    let block = json!({"rules": [{"model": "acme/*", "compactionModel": "other/large"}]});
    let pi = with_project(standard(), block).args(&["--approve"]).session(&whole_turns(8)).start();
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
}
