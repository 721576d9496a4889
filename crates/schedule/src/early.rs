//! `compactAt auto`: compact once rereading the context has come to cost more than a compaction does.
//!
//! A compaction is paid once, and a large context at every step. When the two sums are equal, the cost of a step,
//! averaged over the time between compactions, is at its lowest. The rule needs no forecast of how long the session
//! will last: whatever it spends on a compaction, it has already lost by doing without one.

use crate::action::NotesState;
use crate::prices::{NOTES_OUTPUT, Prices};
use crate::situation::CompactAt;
use crate::size::ContextSize;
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
    pub size_after: Reported,
    /// What a step has added, on average.
    pub growth: Reported,
    /// The steps until a compaction pays, and the size then. `None` if the window fills first.
    pub due_in: Option<(usize, Reported)>,
    /// Whether the session has lost too much on notes and compactions to buy more for now.
    pub is_holding_back: bool,
}

impl ContextSize {
    /// Where `auto` stands; `None` if it makes no early compactions here.
    pub fn outlook(&self) -> Option<Outlook> {
        let (prices, entries, size_after) = (self.auto_prices()?, self.entries(), self.early_size_after());
        let excess = |size: Reported| (prices.reread(size) - prices.reread(size_after)).max(0.0);
        let sizes: Vec<_> = entries.steps().map(|at| self.size - self.tail_from(at)).collect();
        let reread = sizes.iter().copied().map(excess).sum();
        let growth = sizes.first().map_or(USUAL_GROWTH, |&first| (self.size - first) / sizes.len() as u64);

        let rewritten = size_after - self.overhead;
        let rewrite = prices.write(rewritten + REREAD, size_after) - prices.read(rewritten, size_after);
        let price = |size: Reported| rewrite + self.notes_price(size, self.early_tail(), false);
        let future = (0..MOST_STEPS_AHEAD).map(|steps| (steps, self.size + growth.max(LEAST_GROWTH) * steps as u64));
        let (mut paid, mut billed): (f64, f64) = (reread, 0.0);
        let is_due = |&(steps, size): &(usize, Reported)| {
            let is_due = paid >= price(size) && self.can_afford(billed);
            paid += excess(size);
            billed += prices.reread(size) + prices.write(growth, size);
            is_due && sizes.len() + steps >= FEWEST_STEPS && size > self.not_asking_until
        };
        let fits = |&(_, size): &(usize, Reported)| self.trigger().is_none_or(|trigger| size <= trigger);
        let due_in = future.take_while(fits).find(is_due);
        let is_holding_back = !self.can_afford(0.0);
        Some(Outlook { reread, price: price(self.size), size_after, growth, due_in, is_holding_back })
    }

    /// The size at which the next compaction is expected, if one ever is.
    pub fn next_compaction(&self) -> Option<Reported> {
        let early = self.outlook().and_then(|outlook| outlook.due_in).map(|(_, size)| size);
        early.or(self.trigger().filter(|_| self.situation.window > Some(Reported(0)) || self.compact_at().is_some()))
    }

    /// About what notes on all before the cut cost now.
    pub fn notes_price_at(&self, cut: usize) -> f64 {
        self.notes_price(self.size, self.tail_from(cut), self.situation.is_cache_cold)
    }

    /// Whether a compaction pays at once, because the whole context is about to be written to the cache anyway.
    pub(crate) fn pays_while_cold(&self, has_notes: bool) -> bool {
        let Some(prices) = self.auto_prices().filter(|_| self.situation.is_cache_cold) else { return false };
        let write = |size: Reported| prices.write(size, size);
        // Notes that are bought in a pause are lost if the user does not come back, which may well be.
        let notes = if has_notes { 0.0 } else { 2.0 * self.notes_price(self.size, self.early_tail(), true) };
        let saving = write(self.size) - write(self.early_size_after() + REREAD);
        saving > notes && self.size > self.not_asking_until && self.can_afford(0.0)
    }

    /// The cut of an early compaction, if it is worth making.
    pub(crate) fn early_cut(&self) -> Option<usize> {
        let entries = self.entries();
        let cut = entries.cut_keeping(self.scale.estimated(self.early_tail()))?.min(entries.first_unseen());
        self.is_worth_compacting(cut).then_some(cut)
    }

    /// Notes that have been bought are used, whatever the account says.
    fn can_afford(&self, billed_meanwhile: f64) -> bool {
        matches!(self.situation.notes, NotesState::Writing | NotesState::Complete { .. })
            || self.situation.account.allows_notes(billed_meanwhile)
    }

    /// A part of the usual tail, since the notes have read it and the steps that pass meanwhile are kept too.
    fn early_tail(&self) -> Reported {
        self.situation.pi.keep_recent.min(self.space() / 2) / 4
    }

    fn early_size_after(&self) -> Reported {
        let checkpoint = self.entries().head.summary.max(USUAL_CHECKPOINT.min(self.largest_checkpoint()));
        self.overhead + self.scale.reported(checkpoint) + self.early_tail()
    }

    fn notes_price(&self, size: Reported, tail: Reported, is_cache_cold: bool) -> f64 {
        let summary = self.scale.reported(self.entries().head.summary);
        // In a small window, new notes are asked to be no more than this part of a checkpoint.
        let output = NOTES_OUTPUT.min(self.scale.reported(self.largest_checkpoint() / 4));
        self.situation.economy.notes([size, summary, size - self.overhead - summary - tail, output], is_cache_cold)
    }

    fn auto_prices(&self) -> Option<&Prices> {
        let prices = &self.situation.economy.conversation;
        (self.situation.compact_at == CompactAt::Auto && prices.is_known() && !self.is_small()).then_some(prices)
    }
}
