//! A local conversation stays local.

use testkit::{Model, Pi, Setup, Value, json};

use crate::scene::*;

const LOCAL: &str = "local/qwen3-coder-30b";
const HOSTED: &str = "anthropic/claude-sonnet-5-6";

fn local(settings: Value) -> Setup {
    let models = [Model::new(LOCAL), Model::built_in(HOSTED), Model::classifier("judge/small").prices(1.0, 1.0)];
    models.into_iter().fold(configured(settings), Setup::model).conversation(LOCAL).session(&split_turn())
}

fn recipients(pi: &Pi) -> Vec<String> {
    let _ = pi.compact();
    pi.provider.requests().iter().map(|request| request.model.clone()).collect()
}

#[test]
fn no_hosted_summariser_fallback_or_classifier_gets_it_and_show_says_how_to_allow_one() {
    let all = [
        json!({"method": "verified", "model": named(HOSTED), "compactAt": "auto"}),
        json!({"method": "verified", "fallbacks": [named(HOSTED)]}),
        json!({"method": "classifier", "classifier": named("judge/small")}),
    ];
    for settings in all {
        let pi = local(settings).script(|_| testkit::Reply::error(401, "")).start();
        assert_eq!(recipients(&pi), [LOCAL]);
        assert_has(&say(&pi, "show"), &["This conversation is local", "rules local/* <provider> <model>"]);
    }
}

#[test]
fn a_rule_the_session_or_the_standard_method_may_name_a_hosted_model_and_any_settings_a_local_one() {
    let verified = json!({"method": "verified", "model": named(HOSTED)});
    for command in
        ["rules local/* anthropic claude-sonnet-5-6", "session anthropic/claude-sonnet-5-6", "method standard"]
    {
        let pi = local(verified.clone()).start();
        say(&pi, command);
        assert_eq!(recipients(&pi)[0], HOSTED, "{command}");
    }
    assert_eq!(recipients(&local(json!({"method": "verified", "model": named(CHEAP)})).start()), [CHEAP]);
}
