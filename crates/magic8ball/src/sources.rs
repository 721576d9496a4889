//! What the builder may cite.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::workspace::{Code, Range};

/// What the builder was shown.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Collection {
    pub conversation_truncated: bool,
    pub evidence_calls: usize,
    pub sources: Vec<String>,
    pub evidence: Vec<Source>,
}

/// One citable source, without its content.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub id: String,
    pub scope: Scope,
    pub source: String,
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Conversation,
    Supplied,
    Workspace,
}

impl Source {
    pub fn new(id: &str, scope: Scope, source: &str, truncated: bool) -> Self {
        Self { id: id.into(), scope, source: source.into(), truncated, label: None, range: None, code: None }
    }
}
