//! Finding a model of a tier, by the words in model ids.

use std::cmp::Reverse;

use pi_common::models::Model;

use crate::settings::Tier;

/// A model of `tier` from the active model's provider and vendor, or else the active model.
pub fn choose(tier: Tier, active: Model, allowed: &[Model]) -> Model {
    if tier == Tier::Inherit || tier_of(&active) == tier {
        return active;
    }
    let family = |model: &Model| words(model).into_iter().next();
    let is_near = |model: &&Model| model.provider == active.provider && split(model).0 == split(&active).0;
    // An extra word marks a variant: a preview, a batch queue, a model for one trade.
    let rank = |model: &&Model| {
        (family(model) == family(&active), Reverse(words(model).len()), version(model), Reverse(model.id.len()))
    };
    allowed.iter().filter(is_near).filter(|model| tier_of(model) == tier).max_by_key(rank).cloned().unwrap_or(active)
}

/// The vendor and region that a gateway puts in front, as in `openai/` or `us.anthropic.`, and the name.
fn split(model: &Model) -> (&str, &str) {
    let id = model.id.as_bytes();
    let ends_prefix =
        |&at: &usize| id[at] == b'/' || (id[at] == b'.' && id.get(at + 1).is_some_and(u8::is_ascii_alphabetic));
    model.id.split_at((0..id.len()).rfind(ends_prefix).map_or(0, |at| at + 1))
}

fn tier_of(model: &Model) -> Tier {
    let words = words(model);
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    if has(&["astra", "fable"]) {
        Tier::Xhigh
    } else if has(&["opus", "sol", "pro"]) {
        Tier::High
    } else if has(&["haiku", "mini", "nano"]) || words.windows(2).any(|pair| pair == ["flash", "lite"]) {
        Tier::Low
    } else {
        Tier::Medium
    }
}

fn words(model: &Model) -> Vec<String> {
    split(model).1.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The numbers in the id but its date and size, so that the newest of a line wins.
fn version(model: &Model) -> Vec<u8> {
    split(model).1.split(|c: char| !c.is_alphanumeric()).filter_map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(tier: Tier, active: &str, allowed: &[&str], expected: &str) {
        let model = |name: &str| {
            let (provider, id) = name.split_once('/').unwrap();
            Model { provider: provider.into(), id: id.into(), ..Model::default() }
        };
        let allowed: Vec<_> = allowed.iter().copied().map(model).collect();
        assert_eq!(choose(tier, model(active), &allowed).to_string(), expected);
    }

    #[test]
    fn only_whole_words_count() {
        check(Tier::Low, "g/gemini-3-pro", &["g/gemini-3-flash", "g/minimax"], "g/gemini-3-pro");
        check(Tier::Low, "g/gemini-3-pro", &["g/gemini-3-flash", "g/gemini-2.5-Flash-Lite"], "g/gemini-2.5-Flash-Lite");
    }

    #[test]
    fn the_active_model_comes_first_then_the_newest_of_its_family() {
        check(Tier::High, "a/claude-opus-4", &["a/claude-opus-5"], "a/claude-opus-4");
        let small = ["a/gpt-9-mini", "a/claude-3-haiku-20240307", "a/claude-haiku-4-5"];
        check(Tier::Low, "a/claude-opus-4", &small, "a/claude-haiku-4-5");
    }

    #[test]
    fn a_gateways_vendor_and_region_are_kept_and_variants_passed_over() {
        let bedrock =
            ["b/us-gov.openai.gpt-oss-120b-1:0", "b/eu.anthropic.claude-sonnet-5", "b/us.anthropic.claude-sonnet-4-5"];
        check(Tier::Medium, "b/us.anthropic.claude-opus-4-8", &bedrock, "b/us.anthropic.claude-sonnet-4-5");
        let router = ["r/anthropic/claude-haiku-5", "r/openai/gpt-5.4-nano:batch", "r/openai/gpt-5.4-nano"];
        check(Tier::Low, "r/openai/gpt-5.6", &router, "r/openai/gpt-5.4-nano");
        check(Tier::Low, "r/moonshotai/kimi-k2.5", &router, "r/moonshotai/kimi-k2.5");
    }

    #[test]
    fn the_provider_is_never_left() {
        check(Tier::Low, "a/claude-opus-4", &["b/claude-haiku-4"], "a/claude-opus-4");
    }
}
