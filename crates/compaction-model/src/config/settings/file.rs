//! The keys of the settings file.

use std::rc::Rc;

use checkpoint::stored::Method;
use pi_common::models::Selection;
use pi_common::scoped::Timeout;
use pi_common::settings::{FileSystem, Object, SettingsFile, present};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::values::{Choice, CompactAt, OnFailure, RecallScope, word};

/// The most models that one compaction may try.
pub const LONGEST_CHAIN: usize = 3;
const MOST_BYTES: usize = 16_384;

/// The settings file in an agent folder.
pub fn file(files: Rc<dyn FileSystem>, agent_dir: &str) -> SettingsFile {
    SettingsFile::new(files, agent_dir, "compaction-model", MOST_BYTES)
}

/// The contents of a valid settings file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Settings(pub Keys);

/// The keys of the file, or of one of its rules.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", default)]
pub struct Keys {
    /// In a rule: the conversation models that it is for, as `provider/model` with `*` for any text.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// Who writes the summary.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub model: Option<Choice>,
    /// Who is tried next.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub fallbacks: Option<Vec<Selection>>,
    /// How to compact.
    #[serde(deserialize_with = "word", skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The model of the `classifier` method.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub classifier: Option<Selection>,
    /// What happens when no model gives a usable answer.
    #[serde(deserialize_with = "word", skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnFailure>,
    /// Whether the model is called in the background.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub ahead: Option<bool>,
    /// When to compact, if before Pi would.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub compact_at: Option<CompactAt>,
    /// How long one request to a model may take in all.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<Timeout>,
    /// A focus for every compaction.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// How far `session_recall` may look.
    #[serde(deserialize_with = "word", skip_serializing_if = "Option::is_none")]
    pub recall: Option<RecallScope>,
    /// Other keys for some conversation models. The first match wins.
    #[serde(deserialize_with = "rules", skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<Object<Keys>>>,
}

/// For an unknown key serde lists those of [`Keys`], of which `when` is one only in a rule.
impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keys = Keys::deserialize(deserializer).map_err(|error| reworded(error, "one of "))?;
        keys.try_into().map_err(D::Error::custom)
    }
}

fn rules<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Object<Keys>>>, D::Error> {
    present(deserializer).map_err(|error| reworded(error, "one of `when` (the rule's pattern), "))
}

fn reworded<E: Error>(error: E, start_of_list: &str) -> E {
    match error.to_string().split_once("one of `when`, ") {
        Some((before, after)) => E::custom(format!("{before}{start_of_list}{after}")),
        None => error,
    }
}

impl TryFrom<Keys> for Settings {
    type Error = String;

    fn try_from(keys: Keys) -> Result<Self, String> {
        if keys.when.is_some() {
            return Err("when: it belongs in a rule".into());
        }
        keys.check()?;
        for (index, Object(rule)) in keys.rules.iter().flatten().enumerate() {
            let checked = match rule {
                Keys { rules: Some(_), .. } => Err("rules: a rule cannot hold rules"),
                Keys { when: Some(when), .. } if !when.trim().is_empty() => rule.check(),
                _ => Err("when: a rule needs a pattern, such as \"openai/*\""),
            };
            checked.map_err(|fault| format!("rules[{index}].{fault}"))?;
        }
        Ok(Self(keys))
    }
}

impl Keys {
    fn check(&self) -> Result<(), &'static str> {
        if self.fallbacks.as_ref().is_some_and(|fallbacks| fallbacks.len() >= LONGEST_CHAIN) {
            return Err("fallbacks: there may be two at most");
        }
        if self.classifier.as_ref().is_some_and(|classifier| classifier.reasoning.is_some()) {
            return Err("classifier.reasoning: a classifier has no reasoning level");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use pi_common::models::Level;
    use pi_common::settings::parse;

    use super::*;

    #[test]
    fn every_reasoning_level_round_trips() {
        for level in Level::NAMES {
            let text = format!(r#"{{"model":{{"provider":"p","model":"m","reasoning":"{level}"}}}}"#);
            assert_eq!(serde_json::to_string(&parse::<Settings>(text.as_bytes()).unwrap()).unwrap(), text);
        }
    }

    #[test]
    fn names_read_in_any_letter_case_and_numbers_in_any_notation() {
        let clean = parse::<Settings>(br#"{"method":"digest","onFailure":"native","model":"low","compactAt":90000}"#);
        assert_eq!(parse(br#"{"method":"Digest","onFailure":"NATIVE","model":"Low","compactAt":9e4}"#), clean);
        assert!(clean.is_ok());
        assert_eq!(parse::<Settings>(br#"{"compactAt":"Auto"}"#).unwrap().0.compact_at, Some(CompactAt::Auto));
    }

    #[test]
    fn a_fault_is_named_with_its_key() {
        let selection = r#"{"provider":"p","model":"m"}"#;
        let cases = [
            (r#"{"modle":1}"#, "unknown field `modle`"),
            (r#"{"remarks":1}"#, "`remarks`, expected one of `model`, "),
            ("{\n\"compactat\":1}", "`compactat` at line 2 column 11; did you mean `compactAt`?"),
            (r#"{"rules":[{"match":"*"}]}"#, "`match`, expected one of `when` (the rule's pattern), `model`"),
            (r#"{"model":null}"#, "model: invalid type: null"),
            (r#"{"model":"p/m"}"#, "model: `p/m` is not one of inherit, low"),
            (r#"{"model":["p","m"]}"#, "model: invalid type: sequence"),
            (r#"{"model":{"provider":"p"}}"#, "missing field `model`"),
            (r#"{"model":{"provider":"","model":"m"}}"#, "model.provider: an id has"),
            (r#"{"model":{"provider":"p","model":"m","x":1}}"#, "unknown field `x`"),
            (r#"{"model":{"provider":"p","model":"m","reasoning":null}}"#, "model.reasoning: "),
            (r#"{"model":{"provider":"p","model":"m","reasoning":""}}"#, "model.reasoning: "),
            (r#"{"method":"digest","method":"digest"}"#, "duplicate field `method`"),
            ("{\n\"compactAt\":0}", "compactAt: expected a whole number above zero at line 2"),
            (&format!(r#"{{"fallbacks":[{selection},{selection},{selection}]}}"#), "two at most"),
            (r#"{"compactAt":"90k"}"#, "compactAt: expected a number of tokens without quotes, or \"auto\""),
            (r#"{"when":"*"}"#, "belongs in a rule"),
            (r#"{"rules":[{"when":"*"},{}]}"#, "rules[1].when: "),
            (r#"{"rules":[{"when":"*","rules":[]}]}"#, "cannot hold rules"),
        ];
        for (text, fault) in cases {
            let error = parse::<Settings>(text.as_bytes()).unwrap_err();
            assert!(error.contains(fault), "{text}: {error}");
        }
    }
}
