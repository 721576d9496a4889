//! The tools' arguments and results. Their schemas come from these types.

use pi_common::models::Selection;
use pi_common::reply::Usage;
use pi_common::tool::{Spent, definition, with_guidelines};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fault::Fault;
use crate::prompts::{self, Preset};

pub const ASK: &str = "advisor";
pub const LIST: &str = "advisor_sessions";
pub const CLOSE: &str = "advisor_close";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    /// All that the advisor should know, and your question.
    pub message: String,
    /// The consultation to continue.
    pub session: Option<String>,
    /// How the advisor works. A consultation keeps the one that it started with.
    pub preset: Option<Preset>,
    /// Adds technical detail to a failure.
    pub diagnostics: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    /// The consultation to end.
    pub session: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Outcome<T> {
    Done(T),
    Failed(Box<Failed>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    pub ok: bool,
    pub advisory: bool,
    pub session: String,
    pub preset: Preset,
    pub response: String,
    /// The reply reached the model's output limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    pub turns: usize,
    pub model: Selection,
    #[serde(flatten)]
    pub spent: Spent,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    pub ok: bool,
    pub sessions: Vec<Listed>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub session: String,
    pub preset: Preset,
    pub label: String,
    pub turns: usize,
    pub model: Selection,
    pub busy: bool,
    pub history_bytes: usize,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Closed {
    pub ok: bool,
    pub session: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Failed {
    pub ok: bool,
    pub error: Fault,
    #[serde(flatten)]
    pub spent: Spent,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// Of the named consultation, if it exists.
    #[serde(flatten)]
    pub totals: Option<Totals>,
}

/// Where a consultation stands.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub context_usage: ContextUsage,
    pub total_usage: Usage,
    pub total_usage_complete: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextUsage {
    pub tokens: u64,
    pub context_window: u64,
    pub percent: f64,
}

impl<T> Outcome<T> {
    /// A failure that cost nothing.
    pub fn refused(error: Fault, session: Option<String>) -> Self {
        Self::Failed(Box::new(Failed { ok: false, error, spent: Spent::default(), session, totals: None }))
    }
}

/// The three tools, as Pi defines them.
pub fn definitions() -> [Value; 3] {
    let ask = definition::<Ask, Outcome<Advice>>(ASK, "Advisor", prompts::DESCRIPTION, [true, false, true]);
    [
        with_guidelines(ask, prompts::SNIPPET, &prompts::GUIDELINES),
        definition::<List, Outcome<Listing>>(
            LIST,
            "Advisor sessions",
            "List the open advisor consultations.",
            [true, true, false],
        ),
        definition::<Close, Outcome<Closed>>(
            CLOSE,
            "Close advisor session",
            "End an advisor consultation.",
            [false; 3],
        ),
    ]
}
