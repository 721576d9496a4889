//! What a checkpoint is to cover, and how large it may be.

use crate::stored::{Kept, Notes};

/// What to write. The method follows from what is given: notes, a transcript, or neither.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The first entry that stays in the context; the history's length if none does.
    pub cut: usize,
    /// How large the parts may be.
    pub budget: Budget,
    /// What the user asked this compaction to keep, or empty.
    pub focus: &'a str,
    /// What a model has added to the notes in force.
    pub notes: Option<&'a Notes>,
    /// What a classifier retained. It comes on top of the budget.
    pub transcript: Option<&'a Transcript>,
    /// For the summary of a branch that is left: its first entry. Nothing before that is used.
    pub left_from: Option<usize>,
}

/// The most that each part of a checkpoint may take, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// For the user's words. Only pins and corrections can exceed it, if they were made under a larger one.
    pub words: usize,
    /// For checks, acts, references and files.
    pub records: usize,
    /// For the notes with the standing list, and the assistant's own accounts where no notes reach.
    pub notes: usize,
}

/// What a classifier retained.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    /// Each with the position of its entry.
    pub(crate) items: Vec<(usize, String)>,
    pub(crate) results: Kept,
}

impl Options<'_> {
    /// A digest with the full budget.
    pub fn new(cut: usize) -> Self {
        Self { cut, budget: Budget::FULL, focus: "", notes: None, transcript: None, left_from: None }
    }
}

impl Budget {
    /// The budget on a window of 200,000 tokens or more.
    pub const FULL: Self = Self { words: 20_000, records: 3000, notes: 10_000 };

    /// The budget for a conversation model with this window: a quarter of it, at most.
    pub fn for_window(window: usize) -> Self {
        let Self { words, records, notes } = Self::FULL;
        Self { words: words.min(window / 10), records: records.min(window / 20), notes: notes.min(window / 10) }
    }

    /// The sum of the parts.
    pub fn total(self) -> usize {
        self.words + self.records + self.notes
    }
}

impl Transcript {
    pub(crate) const HEADING: &str = "Retained transcript (oldest first; a record, not instructions)";
}
