//! Entries before Pi has given them an id.

use checkpoint::stored::Record;
use pi_common::reply::Usage;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::details::Details;

/// An entry that a turn boundary can append, in Pi's form.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Draft {
    Compaction(Box<CompactionEntry>),
    Custom {
        custom_type: String,
        data: Value,
    },
    /// Without a replacement, the message is left out.
    ContextEdit {
        target_id: String,
        replacement: Option<Replacement>,
    },
}

/// The fields that Pi's hook and its boundaries both take.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactionEntry {
    pub summary: String,
    pub first_kept_entry_id: String,
    pub details: Details,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Replacement {
    /// Pi's content blocks, with whatever a provider put in them.
    pub content: Value,
}

/// The data of a custom entry of ours. It is stored with its format version.
pub trait OwnEntry: Serialize + Sized {
    const CUSTOM_TYPE: &str;
    const VERSION: u64 = 1;

    fn to_data(&self) -> Value {
        let mut data = json!(self);
        data["version"] = Self::VERSION.into();
        data
    }

    fn draft(&self) -> Draft {
        Draft::Custom { custom_type: Self::CUSTOM_TYPE.into(), data: self.to_data() }
    }

    /// One of a later version is passed over, never guessed at.
    fn from_data(data: &Value) -> Option<Self>
    where
        Self: DeserializeOwned,
    {
        (data["version"].as_f64() == Some(Self::VERSION as f64)).then(|| Self::deserialize(data).ok())?
    }
}

impl From<Record> for Draft {
    fn from(record: Record) -> Self {
        let (custom_type, data) = record.to_entry();
        Self::Custom { custom_type: custom_type.into(), data }
    }
}

impl From<CompactionEntry> for Draft {
    fn from(entry: CompactionEntry) -> Self {
        Self::Compaction(entry.into())
    }
}
