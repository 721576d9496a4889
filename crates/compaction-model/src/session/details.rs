//! The `details` of a compaction that we make.

use checkpoint::stored;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::NAME;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    #[serde(flatten)]
    pub content: Content,
    #[serde(default)]
    source: String,
    /// Under `standard`, who wrote the summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Which model of the chain answered, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chain_entry: Option<usize>,
    /// A stored [`Receipt`](super::Receipt). It has a version of its own, and is carried along even if unreadable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Value>,
    /// After an undo, the size up to which no automatic compaction follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold_until: Option<u64>,
    /// Whether the user asked for it, so that it would have been made without us too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub manual: bool,
}

/// What the method itself stores.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub enum Content {
    Checkpoint(stored::Details),
    /// The details of Pi's own summariser, or of another extension.
    Foreign(Value),
}

impl Details {
    pub fn new(content: Content) -> Self {
        Self {
            content,
            source: NAME.into(),
            model: None,
            chain_entry: None,
            receipt: None,
            hold_until: None,
            manual: false,
        }
    }

    pub fn is_undo(&self) -> bool {
        matches!(&self.content, Content::Checkpoint(details) if details.undo)
    }

    /// The details of the same compaction with the user's edit. Of anyone else's, the file lists are kept.
    pub fn amended(self) -> Self {
        match self.content {
            Content::Checkpoint(details) => {
                Self { content: Content::Checkpoint(stored::Details { amended: true, ..details }), ..self }
            }
            Content::Foreign(theirs) => {
                let list = |key: &str| Vec::deserialize(&theirs[key]).unwrap_or_default();
                let (read_files, modified_files) = (list("readFiles"), list("modifiedFiles"));
                let details = stored::Details { read_files, modified_files, amended: true, ..Default::default() };
                Self::new(Content::Checkpoint(details))
            }
        }
    }
}

impl From<Value> for Content {
    fn from(json: Value) -> Self {
        stored::Details::read(&json).map_or(Self::Foreign(json), Self::Checkpoint)
    }
}

impl From<Content> for Value {
    fn from(content: Content) -> Self {
        match content {
            Content::Checkpoint(details) => details.to_json(),
            Content::Foreign(json) => json,
        }
    }
}
