//! Finding a smaller or larger model of the conversation's provider: by the words in model ids, and where those say
//! nothing, by the catalog's prices.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::models::Model;

/// Prices that lie closer together than this do not tell a provider's models apart.
const TELLING_RATIO: f64 = 1.5;

/// Words for the same model on other terms, which its price then does not rank: slower, faster, or paid with data.
const SERVICES: [&str; 7] = ["batch", "spot", "fast", "highspeed", "ultraspeed", "free", "contributor"];

/// A class of model, smallest first. It parses from its name in any letter case.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Tier {
    /// The conversation's model itself.
    Inherit,
    /// Such as Haiku, or a mini.
    Low,
    /// Such as Sonnet, or a Flash.
    Medium,
    /// Such as Opus, or a Pro.
    High,
    /// Above those.
    Xhigh,
}

impl Tier {
    /// The name of each.
    pub const NAMES: &'static [&'static str] = <Self as strum::VariantNames>::VARIANTS;
}

/// A model of `tier` from the active model's provider and vendor, or else the active model.
///
/// Below the active model's tier only cheaper models count, and the nearest tier stands in for one that has none.
pub fn choose(tier: Tier, active: Model, allowed: &[Model]) -> Model {
    Range::around(&active, allowed).choose(tier, &active).unwrap_or(&active).clone()
}

/// A model of the highest tier that the active model's provider and vendor have: the active model, if it is one.
pub fn strongest(active: &Model, allowed: &[Model]) -> Model {
    let range = Range::around(active, allowed);
    let mut higher = [Tier::Xhigh, Tier::High, Tier::Medium].into_iter().filter(|&tier| tier > range.tier_of(active));
    higher.find_map(|tier| range.choose(tier, active)).unwrap_or(active).clone()
}

/// The models of one provider and vendor, and the span of their prices.
struct Range<'a> {
    models: Vec<&'a Model>,
    cheapest: f64,
    dearest: f64,
}

impl<'a> Range<'a> {
    fn around(active: &Model, allowed: &'a [Model]) -> Self {
        let is_near = |model: &&Model| model.provider == active.provider && split(model).0 == split(active).0;
        let models: Vec<_> = allowed.iter().filter(is_near).collect();
        let prices = || models.iter().copied().chain([active]).filter_map(price);
        Self { cheapest: prices().fold(f64::INFINITY, f64::min), dearest: prices().fold(0.0, f64::max), models }
    }

    /// Another model than `active`, if one is nearer to `tier`.
    fn choose(&self, tier: Tier, active: &Model) -> Option<&'a Model> {
        // A model is low for certain only by its name: by its price alone, it may still have a smaller sibling.
        let own = named_tier(active).unwrap_or(self.tier_of(active).max(Tier::Medium));
        if tier == Tier::Inherit || tier == own {
            return None;
        }
        let distance = |model: &Model| (self.tier_of(model) as u8).abs_diff(tier as u8);
        let fits = |model: &Model| match (tier < own, price(active)) {
            (true, Some(_)) => is_cheaper(model, active),
            (true, None) => price(model).is_none() && distance(model) == 0,
            (false, _) => distance(model) == 0,
        };
        let own_words = words(active);
        let is_same_service =
            |model: &Model| words(model).iter().all(|word| !SERVICES.contains(&&**word) || own_words.contains(word));
        // An extra word marks a variant: a preview, or a model for one trade.
        let rank = |model: &&Model| {
            let kinship = (words(model).first() == own_words.first(), named_tier(model).is_some());
            (Reverse(distance(model)), kinship, Reverse(words(model).len()), version(model), Reverse(model.id.len()))
        };
        self.models.iter().copied().filter(|model| fits(model) && is_same_service(model)).max_by_key(rank)
    }

    /// By its name, or else by the third of the span that its price lies in. Prices grow by factors, not by steps.
    fn tier_of(&self, model: &Model) -> Tier {
        let span = self.dearest / self.cheapest;
        let place = price(model).filter(|_| span >= TELLING_RATIO).map(|price| (price / self.cheapest).log(span));
        named_tier(model).unwrap_or(match place.map(|place| place * 3.0) {
            Some(..1.0) => Tier::Low,
            Some(2.0..) => Tier::High,
            _ => Tier::Medium,
        })
    }
}

/// The catalog gives zero where it knows no price.
fn price(model: &Model) -> Option<f64> {
    (model.input_price > 0.0).then_some(model.input_price + model.output_price)
}

fn is_cheaper(model: &Model, than: &Model) -> bool {
    let is_dearer = model.input_price > than.input_price || model.output_price > than.output_price;
    !is_dearer && price(model).is_some() && price(model) < price(than)
}

/// The vendor and region that a gateway puts in front, as in `openai/` or `us.anthropic.`, and the name.
fn split(model: &Model) -> (&str, &str) {
    let id = model.id.as_bytes();
    let ends_prefix =
        |&at: &usize| id[at] == b'/' || (id[at] == b'.' && id.get(at + 1).is_some_and(u8::is_ascii_alphabetic));
    model.id.split_at((0..id.len()).rfind(ends_prefix).map_or(0, |at| at + 1))
}

fn named_tier(model: &Model) -> Option<Tier> {
    const NAMES: [(Tier, &[&str]); 4] = [
        (Tier::Xhigh, &["astra", "fable"]),
        (Tier::High, &["opus", "sol", "pro"]),
        (Tier::Low, &["haiku", "luna", "mini", "nano", "lite"]),
        (Tier::Medium, &["sonnet", "terra", "flash"]),
    ];
    let words = words(model);
    NAMES.iter().find(|(_, names)| words.iter().any(|word| names.contains(&word.as_str()))).map(|(tier, _)| *tier)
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

    /// From `provider/id`, with ` $price` if it has one.
    fn model(text: &str) -> Model {
        let (name, price) = text.split_once(" $").map_or((text, 0.0), |(name, price)| (name, price.parse().unwrap()));
        let (provider, id) = name.split_once('/').unwrap();
        Model { provider: provider.into(), id: id.into(), input_price: price, ..Model::default() }
    }

    fn check(tier: Tier, active: &str, allowed: &[&str], expected: &str) {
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

    #[test]
    fn prices_decide_where_words_do_not_and_a_lower_tier_is_never_dearer() {
        check(Tier::Low, "x/big $9", &["x/mid $3", "x/wee $1", "x/unpriced"], "x/wee");
        check(Tier::Medium, "x/big $9", &["x/mid $3", "x/wee $1"], "x/mid");
        check(Tier::Low, "d/v4-pro $4", &["d/flash $1"], "d/flash");
        check(Tier::Medium, "o/gpt-sol $2", &["o/gpt-terra $3"], "o/gpt-sol");
        check(Tier::Medium, "k/k3 $9", &["k/k2-highspeed $3", "k/k2 $1"], "k/k2");
    }

    #[test]
    fn the_strongest_is_of_the_highest_tier_and_never_of_another_provider() {
        let all = ["a/haiku $1", "a/opus-4 $5", "a/opus-5 $4", "b/fable $9"].map(model);
        assert_eq!(all.each_ref().map(|active| strongest(active, &all).id), ["opus-5", "opus-4", "opus-5", "fable"]);
    }
}
