//! Models, and how settings name them.

use std::fmt;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::strict::{Object, present};

/// A model as settings name it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Selection {
    /// The provider's id.
    pub provider: String,
    /// The model's id.
    pub model: String,
    /// How hard it thinks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Level>,
}

/// A reasoning level.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "Pi's own names")]
pub enum Level {
    /// Whatever the provider does when it is not told.
    #[default]
    Default,
    Off,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// What a model is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It writes text.
    #[default]
    Chat,
    /// It gives probabilities for answers.
    Classifier,
}

/// A model of Pi's catalog.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Model {
    /// What it is for.
    pub kind: Kind,
    /// The provider's id.
    pub provider: String,
    /// The model's id.
    pub id: String,
    /// Its name for people.
    pub name: String,
    /// The protocol that Pi speaks to it.
    pub api: String,
    /// Where requests to it go.
    pub base_url: String,
    /// Its window in tokens, if the catalog gives a whole number.
    pub context_window: Option<u64>,
    /// Its longest reply in tokens, if the catalog gives a whole number.
    pub max_tokens: Option<u64>,
    /// Dollars for a million input tokens.
    pub input_price: f64,
    /// Dollars for a million output tokens.
    pub output_price: f64,
    /// Dollars for a million tokens read from the cache.
    pub cache_read_price: f64,
    /// Dollars for a million tokens written to the cache. Zero where that costs what input does.
    pub cache_write_price: f64,
    /// The rates of requests above a size.
    pub higher_rates: Vec<Rates>,
    /// How long the provider keeps a cached prompt under the retention in effect, if the catalog says.
    pub cache_seconds: Option<f64>,
    /// Whether it reads images.
    pub takes_images: bool,
    /// Whether Pi has the provider drop thinking that no longer follows the prompt it was written for.
    pub drops_stale_thinking: bool,
}

/// Dollars for a million tokens of each kind, for the whole of a request whose input is above a size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[expect(missing_docs, reason = "Pi's own fields")]
pub struct Rates {
    pub input_tokens_above: u64,
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

/// Why a selection cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// The catalog has no such model.
    #[error("Pi has no such model; `pi --list-models` shows those it has")]
    Unknown,
    /// It only routes to other models.
    #[error("it is a virtual model, which could send the text anywhere; choose a physical one")]
    Virtual,
    /// The catalog does not say how much it can read.
    #[error("the catalog gives no context window for it; set one in models.json")]
    NoWindow,
    /// The provider has no credentials.
    #[error("its provider has no credentials; use /login or set its API key")]
    NoCredentials,
    /// The model does not advertise the selection's level.
    #[error("it does not support that reasoning level")]
    UnsupportedReasoning,
}

impl Unusable {
    /// The reason as a sentence about a model.
    pub fn about(self, model: &impl fmt::Display) -> String {
        let code = if self == Self::UnsupportedReasoning { "unsupported-reasoning" } else { "model-unavailable" };
        format!("{code}: {model} cannot be used: {self}.")
    }
}

impl Selection {
    /// A selection without a reasoning level.
    pub fn new(provider: &str, model: &str) -> Self {
        Self { provider: provider.into(), model: model.into(), reasoning: None }
    }

    /// The level, where none is `default`.
    pub fn level(&self) -> Level {
        self.reasoning.unwrap_or_default()
    }

    /// The names, and the level even where none is set.
    pub fn in_full(&self) -> String {
        format!("{}/{}, reasoning {}", self.provider, self.model, self.level().name())
    }
}

impl Model {
    /// Whether it only routes to other models.
    pub fn is_virtual(&self) -> bool {
        self.api == "pi-virtual"
    }

    /// Whether the catalog has a price for it.
    pub fn is_priced(&self) -> bool {
        self.input_price > 0.0
    }

    /// Whether it is one of Anthropic's, on any route.
    pub fn is_claude(&self) -> bool {
        self.id.to_lowercase().contains("claude")
    }

    /// The selection that names it.
    pub fn selection(&self) -> Selection {
        Selection::new(&self.provider, &self.id)
    }

    /// Whether a selection names it.
    pub fn is(&self, selection: &Selection) -> bool {
        self.provider == selection.provider && self.id == selection.model
    }

    /// The list price in dollars of a request without caching.
    pub fn price(&self, input_tokens: u64, output_tokens: u64) -> f64 {
        let rates = self.rates(input_tokens);
        (input_tokens as f64 * rates.input + output_tokens as f64 * rates.output) / 1e6
    }

    /// The rates of a request with that much input, cached or not.
    pub fn rates(&self, input_tokens: u64) -> Rates {
        let reached = self.higher_rates.iter().filter(|rates| input_tokens > rates.input_tokens_above);
        reached.max_by_key(|rates| rates.input_tokens_above).copied().unwrap_or(Rates {
            input_tokens_above: 0,
            input: self.input_price,
            output: self.output_price,
            cache_read: self.cache_read_price,
            cache_write: self.cache_write_price,
        })
    }
}

impl Level {
    /// The name of each level, lowest first.
    pub const NAMES: [&'static str; 8] = ["default", "off", "minimal", "low", "medium", "high", "xhigh", "max"];

    /// The level of that name.
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Their names, with commas.
    pub fn list(levels: &[Self]) -> String {
        levels.iter().map(|level| level.name()).collect::<Vec<_>>().join(", ")
    }

    /// The request's `reasoning` option, which `default` and `off` leave out.
    pub fn option(self) -> Option<&'static str> {
        (!matches!(self, Self::Default | Self::Off)).then(|| self.name())
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.id)
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)?;
        self.reasoning.map_or(Ok(()), |level| write!(f, " (reasoning {})", level.name()))
    }
}

/// From `provider/model`. The model's id may hold further slashes.
impl std::str::FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/') {
            Some((provider, model)) if is_id(provider) && is_id(model) => Ok(Self::new(provider, model)),
            _ => Err(format!("`{text}` is not <provider>/<model>")),
        }
    }
}

impl<'de> Deserialize<'de> for Selection {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fields {
            #[serde(deserialize_with = "id")]
            provider: String,
            #[serde(deserialize_with = "id")]
            model: String,
            #[serde(default, deserialize_with = "present")]
            reasoning: Option<Level>,
        }
        let Object(Fields { provider, model, reasoning }) = Object::deserialize(deserializer)?;
        Ok(Self { provider, model, reasoning })
    }
}

fn id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let id = String::deserialize(deserializer)?;
    if !is_id(&id) {
        return Err(D::Error::custom("an id has 1 to 512 bytes, and no spaces or control characters"));
    }
    Ok(id)
}

fn is_id(text: &str) -> bool {
    (1..=512).contains(&text.len()) && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}
