//! The `model-aware-compaction` block of Pi's settings.

use pi_common::settings::{Object, Whole, present};
use serde::Deserialize;
use serde_json::Value;

use super::invalid::Invalid;
use super::link::Link;
use super::policy::{Layer, Policy};
use super::settings::{CompactAt, LONGEST_CHAIN};

pub const BLOCK: &str = "model-aware-compaction";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Block {
    enabled: bool,
    #[serde(deserialize_with = "present")]
    compaction_model: Option<Value>,
    #[serde(deserialize_with = "present")]
    summary_reserve_tokens: Option<Whole>,
    rules: Vec<Object<Rule>>,
    custom_instructions: Option<String>,
    debug: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    model: String,
    active_context_tokens: Option<Whole>,
    #[serde(default, deserialize_with = "present")]
    compaction_model: Option<Value>,
}

pub fn read(block: &Value) -> Result<Policy, Invalid> {
    let Object::<Block>(block) = serde_path_to_error::deserialize(block).map_err(|fault| fault.to_string())?;
    if block.summary_reserve_tokens.is_some_and(|tokens| tokens.0 < 2) {
        return Err("summaryReserveTokens: it must be a safe integer of at least 2".to_string().into());
    }
    let rule = |Object(rule): Object<Rule>| {
        let threshold = rule.active_context_tokens.map(CompactAt::Tokens);
        let (compact_at, disabled_compact_at) = if block.enabled { (threshold, None) } else { (None, threshold) };
        Ok((rule.model, Layer { compact_at, disabled_compact_at, ..chain(rule.compaction_model)? }))
    };
    Ok(Policy {
        rules: block.rules.into_iter().map(rule).collect::<Result<_, Invalid>>()?,
        base: Layer {
            instructions: block.custom_instructions,
            summary_reserve: block.summary_reserve_tokens.map(|tokens| tokens.0),
            debug: block.debug,
            ..chain(block.compaction_model)?
        },
    })
}

fn chain(selectors: Option<Value>) -> Result<Layer, Invalid> {
    let selectors = match selectors {
        None => return Ok(Layer::default()),
        Some(Value::Array(selectors)) => selectors,
        Some(selector) => vec![selector],
    };
    if !(1..=LONGEST_CHAIN).contains(&selectors.len()) {
        return Err("compactionModel: a chain has one to three entries".to_string().into());
    }
    let link = |(selector, position): (&Value, usize)| {
        selector.as_str().and_then(|text| text.trim().parse().ok()).map(Link::Selector).ok_or_else(|| Invalid {
            fault: format!("compactionModel: entry {position}, {selector}, is not provider/model[:level]"),
            entry: Some(position),
        })
    };
    let mut links = selectors.iter().zip(1..).map(link).collect::<Result<Vec<_>, _>>()?;
    Ok(Layer { model: Some(links.remove(0)), fallbacks: Some(links), ..Layer::default() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn thresholds_count_only_when_enabled_and_models_always() {
        let block = |enabled| json!({"enabled": enabled, "rules": [{"model": "*", "activeContextTokens": 9, "compactionModel": "a/b"}]});
        let layer = |enabled| read(&block(enabled)).unwrap().layer_for("x/y", &|_| true);
        assert_eq!((layer(true).compact_at, layer(false).compact_at), (Some(CompactAt::Tokens(Whole(9))), None));
        assert_eq!(layer(false).model.unwrap().to_string(), "a/b");
    }

    #[test]
    fn faults_are_refused_and_a_bad_selector_is_named_by_position() {
        assert_eq!(read(&json!({"compactionModel": ["a/b", "typo"]})).unwrap_err().entry, Some(2));
        for models in [json!([]), json!(null), json!(5), json!("a/"), json!(["a/b", "a/b", "a/b", "a/b"])] {
            assert!(read(&json!({"compactionModel": models})).is_err());
        }
        for reserve in [json!(1), json!(2.5), json!("9"), json!(null), json!(1u64 << 53)] {
            assert!(read(&json!({"summaryReserveTokens": reserve})).is_err());
        }
    }
}
