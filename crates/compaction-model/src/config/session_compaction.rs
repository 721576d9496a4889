//! The `extensionConfig.sessionCompaction` block of Pi's settings.

use pi_common::settings::Object;
use serde::Deserialize;
use serde_json::Value;

use super::invalid::Invalid;
use super::link::Link;
use super::policy::{Layer, Policy};
use super::settings::{Method, OnFailure, named};

pub const BLOCK: &str = "sessionCompaction";

#[derive(Deserialize)]
struct Block {
    method: Option<String>,
    model: Option<String>,
}

pub fn read(block: &Value) -> Result<Policy, Invalid> {
    let Object::<Block>(block) = serde_path_to_error::deserialize(block).map_err(|fault| fault.to_string())?;
    let method = match block.method.map(|method| method.to_lowercase()).as_deref() {
        None | Some("classifier") => Method::Classifier,
        Some("summary") => Method::Verified,
        Some(other) => return Err(format!("method: `{other}` is not one of classifier, summary").into()),
    };
    let tier = block.model.as_deref().map(named).transpose().map_err(|fault| format!("model: {fault}"))?;
    let base = Layer { method: Some(method), model: tier.map(Link::Tier), ..defaults() };
    Ok(Policy { base, rules: Vec::new() })
}

/// What the block means when it is empty, and the flag when it stands alone.
pub fn defaults() -> Layer {
    Layer { method: Some(Method::Classifier), on_failure: Some(OnFailure::Native), asks_once: true, ..Layer::default() }
}
