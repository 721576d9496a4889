//! `compactAt auto`: compact once rereading the context has come to cost more than a compaction does.
//!
//! A compaction is paid once, and a large context at every step. When the two sums are equal, the cost of a step,
//! averaged over the time between compactions, is at its lowest. The rule needs no forecast of how long the session
//! will last: whatever it spends on a compaction, it has already lost by doing without one.

use crate::prices::Economy;
use crate::room::Room;
use crate::situation::CompactAt;
use crate::tokens::{Estimated, Reported};

/// What an agent reads again after a compaction, since the files have left its context.
pub const REREAD: Reported = Reported(12_000);
/// Each compaction costs the agent some detail, so none comes sooner than this after the last merely to save money.
pub const FEWEST_STEPS: usize = 30;
/// The least that a checkpoint is expected to take.
const USUAL_CHECKPOINT: Estimated = Estimated(4_000);
/// The growth of a step, before any has been seen.
const USUAL_GROWTH: Reported = Reported(1_000);
const LEAST_GROWTH: Reported = Reported(100);
/// A forecast looks no further ahead.
const MOST_STEPS_AHEAD: usize = 5_000;

/// Where `auto` stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outlook {
    /// The dollars that the steps since the last compaction have paid for what a compaction takes out.
    pub reread: f64,
    /// The dollars of a compaction: the notes, the cache that is written anew, and the files that are read again.
    pub price: f64,
    /// The size that a compaction is expected to leave.
    pub leaves: Reported,
    /// What a step has added, on average.
    pub growth: Reported,
    /// The steps until a compaction pays, and the size then. `None` if the window fills first.
    pub due_in: Option<(usize, Reported)>,
}

impl Room {
    /// Where `auto` stands; `None` if it is not in force.
    pub fn outlook(&self) -> Option<Outlook> {
        let (economy, context, leaves) = (self.economy()?, self.context(), self.leaves());
        let prices = &economy.conversation;
        let excess = |size: Reported| (prices.reread(size) - prices.reread(leaves)).max(0.0);
        let sizes: Vec<_> = context.steps().map(|at| self.size - self.scale.reported(context.tail(at))).collect();
        let reread = sizes.iter().copied().map(excess).sum();
        let growth = sizes.first().map_or(USUAL_GROWTH, |&first| (self.size - first) / sizes.len() as u64);

        let rewritten = leaves - self.overhead;
        let rewrite = prices.write(rewritten + REREAD, leaves) - prices.read(rewritten, leaves);
        let price = |size: Reported| rewrite + self.notes_price(economy, size, false);
        let future = (0..MOST_STEPS_AHEAD).map(|steps| (steps, self.size + growth.max(LEAST_GROWTH) * steps as u64));
        let mut paid: f64 = reread;
        let is_due = |&(steps, size): &(usize, Reported)| {
            let has_paid = paid >= price(size);
            paid += excess(size);
            has_paid && sizes.len() + steps >= FEWEST_STEPS && size > self.held_until
        };
        let fits = |&(_, size): &(usize, Reported)| self.trigger().is_none_or(|trigger| size <= trigger);
        let due_in = future.take_while(fits).find(is_due);
        Some(Outlook { reread, price: price(self.size), leaves, growth, due_in })
    }

    /// Whether a compaction pays at once, because the whole context is about to be written to the cache anyway.
    pub(crate) fn pays_while_cold(&self, has_notes: bool) -> bool {
        let Some(economy) = self.economy().filter(|_| self.situation.is_cache_cold) else { return false };
        let write = |size: Reported| economy.conversation.write(size, size);
        // Notes that are bought in a pause are lost if the user does not come back, which may well be.
        let notes = if has_notes { 0.0 } else { 2.0 * self.notes_price(economy, self.size, true) };
        write(self.size) - write(self.leaves() + REREAD) > notes
    }

    /// The cut of an early compaction, if it is worth making.
    pub(crate) fn early_cut(&self) -> Option<usize> {
        let context = self.context();
        let cut = context.cut_keeping(self.scale.estimated(self.early_tail()))?.min(context.first_unseen());
        self.is_worth_compacting(cut).then_some(cut)
    }

    /// Half of the usual tail, since the steps that pass while the notes are written are kept too.
    fn early_tail(&self) -> Reported {
        self.tail() / 2
    }

    fn leaves(&self) -> Reported {
        let checkpoint = self.context().head.summary.max(USUAL_CHECKPOINT.min(self.largest_checkpoint()));
        self.overhead + self.scale.reported(checkpoint) + self.early_tail()
    }

    fn notes_price(&self, economy: &Economy, size: Reported, is_cache_cold: bool) -> f64 {
        let summary = self.scale.reported(self.context().head.summary);
        economy.notes(size, summary, size - self.overhead - summary - self.early_tail(), is_cache_cold)
    }

    fn economy(&self) -> Option<&Economy> {
        match &self.situation.compact_at {
            CompactAt::Auto(economy) if economy.conversation.is_known() => Some(economy),
            _ => None,
        }
    }
}
