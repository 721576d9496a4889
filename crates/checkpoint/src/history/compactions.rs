//! The compactions on the branch: which is in force, and what would undo it.

use pi_session::{Body, Compaction, Entries};
use serde::Deserialize;

use super::History;
use crate::stored::{Details, Method, Narrative};

/// What the model sees now: the system prompt, a summary, and the entries from `first_kept` on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// The position of the last compaction entry.
    pub compaction: Option<usize>,
    /// That compaction's cut, or 0.
    pub first_kept: usize,
    /// The estimated size of its summary.
    pub summary_tokens: usize,
    /// The estimated size of the system prompt and tools, if the session records them.
    pub system_tokens: usize,
}

/// The compaction entry that undoes the last compaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restored {
    /// The earlier summary, or one line if there was none.
    pub summary: String,
    /// The earlier cut.
    pub cut: usize,
    /// Details with `undo` set.
    pub details: Details,
}

pub(super) struct Compacted {
    context: Context,
    pub position: usize,
    /// Indexes into `History::compactions`: the one whose summary this shows (itself, unless it is an undo), and
    /// the one that was in force before this.
    shows: Option<usize>,
    replaced: Option<usize>,
}

impl History {
    /// What the model sees now.
    pub fn context(&self) -> Context {
        let mut context = self.compactions.last().map(|compacted| compacted.context).unwrap_or_default();
        let since = context.compaction.filter(|_| context.system_tokens > 0).unwrap_or(0);
        let later = self.system.iter().rev().take_while(|(position, _)| *position >= since);
        context.system_tokens += later.map(|(_, tokens)| tokens).sum::<usize>();
        context
    }

    /// The position of the compaction whose summary is in force. Undone ones, and their undoing, are passed over.
    pub fn compaction_in_force(&self) -> Option<usize> {
        self.in_force().map(|compacted| compacted.position)
    }

    /// What would undo the compaction in force; `None` if there is none.
    pub fn undo(&self, entries: &dyn Entries) -> Option<Restored> {
        let earlier = self.in_force()?.replaced.and_then(|index| self.reopen(&self.compactions[index], entries));
        let restored = earlier.unwrap_or_else(|| Restored {
            summary: "Nothing is summarised: the whole conversation follows.".to_owned(),
            cut: 0,
            details: Details::default(),
        });
        Some(Restored { details: Details { undo: true, ..restored.details }, ..restored })
    }

    /// The details of the compaction in force. Anyone else's summary counts as its narrative.
    pub(crate) fn details(&self, entries: &dyn Entries) -> Details {
        self.in_force().and_then(|compacted| self.reopen(compacted, entries)).map(|it| it.details).unwrap_or_default()
    }

    pub(super) fn add_compaction(&mut self, position: usize, compaction: &Compaction, summary_tokens: usize) {
        let first_kept = self.position(&compaction.first_kept_id).unwrap_or(position);
        let Compaction { system_tokens, .. } = *compaction;
        let context = Context { compaction: Some(position), first_kept, summary_tokens, system_tokens };
        let Details { undo, amended, .. } = Details::read(&compaction.details).unwrap_or_default();
        let before_last = self.in_force().and_then(|last| last.replaced);
        let replaced = if amended { before_last } else { self.compactions.last().and_then(|last| last.shows) };
        let shows = if undo { before_last } else { Some(self.compactions.len()) };
        self.compactions.push(Compacted { context, position, shows, replaced });
    }

    fn in_force(&self) -> Option<&Compacted> {
        Some(&self.compactions[self.compactions.last()?.shows?])
    }

    fn reopen(&self, compacted: &Compacted, entries: &dyn Entries) -> Option<Restored> {
        let Body::Compaction(compaction) = entries.get(compacted.position).into_owned().body else { return None };
        let cut = compacted.context.first_kept;
        let mut details = Details::read(&compaction.details).unwrap_or_else(|| {
            let list = |key: &str| Vec::deserialize(&compaction.details[key]).unwrap_or_default();
            Details { read_files: list("readFiles"), modified_files: list("modifiedFiles"), ..Details::default() }
        });
        if details.method == Method::Standard {
            let through = cut.checked_sub(1).map_or("", |last| self.id(last)).to_owned();
            details.narrative = Some(Narrative { text: compaction.summary.clone(), through });
        }
        Some(Restored { summary: compaction.summary, cut, details })
    }
}
