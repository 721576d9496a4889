//! The compactions on the branch: which is in force, and which it replaced.

use std::sync::Arc;

use crate::stored::{Details, Notes};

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

/// What a compaction adds to the notes.
pub enum Added {
    Nothing,
    Notes(Arc<Notes>),
    /// Its summary, which stands for the entries before `cut`.
    Summary {
        cut: usize,
    },
}

#[derive(Default)]
pub struct Compactions(Vec<Compacted>);

struct Compacted {
    context: Context,
    added: Added,
    /// Indexes into the list: the one whose summary this shows (itself, unless it is an undo), and the one that was
    /// in force before this.
    shows: Option<usize>,
    replaced: Option<usize>,
}

impl Compactions {
    pub fn push(&mut self, context: Context, details: &Details, added: Added) {
        let before_last = self.shown().and_then(|last| last.replaced);
        let replaced = if details.amended { before_last } else { self.0.last().and_then(|last| last.shows) };
        let shows = if details.undo { before_last } else { Some(self.0.len()) };
        self.0.push(Compacted { context, added, shows, replaced });
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.retain(|compacted| compacted.context.compaction < Some(len));
    }

    /// What the last compaction entry left.
    pub fn last(&self) -> Context {
        self.0.last().map(|compacted| compacted.context).unwrap_or_default()
    }

    /// What the compaction in force left. Undone ones, and their undoing, are passed over.
    pub fn in_force(&self) -> Option<Context> {
        Some(self.shown()?.context)
    }

    /// What the compaction in force replaced.
    pub fn replaced(&self) -> Option<Context> {
        Some(self.0[self.shown()?.replaced?].context)
    }

    /// What the compaction at `position` added.
    pub fn added(&self, position: usize) -> Option<&Added> {
        let index = self.0.binary_search_by_key(&Some(position), |compacted| compacted.context.compaction).ok()?;
        Some(&self.0[index].added)
    }

    /// What the compaction in force and those before it added, oldest first, each with its position.
    pub fn additions(&self) -> Vec<(usize, &Added)> {
        let mut additions: Vec<(usize, &Added)> = Vec::new();
        for compacted in std::iter::successors(self.shown(), |later| Some(&self.0[later.replaced?])) {
            match (additions.last(), &compacted.added) {
                (Some((_, Added::Notes(later))), _) if later.is_whole() => break,
                // The later of two summaries was made from the earlier.
                (Some((_, Added::Summary { .. })), Added::Summary { .. }) => {}
                (_, added) => additions.extend(compacted.context.compaction.map(|position| (position, added))),
            }
        }
        additions.reverse();
        additions
    }

    fn shown(&self) -> Option<&Compacted> {
        Some(&self.0[self.0.last()?.shows?])
    }
}
