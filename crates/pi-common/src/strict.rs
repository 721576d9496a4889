//! Serde is lenient in two ways that settings must not be: it takes a list for a struct, and null for an absent key.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::text::likely;

/// Reads a JSON object, with or without a byte-order mark. A blank file is `{}`. The error names the key and line.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let text = std::str::from_utf8(bytes).map_err(|error| format!("{error}; save it as UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}');
    let mut json = serde_json::Deserializer::from_str(if text.trim().is_empty() { "{}" } else { text });
    let Object(settings) = serde_path_to_error::deserialize(&mut json).map_err(|error| describe(&error))?;
    json.end().map_err(|error| error.to_string())?;
    Ok(settings)
}

/// Serde lists every key or value that it knows. Where one is near what was written, that one is enough.
fn describe(error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    let (inner, place) = (error.inner().to_string(), error.inner());
    let suggestion =
        inner.split_once(", expected ").filter(|_| inner.starts_with("unknown ")).and_then(|(head, known)| {
            let meant = likely(head.split('`').nth(1)?, known.split('`').skip(1).step_by(2))?;
            Some(format!("{head} at line {} column {}; did you mean `{meant}`?", place.line(), place.column()))
        });
    let hint = if place.is_syntax() { "; it must be plain JSON, without comments" } else { "" };
    suggestion.unwrap_or_else(|| error.to_string().replace("expected f64", "expected a number without quotes") + hint)
}

/// For `deserialize_with` on an optional key that may be absent but not null.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A whole number above zero. To JavaScript `1e5` and `100000.0` are such numbers, so they are here too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Whole(pub u64);

impl TryFrom<f64> for Whole {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        let is_safe = (1.0..2f64.powi(53)).contains(&number) && number.fract() == 0.0;
        if is_safe { Ok(Self(number as u64)) } else { Err("expected a whole number above zero") }
    }
}

/// A struct that must be written as a JSON object.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OnlyMap<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for OnlyMap<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_map(OnlyMap(PhantomData)).map(Object)
    }
}
