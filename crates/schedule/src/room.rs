//! How full the window is, and what a compaction would keep. All of it scales down with the window.

use crate::context::Context;
use crate::situation::{CompactAt, Situation};
use crate::tokens::{Estimated, Reported, Scale};

/// Stands for a window that the catalog does not give.
const UNKNOWN_WINDOW: Reported = Reported(1 << 30);
/// What Pi keeps free of a window before it lowers a request's output limit.
const HELD_BACK: Reported = Reported(4_096);
/// The least that is worth a compaction.
const SMALLEST_SPAN: Estimated = Estimated(200);
/// So few steps are left to the ledger, however large: one huge result is not worth new notes and a wait.
const FEW_STEPS: usize = 10;
/// Pi's estimate of a Chinese or Japanese text can be this many times too low.
pub(crate) const WORST_UNDERESTIMATE: u64 = 4;

/// A [`Situation`], measured.
#[derive(Debug, Clone)]
pub struct Room {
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
    /// Whether Pi will compact before the next request, if it finds a cut.
    pi_is_due: bool,
}

impl Room {
    /// `last_scale` serves until the provider has counted this context. `refused` is the size of a request that it
    /// found too long.
    pub(crate) fn new(situation: Situation, last_scale: Scale, refused: Option<Reported>) -> Self {
        let Situation { context, pi, .. } = &situation;
        let declared = situation.window.filter(|&window| window > Reported(0)).unwrap_or(UNKNOWN_WINDOW);
        let report = context.last_report();
        let scale = report.map_or(last_scale, |(end, reported)| Scale::between(reported, context.size_at(end)));
        let unseen = context.first_unseen();
        let (counted_to, counted) = report.unwrap_or_else(|| (unseen, scale.reported(context.size_at(unseen))));
        let size = counted + scale.cautious().reported(context.tail(counted_to));

        let held_until = context.head.held_until.min(ceiling(declared));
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
            overhead: scale.reported(context.head.system),
            scale,
            limit,
            pressure,
            held_until,
            pi_is_due: pi.enabled && report.is_some_and(|(_, reported)| reported > pi_threshold.max(held_until)),
            situation,
        }
    }

    /// What the model sees, less what has been [clipped](Self::shrink).
    pub fn context(&self) -> &Context {
        &self.situation.context
    }

    /// Notes that a clip has saved this much of an entry.
    pub fn shrink(&mut self, position: usize, saved: Estimated) {
        self.situation.context.shrink(position, saved);
        self.size = self.size - self.saving(position, saved);
        // After an edit Pi goes by its own estimate.
        self.pi_is_due = false;
    }

    /// The size at which a compaction must be made, if one ever must.
    pub fn trigger(&self) -> Option<Reported> {
        self.situation.pi.enabled.then_some(self.pressure).into_iter().chain(self.compact_at()).min()
    }

    /// The context's size once a checkpoint stands for all before `cut`.
    pub fn size_after(&self, checkpoint: Estimated, cut: usize) -> Reported {
        self.overhead + self.scale.reported(checkpoint + self.context().tail(cut))
    }

    /// The size of a classifier's transcript: a quarter of the window, unless the context would then hardly shrink,
    /// or leave no room beside the tail.
    pub fn transcript(&self, cut: usize) -> Estimated {
        let free = (self.space() - self.tail_from(cut)) / 2;
        self.scale.cautious().estimated(free.min(self.window / 4)).min(self.context().replaced(cut) / 3 * 2)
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
        let context = self.context();
        if let Some(cut) = pi_cut.filter(|&cut| self.tail_from(cut) <= self.space() / 2) {
            return Some(cut);
        }
        let cut = context.cut_keeping(self.scale.estimated(self.tail()))?;
        let unseen = context.first_unseen();
        let keeps_unseen = self.fits_after_compaction(context.tail(unseen), Estimated(u64::MAX));
        let cut = if keeps_unseen { cut.min(unseen) } else { cut };
        Some(cut.max(pi_cut.unwrap_or(0))).filter(|&cut| cut > context.head.first_kept)
    }

    /// The [`cut`](Self::cut) of a compaction that nobody asked for, unless none should be made.
    pub fn automatic_cut(&self, pi_cut: Option<usize>) -> Option<usize> {
        self.cut(pi_cut).filter(|&cut| self.size > self.limit || self.is_worth_compacting(cut))
    }

    /// Whether the tail from where earlier notes end leaves room to work in.
    pub fn can_keep(&self, cut: usize) -> bool {
        let context = self.context();
        self.tail_from(cut) <= self.longest_tail()
            && self.fits_after_compaction(context.tail(cut), context.replaced(cut))
    }

    /// Whether notes that end at `earlier` leave out so much before `cut` that they must be written again. That
    /// happens when the trigger was raised after they were bought.
    pub fn has_outgrown(&self, earlier: usize, cut: usize) -> bool {
        let steps = self.context().steps().filter(|step| (earlier..cut).contains(step));
        self.tail_from(earlier) - self.tail_from(cut) > self.space() / 2 && steps.count() > FEW_STEPS
    }

    pub(crate) fn longest_tail(&self) -> Reported {
        self.space() / 4 * 3
    }

    /// The user's `compactAt`, raised if the last compaction could not get well below it. Else one would follow
    /// every step.
    pub(crate) fn compact_at(&self) -> Option<Reported> {
        let (wanted, context) = (self.wanted_at()?, self.context());
        let last = context.head.compaction.filter(|_| self.held_until == Reported(0));
        let after_growth = last.map(|position| self.scale.reported(context.size_at(position)) + wanted / 3);
        Some(wanted.max(after_growth.unwrap_or_default()))
    }

    /// What the conversation can fill between two compactions.
    pub(crate) fn space(&self) -> Reported {
        let due_at = self.situation.pi.enabled.then_some(self.pressure).into_iter().chain(self.wanted_at()).min();
        due_at.unwrap_or(self.pressure) - self.overhead
    }

    /// The tail to keep: Pi's, unless that would leave too little to work in.
    pub(crate) fn tail(&self) -> Reported {
        let keep = self.situation.pi.keep_recent;
        if keep <= self.space() / 2 { keep } else { self.space() / 4 }
    }

    /// Whether a `tail` fits a request, beside the largest checkpoint of what lies `before` it.
    pub(crate) fn fits_after_compaction(&self, tail: Estimated, before: Estimated) -> bool {
        self.overhead + self.scale.cautious().reported(before.min(self.largest_checkpoint()) + tail) <= self.limit
    }

    pub(crate) fn largest_checkpoint(&self) -> Estimated {
        (self.situation.largest_checkpoint)(self.estimated_window())
    }

    /// Whether no undo holds, and enough lies before `cut`. Without the second, a compaction would follow each step
    /// when the summary alone is above the trigger.
    pub(crate) fn is_worth_compacting(&self, cut: usize) -> bool {
        let least = self.context().head.summary.min(self.scale.estimated(self.space() / 4)).max(SMALLEST_SPAN);
        self.size > self.held_until && self.context().before(cut) >= least
    }

    /// Pi's hook is the better place for a compaction: it shows progress, and other extensions hear of it.
    pub(crate) fn pi_will_compact(&self) -> bool {
        let conversation = self.context().before(self.context().end());
        self.pi_is_due && conversation.0 / WORST_UNDERESTIMATE > self.situation.pi.keep_recent.0
    }

    /// What the context loses when that much of an entry goes.
    pub(crate) fn saving(&self, position: usize, saved: Estimated) -> Reported {
        let is_unseen = position >= self.context().first_unseen();
        if is_unseen { self.scale.cautious().reported(saved) } else { self.scale.reported(saved) }
    }

    fn wanted_at(&self) -> Option<Reported> {
        match self.situation.compact_at {
            CompactAt::Size(size) => Some(size.max(self.held_until)),
            CompactAt::Threshold | CompactAt::Auto(_) => None,
        }
    }

    fn tail_from(&self, cut: usize) -> Reported {
        self.scale.reported(self.context().tail(cut))
    }
}

fn ceiling(window: Reported) -> Reported {
    let short_answer = Reported(2_048);
    (window - HELD_BACK - short_answer).max(window / 2)
}
