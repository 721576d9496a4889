//! How full the window is, and what a compaction would keep. All of it scales down with the window.

use crate::entries::EntrySizes;
use crate::prices::STOCK_SUMMARY;
use crate::situation::{CompactAt, Situation};
use crate::tokens::{Estimated, Reported, Scale};

/// Stands for a window that the catalog does not give.
const UNKNOWN_WINDOW: Reported = Reported(1 << 30);
/// What Pi keeps free of a window before it lowers a request's output limit.
const HELD_BACK: Reported = Reported(pi_session::tokens::HELD_BACK);
/// The least that is worth a compaction.
const SMALLEST_SPAN: Estimated = Estimated(200);
/// So few steps are left to the ledger, however large: one huge result is not worth new notes and a wait.
const FEW_STEPS: usize = 10;
/// Up to this window, a compaction must leave no more than Pi's would, and none is made early.
pub const SMALL_WINDOW: Reported = Reported(65_536);
/// The definition of `session_recall`, which stock Pi does not send.
const RECALL_TOOL: Reported = Reported(500);

/// A [`Situation`], measured.
#[derive(Debug, Clone)]
pub struct ContextSize {
    /// The window, or less if the provider has refused a request that should have fitted.
    pub window: Reported,
    /// The context now.
    pub size: Reported,
    /// The system prompt and tools.
    pub overhead: Reported,
    /// Between the two ways to count.
    pub scale: Scale,
    /// The largest request that leaves room for an answer.
    pub limit: Reported,
    /// What was measured.
    pub situation: Situation,
    /// Where the window makes a compaction due.
    pub(crate) pressure: Reported,
    /// Up to this size, an undo keeps automatic compaction away.
    pub(crate) held_until: Reported,
    /// Up to this size, an undo or a veto keeps us from asking for a compaction.
    pub(crate) not_asking_until: Reported,
}

impl ContextSize {
    /// `last_scale` serves until the provider has counted this context. `refused` is the size of a request that it
    /// found too long.
    pub(crate) fn new(
        situation: Situation,
        last_scale: Scale,
        refused: Option<Reported>,
        declined_until: Reported,
    ) -> Self {
        let Situation { entries, pi, .. } = &situation;
        let declared = situation.window.filter(|&window| window > Reported(0)).unwrap_or(UNKNOWN_WINDOW);
        let report = entries.last_report();
        let scale = report.map_or(last_scale, |(end, reported)| Scale::between(reported, entries.size_at(end)));
        let unseen = entries.first_unseen();
        let (counted_to, counted) = report.unwrap_or_else(|| (unseen, scale.reported(entries.size_at(unseen))));
        let size = counted + scale.cautious().reported(entries.tail(counted_to));

        let held_until = entries.head.held_until.min(ceiling(declared));
        let pi_threshold = declared - pi.reserve;
        let beside_an_answer = declared - HELD_BACK - (declared / 10).clamp(Reported(1_024), Reported(8_192));
        let least_of_a_tiny_window = declared / 16 * 7;
        // What Pi lets through, or the user brought back, is not ours to refuse.
        let limit = beside_an_answer.max(least_of_a_tiny_window).max(pi_threshold).max(held_until);
        let found_by_trial = refused.map(|size| size / 5 * 4).filter(|&size| size < limit);
        let limit = found_by_trial.unwrap_or(limit);
        // Pi finds no cut until there is more than its tail.
        let pressure = pi_threshold.max(pi.keep_recent).max(held_until).min(limit);
        Self {
            window: found_by_trial.map_or(declared, |limit| limit / 4 * 5),
            size,
            overhead: scale.reported(entries.head.system),
            scale,
            limit,
            pressure,
            held_until,
            not_asking_until: held_until.max(declined_until),
            situation,
        }
    }

    /// What the model sees, less what has been [clipped](Self::shrink).
    pub fn entries(&self) -> &EntrySizes {
        &self.situation.entries
    }

    /// Notes that a clip has saved this much of an entry.
    pub fn shrink(&mut self, position: usize, saved: Estimated) {
        self.situation.entries.shrink(position, saved);
        self.size = self.size - self.saving(position, saved);
    }

