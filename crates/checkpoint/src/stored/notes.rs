//! What a model added to the notes for one compaction.

use serde::{Deserialize, Serialize};

use crate::notes::parts::{Kind, joined, parts};

/// Format 1 held all the notes of a branch, and not only what was new.
const FORMAT: u64 = 2;

/// What one writing adds to the notes of the compaction in force. Those are the sum of all that were stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    version: Version,
    /// New chapters, and merged ones, in the order in which they were written.
    pub chapters: Vec<Chapter>,
    /// New items of the standing list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Item>,
    /// The items that no longer hold, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub struck: Vec<Item>,
    /// In format 1, the user's wishes as a model worded them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) wishes: String,
    /// Where the work stood at the end of the newest chapter, if the model said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// What was to be done next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_steps: Option<String>,
    /// An answer that is no chapter, on what followed the last one. That stretch is offered again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unheaded: String,
}

/// The notes on one stretch of the branch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chapter {
    /// The work, decisions and findings, under their headings.
    pub text: String,
    /// The id of the last entry that it covers; empty if it covers none.
    pub through: String,
    /// Whether it was written to another prompt than ours, as Pi's own summary is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_foreign: bool,
    /// The numbers of the first and the last part that it stands for, from 1. Without them, it is the next part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parts: Option<(usize, usize)>,
    /// How many merges its oldest text has been through.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub merges: usize,
}

/// An item of the standing list, or the reason for striking it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// Its number, which never changes.
    pub number: usize,
    /// What the model wrote.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The user's words that it points to, which make it a wish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<Quote>,
}

/// Words that code found in a message of the user's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    /// The id of the message.
    pub entry: String,
    /// Whole sentences of it.
    pub words: String,
}

/// A format that we can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct Version(u64);

impl Notes {
    /// Anyone's summary as notes. All but its plans is a chapter, since nothing will write that again.
    pub(crate) fn from_summary(summary: &str, through: &str) -> Self {
        let (plans, told): (Vec<_>, Vec<_>) = parts(summary).into_iter().partition(|it| it.kind == Kind::NextSteps);
        let text: String = told.iter().map(|part| part.headed()).collect();
        let chapter =
            Chapter { text: text.trim().into(), through: through.into(), is_foreign: true, ..Chapter::default() };
        let (state, next_steps) = (Some(String::new()), Some(joined(plans.iter()).trim().to_owned()));
        Self { chapters: vec![chapter], state, next_steps, ..Self::default() }
    }

    /// The same notes in place of all earlier ones, as in format 1.
    pub(super) fn whole(self) -> Self {
        Self { version: Version(1), ..self }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.version.0 == 1
    }

    /// The id of the last entry that the new chapters cover, or empty.
    pub fn through(&self) -> &str {
        self.chapters.iter().rfind(|chapter| chapter.merges == 0).map_or("", |chapter| &chapter.through)
    }

    /// Every text that a model wrote. The user's words are in their own messages, where they can be hidden.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let items = self.items.iter().map(|item| &item.text);
        let now = [&self.wishes].into_iter().chain(&self.state).chain(&self.next_steps).chain([&self.unheaded]);
        let all = self.chapters.iter().map(|chapter| &chapter.text).chain(items).chain(now);
        all.map(String::as_str).filter(|text| !text.is_empty())
    }
}

impl Default for Version {
    fn default() -> Self {
        Self(FORMAT)
    }
}

impl TryFrom<f64> for Version {
    type Error = &'static str;

    fn try_from(format: f64) -> Result<Self, Self::Error> {
        (1..=FORMAT).find(|known| *known as f64 == format).map(Self).ok_or("notes of a later format")
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
