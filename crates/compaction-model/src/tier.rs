//! Finding a model of a tier, by the words in model ids.

use pi_common::models::Model;

use crate::settings::Tier;

/// A model of `tier` at the active model's provider, or else the active model.
pub fn choose(tier: Tier, active: Model, allowed: &[Model]) -> Model {
    if tier == Tier::Inherit || tier_of(&active) == tier {
        return active;
    }
    let family = |model: &Model| words(model).into_iter().next();
    let candidates = allowed.iter().filter(|model| model.provider == active.provider && tier_of(model) == tier);
    let best = candidates.max_by_key(|model| (family(model) == family(&active), version(model), &model.id));
    best.cloned().unwrap_or(active)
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
    model.id.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The numbers in the id but its date, so that the newest of a line wins.
fn version(model: &Model) -> Vec<u8> {
    model.id.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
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
    fn the_provider_is_never_left() {
        check(Tier::Low, "a/claude-opus-4", &["b/claude-haiku-4"], "a/claude-opus-4");
    }
}
