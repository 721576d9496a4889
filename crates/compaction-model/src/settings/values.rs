//! The values that keys take.

use std::fmt;

use pi_common::models::Selection;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A value that users write as one of a few words, in any letter case.
pub trait Named: Copy + 'static {
    /// Every value.
    const ALL: &'static [Self];
    /// Their words, in the same order.
    const NAMES: &'static [&'static str];

    /// The value of a word.
    fn named(word: &str) -> Result<Self, String> {
        let index = Self::NAMES.iter().position(|name| name.eq_ignore_ascii_case(word.trim()));
        index.map(|index| Self::ALL[index]).ok_or_else(|| format!("`{word}` is not one of {}", Self::NAMES.join(", ")))
    }
}

macro_rules! named {
    ($(#[$doc:meta])* $type:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $type { $($(#[$variant_doc])* $variant,)* }

        impl Named for $type {
            const ALL: &'static [Self] = &[$(Self::$variant),*];
            const NAMES: &'static [&'static str] = &[$($name),*];
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(Self::NAMES[*self as usize])
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::named(&String::deserialize(deserializer)?).map_err(D::Error::custom)
            }
        }
    };
}

named! {
    /// How to compact. All but `Standard` are the checkpoint methods.
    Method {
        /// Pi's own summariser, on the chosen model.
        Standard = "standard",
        /// A model's checked narrative, and the ledger.
        Verified = "verified",
        /// The results that a classifier keeps, and the ledger.
        Classifier = "classifier",
        /// The ledger alone.
        Digest = "digest",
    }
}

named! {
    /// What happens when no model gives a usable answer.
    OnFailure {
        /// The context stays as it is.
        Cancel = "cancel",
        /// The ledger alone is used.
        Digest = "digest",
        /// Pi compacts on the conversation model.
        Native = "native",
    }
}

named! {
    /// A class of model at the conversation model's provider.
    Tier {
        /// The conversation model itself.
        Inherit = "inherit",
        /// The most capable.
        Xhigh = "xhigh",
        /// Large.
        High = "high",
        /// Mid-sized.
        Medium = "medium",
        /// Small and cheap.
        Low = "low",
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
                Tier::named(word).map(Choice::Tier).map_err(|fault| E::custom(fault + hint))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Choice, A::Error> {
                Selection::deserialize(MapAccessDeserializer::new(map)).map(Choice::Exact)
            }
        }
        deserializer.deserialize_any(Either)
    }
}
