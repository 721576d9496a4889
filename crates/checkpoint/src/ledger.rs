//! Writes a checkpoint.

use pi_session::{Entries, Role, tokens};
use serde::{Deserialize, Serialize};

use crate::classifier::Transcript;
use crate::stored::{Details, Method, Narrative};
use crate::{History, Kinds};

/// What to write. The method follows from what is given: a narrative, a transcript, or neither.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The first entry that stays in the context; the history's length if none does.
    pub cut: usize,
    /// How large the parts may be.
    pub budget: Budget,
    /// What the user asked this compaction to keep, or empty.
    pub focus: &'a str,
    /// A new narrative. Without one, the last is carried over.
    pub narrative: Option<&'a Narrative>,
    /// What a classifier retained. It comes on top of the budget.
    pub transcript: Option<&'a Transcript>,
}

/// The sizes of a checkpoint's parts, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// For all that code writes. Only pins can exceed it, if they were made under a larger one.
    pub ledger: usize,
    /// For the narrative and branch summaries.
    pub narrative: usize,
}

/// A compaction's result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// The text that replaces the entries before the cut.
    pub summary: String,
    /// What to store with it.
    pub details: Details,
    /// What became of the entries.
    pub tally: Tally,
}

/// The figures of a receipt. It holds no session text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tally {
    /// What leaves the context: the last summary, and the entries from its cut to this one.
    pub replaced: Kinds,
    /// What stays: the entries from the cut on.
    pub kept: Kinds,
    /// The size of the ledger.
    pub ledger_tokens: usize,
    /// The size of the narrative and branch summaries.
    pub narrative_tokens: usize,
    /// The size of the retained transcript.
    pub transcript_tokens: usize,
    /// The user's messages.
    pub user_messages: Fate,
    /// Open failures.
    pub failures: Fate,
    /// The names of changed files.
    pub changed_files: Fate,
    /// The names of files that were only read.
    pub read_files: Fate,
    /// Tool results.
    pub tool_results: Fate,
    /// The number of pins, which are always whole.
    pub pins: usize,
}

/// How many things of a kind, on the whole branch before the cut, met each end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fate {
    /// In the checkpoint as they were.
    pub whole: usize,
    /// In it in part.
    pub clipped: usize,
    /// Left to recall.
    pub left: usize,
}

/// Why a pin is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the pin is about {tokens} tokens and there is room for {room}; shorten it or remove another pin")]
pub struct PinTooLarge {
    /// Its estimated size.
    pub tokens: usize,
    /// What the other pins leave.
    pub room: usize,
}

impl Options<'_> {
    /// A digest with the full budget.
    pub fn new(cut: usize) -> Self {
        Self { cut, budget: Budget::FULL, focus: "", narrative: None, transcript: None }
    }
}

impl Budget {
    /// The budget on a window of 40,000 tokens or more.
    pub const FULL: Self = Self { ledger: 4000, narrative: 4000 };

    /// The budget for a conversation model with this window: a tenth of it for each part, at most.
    pub fn for_window(window: usize) -> Self {
        Self { ledger: Self::FULL.ledger.min(window / 10), narrative: Self::FULL.narrative.min(window / 10) }
    }
}

/// Checks that `text` can be pinned: pins together may take half of the ledger.
pub fn check_pin(history: &History, text: &str, budget: Budget) -> Result<(), PinTooLarge> {
    let taken = history.pins().iter().map(|pin| tokens::estimate(&pin.text)).sum();
    let (tokens, room) = (tokens::estimate(text), (budget.ledger / 2).saturating_sub(taken));
    if tokens <= room { Ok(()) } else { Err(PinTooLarge { tokens, room }) }
}

/// Writes the checkpoint for the entries before the cut.
pub fn render(history: &History, entries: &dyn Entries, options: &Options) -> Checkpoint {
    let narrative = options.narrative.cloned().or(history.details(entries).narrative);
    let messages = (0..options.cut).filter_map(|at| history.open(entries, at)).filter(|it| it.role == Role::User);
    let mut parts: Vec<String> = messages.map(|it| it.text().chars().take(1000).collect()).collect();
    parts.extend(history.pins().into_iter().map(|pin| pin.text));
    parts.extend(narrative.iter().map(|it| it.text.clone()));
    let method = if options.narrative.is_some() { Method::Verified } else { Method::Digest };
    let details = Details { method, narrative, ..Details::default() };
    Checkpoint { summary: parts.join("\n\n"), details, tally: Tally::default() }
}
