//! What the model sees now, as sizes.

use std::ops::Range;

use crate::tokens::{Estimated, Reported};

/// The system prompt, the last summary, and the entries since its cut.
#[derive(Debug, Clone, Default)]
pub struct EntrySizes {
    /// What comes before the entries.
    pub head: Head,
    items: Vec<Item>,
    /// For each item, the tokens up to and including it.
    sums: Vec<Estimated>,
}

/// What is known of a context apart from its entries.
#[derive(Debug, Clone, Copy, Default)]
pub struct Head {
    /// The position of the first entry.
    pub first_kept: usize,
    /// The system prompt and tools.
    pub system: Estimated,
    /// The last compaction's summary.
    pub summary: Estimated,
    /// The position of the last compaction.
    pub compaction: Option<usize>,
    /// The position of the last context edit.
    pub last_edit: Option<usize>,
    /// Up to this size, an undo keeps automatic compaction away.
    pub held_until: Reported,
}

/// One entry.
#[derive(Debug, Clone, Copy, Default)]
pub struct Item {
    /// What it is.
    pub kind: Kind,
    /// Its size, with edits applied.
    pub tokens: Estimated,
    /// Whether the kept tail may start here.
    pub can_cut: bool,
    /// For a reply, the provider's count of the context up to and including it.
    pub reported: Option<Reported>,
}

/// The kinds of entry that the schedule tells apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// A message from the user or an extension.
    Input,
    /// A message from the model.
    Reply,
    /// A tool's result.
    Result,
    /// Anything else. Pi lets none of it be edited.
    #[default]
    Fixed,
}

impl Item {
    /// A reply at which the tail may start.
    pub const fn reply(tokens: Estimated) -> Self {
        Self { kind: Kind::Reply, tokens, can_cut: true, reported: None }
    }

    fn is_step(&self) -> bool {
        self.kind == Kind::Reply && self.tokens > Estimated(0)
    }
}

impl EntrySizes {
    /// `items` start at `head.first_kept`, and run to the end of the branch.
    pub fn new(head: Head, items: impl IntoIterator<Item = Item>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let running = |sum: &mut Estimated, item: &Item| {
            *sum = *sum + item.tokens;
            Some(*sum)
        };
        Self { head, sums: items.iter().scan(Estimated(0), running).collect(), items }
    }

    /// The length of the branch.
    pub fn end(&self) -> usize {
        self.head.first_kept + self.items.len()
    }

    /// The size of the entries before `cut`.
    pub fn before(&self, cut: usize) -> Estimated {
        let count = cut.min(self.end()).saturating_sub(self.head.first_kept);
        count.checked_sub(1).map_or(Estimated(0), |last| self.sums[last])
    }

    /// The size of the entries from `cut` on.
    pub fn tail(&self, cut: usize) -> Estimated {
        self.before(self.end()) - self.before(cut)
    }

    /// What a compaction at `cut` takes out: the last summary, and the entries before the cut.
    pub fn replaced(&self, cut: usize) -> Estimated {
        self.head.summary + self.before(cut)
    }

    /// The size of a request that ends before `position`.
    pub(crate) fn size_at(&self, position: usize) -> Estimated {
        self.head.system + self.replaced(position)
    }

    pub(crate) fn item(&self, position: usize) -> &Item {
        &self.items[position - self.head.first_kept]
    }

    pub(crate) fn positions(&self) -> Range<usize> {
        self.head.first_kept..self.end()
    }

    /// The positions of the replies since the last compaction.
    pub(crate) fn steps(&self) -> impl Iterator<Item = usize> {
        self.since(self.head.compaction).filter(|&at| self.item(at).is_step())
    }

    /// The earliest cut that keeps at most `keep`. If even the last possible cut keeps more, it is that one.
    pub(crate) fn cut_keeping(&self, keep: Estimated) -> Option<usize> {
        let mut cuts = self.positions().rev().filter(|&at| self.item(at).can_cut);
        let last = cuts.next()?;
        Some(cuts.take_while(|&at| self.tail(at) <= keep).last().unwrap_or(last))
    }

    /// Where the messages start that the model has yet to answer: tool results with their calls, or a new request.
    pub(crate) fn first_unseen(&self) -> usize {
        let reply = self.positions().rfind(|&at| self.item(at).is_step());
        let after_reply = reply.map_or(self.head.first_kept, |at| at + 1);
        match (after_reply..self.end()).find(|&at| self.item(at).tokens > Estimated(0)) {
            Some(next) if self.item(next).kind == Kind::Result => reply.unwrap_or(self.head.first_kept),
            next => next.unwrap_or(self.end()),
        }
    }

    /// The position up to which the provider last counted this very context, and its count.
    pub(crate) fn last_report(&self) -> Option<(usize, Reported)> {
        let changed = self.head.compaction.max(self.head.last_edit);
        let (end, reported) = self.since(changed).rev().find_map(|at| Some((at + 1, self.item(at).reported?)))?;
        // A figure far below our own is no measure of the context: some providers report only uncached tokens.
        (reported.0 * 3 > self.size_at(end).0).then_some((end, reported))
    }

    pub(crate) fn shrink(&mut self, position: usize, saved: Estimated) {
        let index = position - self.head.first_kept;
        self.items[index].tokens = self.items[index].tokens - saved;
        self.sums[index..].iter_mut().for_each(|sum| *sum = *sum - saved);
    }

    fn since(&self, position: Option<usize>) -> Range<usize> {
        position.unwrap_or(0).max(self.head.first_kept)..self.end()
    }
}
