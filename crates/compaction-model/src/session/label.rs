//! The entry behind the line in the transcript that says what we did. It holds no session text.

use checkpoint::stored::Method;
use serde::{Deserialize, Serialize};

use super::draft::OwnEntry;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Label {
    #[serde(rename = "method")]
    pub origin: Origin,
    pub tokens_before: u64,
    pub tokens_after: Option<u64>,
    pub waited_ms: u64,
    pub cost: f64,
    /// Whether the conversation ran on a subscription, where the cost is only a list price.
    #[serde(default, rename = "onPlan", skip_serializing_if = "std::ops::Not::not")]
    pub is_on_a_plan: bool,
    /// Fixed words on what failed and what to do, or on what a clip left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// What changed the context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Pi's own compaction, after ours failed.
    Native,
    /// Pi draws the entry that commits an undo or an edit as one more compaction, so these say what it is.
    Undo,
    Edit,
    Clip,
    Branch,
    Handoff,
    #[serde(untagged)]
    Method(Method),
}

impl OwnEntry for Label {
    const CUSTOM_TYPE: &str = "ferropi.label";
}

impl Label {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            tokens_before: 0,
            tokens_after: None,
            waited_ms: 0,
            cost: 0.0,
            is_on_a_plan: false,
            warnings: Vec::new(),
        }
    }
}
