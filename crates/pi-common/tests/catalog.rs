//! Tiers and reasoning levels on every chat model of the real Pi's catalog. `--nocapture` prints the choices.

use std::collections::BTreeMap;

use pi_common::models::{Level, Model};
use pi_common::request::level_to_send;
use pi_common::tier::{Tier, choose, strongest};
use testkit::{Pi, list};

fn catalog() -> Vec<(Model, Vec<Level>)> {
    let all = Pi::stock().start().eval(
        "return ctx.modelRegistry.getAll().filter((it) => it.provider !== 'mock')
            .map((it) => ({ ...it, levels: ai.getSupportedThinkingLevels(it) }))",
    );
    assert!(list(&all).len() > 1_000);
    let read = |it: &testkit::Value| {
        let model = Model {
            provider: it["provider"].as_str().unwrap().into(),
            id: it["id"].as_str().unwrap().into(),
            context_window: it["contextWindow"].as_u64(),
            input_price: it["cost"]["input"].as_f64().unwrap(),
            output_price: it["cost"]["output"].as_f64().unwrap(),
            ..Model::default()
        };
        (model, serde_json::from_value(it["levels"].clone()).unwrap())
    };
    list(&all).iter().map(read).collect()
}

fn by_provider() -> BTreeMap<String, Vec<Model>> {
    let mut providers = BTreeMap::<_, Vec<_>>::new();
    catalog().into_iter().for_each(|(model, _)| providers.entry(model.provider.clone()).or_default().push(model));
    providers
}

fn costs_no_more(model: &Model, than: &Model) -> bool {
    model.input_price <= than.input_price && model.output_price <= than.output_price
}

#[test]
fn every_model_gets_a_level_that_it_has() {
    for (model, levels) in catalog() {
        for chosen in [Level::Default, Level::Off] {
            let sent = level_to_send(chosen, &levels).option().and_then(Level::named).unwrap_or(Level::Off);
            assert!(levels.is_empty() || Some(&sent) == levels.first(), "{model}: {sent:?} of {levels:?}");
        }
    }
}

#[test]
fn no_low_tier_is_dearer_and_each_provider_with_a_cheaper_model_offers_one() {
    for (provider, models) in by_provider() {
        let mut saves = false;
        for active in &models {
            let (low, strongest) = (choose(Tier::Low, active.clone(), &models), strongest(active, &models));
            println!(
                "{active}: low {}, medium {}, strongest {}",
                low.id,
                choose(Tier::Medium, active.clone(), &models).id,
                strongest.id
            );
            assert!(costs_no_more(&low, active), "{active}: {low}");
            saves |= !costs_no_more(active, &low);
        }
        // A gateway's prefix names the vendor, which a tier does not leave.
        let vendor = |model: &Model| model.id.rsplit_once('/').map(|(vendor, _)| vendor.to_owned());
        let is_cheaper = |a: &Model, b: &Model| a.input_price > 0.0 && costs_no_more(a, b) && !costs_no_more(b, a);
        let could_save = models.iter().any(|a| models.iter().any(|b| vendor(a) == vendor(b) && is_cheaper(a, b)));
        assert_eq!(saves, could_save, "{provider}");
    }
}

#[test]
fn the_models_that_most_people_use_get_a_cheaper_one() {
    let providers = by_provider();
    let cases = [
        (Tier::Low, "openai", "gpt-6.3-astra", "luna"),
        (Tier::Low, "openai-codex", "gpt-6.3-astra", "luna"),
        (Tier::Medium, "openai", "gpt-6.2-sol", "terra"),
        (Tier::Low, "deepseek", "deepseek-v4-pro", "flash"),
        (Tier::Medium, "anthropic", "claude-opus-5-6", "sonnet"),
        (Tier::Medium, "google", "gemini-4-carbon", "flash"),
    ];
    for (tier, provider, id, word) in cases {
        let models = &providers[provider];
        let active = models.iter().find(|model| model.id == id).unwrap();
        let chosen = choose(tier, active.clone(), models);
        assert!(chosen.id.contains(word) && chosen.input_price < active.input_price, "{active}: {chosen}");
    }
}
