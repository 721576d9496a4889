//! The tool's result. Its schema comes from these types.

use std::collections::BTreeMap;

use pi_common::models::Selection;
use pi_common::tool::{self, Spent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::fault::Fault;
use crate::prompts;
use crate::question::Question;
use crate::sources::Collection;
use crate::state::State;

pub const TOOL: &str = "magic8ball";

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Outcome {
    Done(Box<Decided>),
    Failed(Box<Failed>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decided {
    pub ok: bool,
    #[serde(flatten)]
    pub odds: Odds,
    pub abstained: bool,
    /// Whether another choice won when the order was reversed. Absent, like `reversed`, if that request failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_sensitive: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reversed: Option<Odds>,
    pub advisory: bool,
    pub confidence_meaning: String,
    pub state: State,
    pub models: Models,
    pub collection: Collection,
    #[serde(flatten)]
    pub spent: Spent,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Failed {
    pub ok: bool,
    pub error: Fault,
    /// The facts, if they had all been gathered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<Collection>,
    #[serde(flatten)]
    pub spent: Spent,
}

/// The classifier's values, untouched.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Odds {
    pub answer: String,
    #[schemars(with = "BTreeMap<String, f64>")]
    pub probabilities: Map<String, Value>,
    pub confidence: f64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Models {
    pub builder: Selection,
    pub classifier: Selection,
}

impl Odds {
    pub fn of(&self, id: &str) -> Option<f64> {
        self.probabilities.get(id)?.as_f64()
    }
}

pub fn definition() -> Value {
    let definition =
        tool::definition::<Question, Outcome>(TOOL, "Magic 8-ball", prompts::DESCRIPTION, [true, false, true]);
    tool::with_guidelines(definition, prompts::SNIPPET, &prompts::GUIDELINES)
}
