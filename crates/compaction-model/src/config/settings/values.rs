//! The values that keys take.

use std::fmt;
use std::str::FromStr;

use pi_common::models::Selection;
use pi_common::settings::Whole;
pub use pi_common::tier::Tier;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use strum::{Display, EnumString, VariantNames};

/// The value that a word names, in any letter case.
pub fn named<T: FromStr + VariantNames>(word: &str) -> Result<T, String> {
    word.trim().parse().map_err(|_| format!("`{word}` is not one of {}", T::VARIANTS.join(", ")))
}

/// Reads a key whose value is [`named`] by a word.
pub fn word<'de, D: Deserializer<'de>, T: FromStr + VariantNames>(deserializer: D) -> Result<Option<T>, D::Error> {
    named(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}

/// What happens when no model gives a usable answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum OnFailure {
    /// The context stays as it is.
    Cancel,
    /// The ledger alone is used.
    Digest,
    /// Pi compacts on the conversation model.
    Native,
}

/// The value of `recall`: how far `session_recall` may look.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum RecallScope {
    /// This session, and those that it was handed off from.
    #[default]
    Session,
    /// The other sessions of its folder too.
    Project,
}

/// The value of `compactAt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompactAt {
    /// When it pays.
    Auto,
    /// At this many tokens.
    Tokens(Whole),
}

impl Serialize for CompactAt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Auto => serializer.serialize_str("auto"),
            Self::Tokens(tokens) => tokens.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for CompactAt {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(word) if word.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            number @ Value::Number(_) => Whole::deserialize(number).map(Self::Tokens).map_err(D::Error::custom),
            _ => Err(D::Error::custom("expected a number of tokens without quotes, or \"auto\"")),
        }
    }
}

impl fmt::Display for CompactAt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Tokens(Whole(tokens)) => write!(f, "{tokens} tokens"),
        }
    }
}

/// The value of `model`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Choice {
    /// This very model.
    Exact(Selection),
    /// A model of this class.
    Tier(Tier),
}

/// By hand, since an untagged enum's error names neither the key nor the fault.
impl<'de> Deserialize<'de> for Choice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Choice;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object with `provider` and `model`, or a tier")
            }

            fn visit_str<E: Error>(self, word: &str) -> Result<Choice, E> {
                let hint = r#"; a model is written {"provider": "...", "model": "..."}"#;
                named(word).map(Choice::Tier).map_err(|fault| E::custom(fault + hint))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Choice, A::Error> {
                Selection::deserialize(MapAccessDeserializer::new(map)).map(Choice::Exact)
            }
        }
        deserializer.deserialize_any(Either)
    }
}
