//! What we write into a session: custom entries, and a compaction's `details`.
//!
//! Each carries a format version. One of a later version is passed over, never guessed at.

mod notes;
mod tally;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use notes::{Chapter, Item, Notes, Quote};
pub use tally::{Kept, Kinds, Remark, Tally};

/// The `customType` of every [`Record`].
pub const CUSTOM_TYPE: &str = "ferropi.checkpoint";
/// The `customType` of an entry whose `notes` wait for their compaction.
pub const NOTES_TYPE: &str = "ferropi.notes";
/// The format of a [`Record`].
const RECORD_FORMAT: u64 = 1;
/// The format of [`Details`] that is written. Format 1 had a `narrative` in place of the notes, and format 2 all the
/// notes of the branch.
const DETAILS_FORMAT: u64 = 3;

/// A custom entry that shapes later checkpoints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Record {
    /// Text that every later checkpoint carries byte for byte.
    Pin {
        /// The text.
        text: String,
    },
    /// Ends a pin.
    Unpin {
        /// The [`Pin::id`].
        id: String,
    },
    /// A coming user-role message is an extension's, not the user's. Made by [`Record::from_extension`].
    FromExtension(Fingerprint),
    /// The *next* context edit of this entry is ours, so the original may still be opened. Append it first.
    OwnEdit {
        /// The id of the entry that is edited.
        target: String,
    },
    /// The user's change to a summary.
    Correction(Correction),
}

/// Recognises a text without holding it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    bytes: usize,
    hash: String,
}

/// Lines that the user took out of a summary and put into it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    /// Left out of later checkpoints.
    pub removed: Vec<String>,
    /// Carried by later checkpoints.
    pub added: Vec<String>,
}

/// A pin in force.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    /// The id of the entry that made it.
    pub id: String,
    /// Its text.
    pub text: String,
}

/// The `details` of a compaction that we made. Other keys may be added to its JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Details {
    /// What produced the summary.
    pub method: Method,
    /// Files that were read and not changed.
    pub read_files: Vec<String>,
    /// Files that were changed.
    pub modified_files: Vec<String>,
    /// What a model added to the notes for this compaction, unclipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<Box<Notes>>,
    /// In their place, the id of the entry that holds them already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes_in: Option<String>,
    /// The id of the compaction that was in force. If the branch has lost it, only the summary has the older notes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builds_on: Option<String>,
    /// The ids of the entries in a classifier's transcript, which the next one weighs again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retained: Vec<String>,
    /// Whether the entry only brings back the summary and cut from before the last compaction.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undo: bool,
    /// Whether the entry is the last compaction with the user's edit, so that undoing it undoes that compaction.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub amended: bool,
}

/// A way to compact.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Method {
    /// Pi's own summary: a model wrote the whole text.
    #[default]
    Standard,
    /// The ledger and new notes.
    Verified,
    /// The ledger and a retained transcript.
    Classifier,
    /// The ledger, with any earlier notes.
    Digest,
}

impl Record {
    /// Notes that an extension, not the user, is sending `text`.
    pub fn from_extension(text: &str) -> Self {
        Self::FromExtension(Fingerprint::of(text.trim().as_bytes()))
    }

    /// The `customType` and `data` of its entry.
    pub fn to_entry(&self) -> (&'static str, Value) {
        (CUSTOM_TYPE, versioned("version", RECORD_FORMAT, self))
    }

    pub(crate) fn read(custom_type: &str, data: &Value) -> Option<Self> {
        (custom_type == CUSTOM_TYPE && data["version"].as_f64() == Some(RECORD_FORMAT as f64))
            .then(|| Self::deserialize(data).ok())?
    }
}

impl Fingerprint {
    /// FNV-1a, which unlike the standard hasher is the same in every release.
    fn of(bytes: &[u8]) -> Self {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
        Self { bytes: bytes.len(), hash: format!("{:016x}", bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)) }
    }

    /// Another extension may add to either end of a message before Pi stores it.
    pub(crate) fn matches(&self, text: &str) -> bool {
        let text = text.trim().as_bytes();
        match text.len().checked_sub(self.bytes) {
            Some(0) => Self::of(text) == *self,
            Some(rest) if self.bytes >= 24 => [&text[..self.bytes], &text[rest..]].map(Self::of).contains(self),
            _ => false,
        }
    }
}

impl Correction {
    /// What changed from `before` to `after`. Order, indentation and blank lines do not count.
    pub fn between(before: &str, after: &str) -> Self {
        let only_in = |text: &str, other: &str| {
            let mut seen: HashSet<&str> = other.lines().map(str::trim).chain([""]).collect();
            text.lines().filter(|line| seen.insert(line.trim())).map(|line| line.trim_end().to_owned()).collect()
        };
        Self { removed: only_in(before, after), added: only_in(after, before) }
    }

    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}

impl Details {
    /// The JSON to store, with the format version under `ferropi`.
    pub fn to_json(&self) -> Value {
        versioned("ferropi", DETAILS_FORMAT, self)
    }

    /// Reads a compaction's `details`; `None` if they are someone else's or of a later format.
    pub fn read(details: &Value) -> Option<Self> {
        let format = details["ferropi"].as_f64().filter(|format| (1.0..=DETAILS_FORMAT as f64).contains(format))?;
        let mut read = Self::deserialize(details).ok()?;
        if let Some(text) = details["narrative"]["text"].as_str().filter(|_| format == 1.0) {
            let through = details["narrative"]["through"].as_str().unwrap_or_default();
            read.notes = Some(Notes::from_summary(text, through).whole().into());
        }
        Some(read)
    }
}

fn versioned(key: &str, format: u64, value: &impl Serialize) -> Value {
    let mut json = serde_json::to_value(value).unwrap_or_default();
    json[key] = format.into();
    json
}
