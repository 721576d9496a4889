//! The figures of a receipt.

use serde::{Deserialize, Serialize};

/// What became of the entries. It holds no session text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tally {
    /// What leaves the context: the last summary, and the entries from its cut to this one.
    pub replaced: Kinds,
    /// What stays: the entries from the cut on.
    pub kept: Kinds,
    /// The size of the ledger.
    pub ledger_tokens: usize,
    /// The size of the notes.
    #[serde(alias = "narrativeTokens")]
    pub notes_tokens: usize,
    /// The size of the retained transcript.
    pub transcript_tokens: usize,
    /// The user's messages and answers.
    pub user_messages: Kept,
    /// The failures among the last checks.
    pub failures: Kept,
    /// The names of changed files.
    pub changed_files: Kept,
    /// The names of files that were only read.
    pub read_files: Kept,
    /// Tool results.
    pub tool_results: Kept,
    /// The number of pins, which are always whole.
    pub pins: usize,
}

/// How many things of a kind, on the whole branch before the cut, a checkpoint holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    /// In the checkpoint as they were.
    pub whole: usize,
    /// In it in part.
    pub clipped: usize,
    /// Left to recall.
    pub left: usize,
}

/// A fact that stands beside a line of the notes. In a receipt of format 1 it had taken the sentence's place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// What the model wrote.
    pub claim: String,
    /// What the session shows.
    pub fact: String,
}

/// Estimated tokens by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kinds {
    /// User-role messages.
    pub user: usize,
    /// The text of replies.
    pub assistant: usize,
    /// The reasoning in replies.
    pub thinking: usize,
    /// Tool names and arguments.
    pub tool_calls: usize,
    /// Tool results and `!` commands.
    pub tool_results: usize,
    /// Images, wherever they are.
    pub images: usize,
    /// Compaction and branch summaries.
    pub summaries: usize,
    /// Extensions' messages, and roles unknown to us.
    pub other: usize,
}

impl Kinds {
    /// Each kind with its name for people, in a fixed order.
    pub fn rows(&self) -> [(&'static str, usize); 8] {
        [
            ("user", self.user),
            ("assistant", self.assistant),
            ("thinking", self.thinking),
            ("tool calls", self.tool_calls),
            ("tool results", self.tool_results),
            ("images", self.images),
            ("summaries", self.summaries),
            ("other", self.other),
        ]
    }

    /// The sum of all kinds.
    pub fn total(&self) -> usize {
        self.rows().iter().map(|(_, tokens)| tokens).sum()
    }
}