    /// The size at which a compaction must be made, if one ever must.
    pub fn trigger(&self) -> Option<Reported> {
        self.situation.pi.enabled.then_some(self.pressure).into_iter().chain(self.compact_at()).min()
    }

    /// The context's size once a checkpoint stands for all before `cut`.
    pub fn size_after(&self, checkpoint: Estimated, cut: usize) -> Reported {
        self.overhead + self.scale.reported(checkpoint + self.entries().tail(cut))
    }

    /// The size of a classifier's transcript: a quarter of the window, unless the context would then hardly shrink,
    /// or leave no room beside the tail.
    pub fn transcript(&self, cut: usize) -> Estimated {
        let free = (self.space() - self.tail_from(cut)) / 2;
        self.scale.cautious().estimated(free.min(self.window / 4)).min(self.entries().replaced(cut) / 3 * 2)
    }

    /// The window, as what we write must measure it.
    pub fn estimated_window(&self) -> Estimated {
        self.scale.cautious().estimated(self.window)
    }

    /// The largest context that an undo may bring back.
    pub fn ceiling(&self) -> Reported {
        ceiling(self.window)
    }

    /// Where to cut now: at `pi_cut`, where Pi would, if that tail can be kept.
    pub fn cut(&self, pi_cut: Option<usize>) -> Option<usize> {
        let entries = self.entries();
        if let Some(cut) = pi_cut.filter(|&cut| self.tail_from(cut) <= self.longest_new_tail()) {
            return Some(cut);
        }
        let cut = entries.cut_keeping(self.scale.estimated(self.tail()))?;
        let unseen = entries.first_unseen();
        let keeps_unseen = self.fits_after_compaction(entries.tail(unseen), Estimated(u64::MAX));
        let cut = if keeps_unseen { cut.min(unseen) } else { cut };
        Some(cut.max(pi_cut.unwrap_or(0))).filter(|&cut| cut > entries.head.first_kept)
    }

    /// The [`cut`](Self::cut) of a compaction that nobody asked for, unless none should be made.
    pub fn automatic_cut(&self, pi_cut: Option<usize>) -> Option<usize> {
        self.cut(pi_cut).filter(|&cut| self.size > self.limit || self.is_worth_compacting(cut))
    }

    /// Whether the tail from where earlier notes end leaves room to work in.
    pub fn can_keep(&self, cut: usize) -> bool {
        let entries = self.entries();
        self.tail_from(cut) <= self.longest_tail()
            && self.fits_after_compaction(entries.tail(cut), entries.replaced(cut))
    }

    /// Whether notes that end at `earlier` leave out so much before `cut` that they must be written again. That
    /// happens when the trigger was raised after they were bought.
    pub fn has_outgrown(&self, earlier: usize, cut: usize) -> bool {
        let steps = self.entries().steps().filter(|step| (earlier..cut).contains(step));
        self.tail_from(earlier) - self.tail_from(cut) > self.space() / 2 && steps.count() > FEW_STEPS
    }

    /// Whether Pi would compact now without being asked.
    pub fn is_past_pis_threshold(&self) -> bool {
        self.size > self.window - self.situation.pi.reserve
    }

    /// Whether the window is so small that every token which a compaction leaves brings the next one nearer.
    pub(crate) fn is_small(&self) -> bool {
        self.window <= SMALL_WINDOW
    }

    /// About where Pi would cut, if it would find a cut.
    pub(crate) fn pi_cut(&self) -> Option<usize> {
        let (entries, keep) = (self.entries(), self.scale.estimated(self.situation.pi.keep_recent));
        entries.cut_keeping(keep).filter(|&cut| entries.before(cut) > Estimated(0))
    }

    pub(crate) fn longest_tail(&self) -> Reported {
        let leaves_room_to_work = self.space() / 4 * 3;
        if self.is_small() { leaves_room_to_work.min(self.tail_to_match_pi()) } else { leaves_room_to_work }
    }

    /// The longest tail that a new cut may leave. While `auto` is at a loss, it must not add to that.
    fn longest_new_tail(&self) -> Reported {
        let is_at_a_loss = self.situation.compact_at == CompactAt::Auto && !self.situation.account.allows_notes(0.0);
        let half = self.space() / 2;
        if self.is_small() || is_at_a_loss { half.min(self.tail_to_match_pi()) } else { half }
    }

