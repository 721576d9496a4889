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
    pub verdict: Verdict,
    pub abstained: bool,
    pub advisory: bool,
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

/// What the judge said: a classifier's odds, or a chat model's votes.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub answer: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<BTreeMap<String, f64>>")]
    pub probabilities: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence_meaning: Option<String>,
    /// The odds with the choices in reverse, unless that request failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reversed: Option<Odds>,
    /// How often each choice was picked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<BTreeMap<String, u64>>")]
    pub votes: Option<Map<String, Value>>,
    /// Whether several choices have the most votes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tied: bool,
    /// Whether the order of the choices changed the answer. Absent if only one order gave any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_sensitive: Option<bool>,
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

impl Verdict {
    /// Each choice with its share of the whole and its figure in words, the strongest first.
    pub fn ranking(&self) -> Vec<(&str, f64, String)> {
        let figures = self.votes.iter().chain(&self.probabilities).flatten();
        let mut ranking: Vec<_> = figures
            .map(|(id, figure)| (id.as_str(), figure.as_f64().unwrap_or_default()))
            .map(|(id, figure)| match self.votes_cast() {
                Some(cast) => (id, figure / cast.max(1) as f64, format!("{figure} of {cast}")),
                None => (id, figure, format!("{:.1}%", figure * 100.0)),
            })
            .collect();
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking
    }

    pub fn votes_cast(&self) -> Option<u64> {
        Some(self.votes.as_ref()?.values().filter_map(Value::as_u64).sum())
    }
}

pub fn definition() -> Value {
    let definition =
        tool::definition::<Question, Outcome>(TOOL, "Magic 8-ball", prompts::DESCRIPTION, [true, false, true]);
    tool::with_guidelines(definition, prompts::SNIPPET, &prompts::GUIDELINES)
}