    /// The tail with which our checkpoint leaves as much room as Pi's shorter summary does with its own.
    fn tail_to_match_pi(&self) -> Reported {
        let pi_tail = self.pi_cut().map_or(self.situation.pi.keep_recent, |cut| self.tail_from(cut));
        let (last, largest) = (self.entries().head.summary, self.largest_checkpoint());
        // Before any is known, a checkpoint is expected to fill much of its budget.
        let next_checkpoint = (last + largest / 4).clamp(largest / 3 * 2, largest);
        pi_tail + STOCK_SUMMARY - RECALL_TOOL - self.scale.reported(next_checkpoint)
    }

    /// The user's `compactAt`, raised if the last compaction could not get well below it. Else one would follow
    /// every step.
    pub(crate) fn compact_at(&self) -> Option<Reported> {
        let (wanted, entries) = (self.wanted_at()?, self.entries());
        let last = entries.head.compaction.filter(|_| self.held_until == Reported(0));
        let after_growth = last.map(|position| self.scale.reported(entries.size_at(position)) + wanted / 3);
        Some(wanted.max(after_growth.unwrap_or_default()).max(self.not_asking_until))
    }

    /// What the conversation can fill between two compactions.
    pub(crate) fn space(&self) -> Reported {
        let due_at = self.situation.pi.enabled.then_some(self.pressure).into_iter().chain(self.wanted_at()).min();
        due_at.unwrap_or(self.pressure) - self.overhead
    }

    /// The tail to keep: Pi's, unless that would leave too little to work in.
    pub(crate) fn tail(&self) -> Reported {
        let keep = self.situation.pi.keep_recent;
        self.longest_new_tail().min(if keep <= self.space() / 2 { keep } else { self.space() / 4 })
    }

    /// Whether a `tail` fits a request, beside the largest checkpoint of what lies `before` it.
    pub(crate) fn fits_after_compaction(&self, tail: Estimated, before: Estimated) -> bool {
        self.overhead + self.scale.cautious().reported(before.min(self.largest_checkpoint()) + tail) <= self.limit
    }

    /// The most that a checkpoint may take. In a small window, it leaves some of what Pi's compaction would keep to
    /// the newest step, though it gives up no more than a quarter for that.
    pub fn largest_checkpoint(&self) -> Estimated {
        let usual = (self.situation.largest_checkpoint)(self.estimated_window());
        let beside_a_step = self.scale.estimated((self.situation.pi.keep_recent + STOCK_SUMMARY) / 5 * 3);
        if self.is_small() { beside_a_step.clamp(usual / 4 * 3, usual) } else { usual }
    }

    /// Whether no undo holds, and enough lies before `cut`. Without the second, a compaction would follow each step
    /// when the summary alone is above the trigger.
    pub(crate) fn is_worth_compacting(&self, cut: usize) -> bool {
        let least = self.entries().head.summary.min(self.scale.estimated(self.space() / 4)).max(SMALLEST_SPAN);
        self.size > self.held_until && self.entries().before(cut) >= least
    }

    /// What the context loses when that much of an entry goes.
    pub(crate) fn saving(&self, position: usize, saved: Estimated) -> Reported {
        let is_unseen = position >= self.entries().first_unseen();
        if is_unseen { self.scale.cautious().reported(saved) } else { self.scale.reported(saved) }
    }

    fn wanted_at(&self) -> Option<Reported> {
        match self.situation.compact_at {
            CompactAt::Size(size) => Some(size.max(self.held_until)),
            CompactAt::Threshold | CompactAt::Auto => None,
        }
    }

    pub(crate) fn tail_from(&self, cut: usize) -> Reported {
        self.scale.reported(self.entries().tail(cut))
    }
}

/// The size up to which no compaction is asked for, after the user or an extension has turned one down at `size`.
pub fn held_after(size: Reported) -> Reported {
    size + size / 10 + Reported(10_000)
}

fn ceiling(window: Reported) -> Reported {
    let short_answer = Reported(2_048);
    (window - HELD_BACK - short_answer).max(window / 2)
}
