//! How full the window is, when to compact, and what to keep. All of it scales down with the window.

use checkpoint::{Budget, History};
use pi_common::host::{CompactionSettings, Context};
use pi_common::models::HELD_BACK;
use pi_session::Role;

use crate::CompactionModel;
use crate::branch::Branch;
use crate::plan::Plan;

/// Stands for a window that the catalog does not give.
const UNKNOWN_WINDOW: usize = 1 << 30;
/// Providers count up to this many tokens for one of ours. More is taken for a context that we cannot see.
const LARGEST_SCALE: f64 = 2.5;
/// The least that is worth a compaction.
const SMALLEST_SPAN: usize = 200;

/// Sizes are in the provider's tokens, unless they say "estimated".
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub window: usize,
    /// The context now.
    pub size: usize,
    /// The system prompt and tools.
    pub overhead: usize,
    /// The provider's tokens for each estimated one.
    pub scale: f64,
    /// The largest request that leaves room for an answer.
    pub limit: usize,
    /// Where the window makes a compaction due.
    pub pressure: usize,
    /// The user's `compactAt`.
    wanted_at: Option<usize>,
    /// The same, raised if the last compaction could not get well below it. Else one would follow every step.
    pub compact_at: Option<usize>,
    /// Up to this size, an undo keeps automatic compaction away.
    pub held_until: usize,
    /// Whether Pi will compact before the next request, if it finds a cut.
    pub pi_is_due: bool,
    pub settings: CompactionSettings,
}

impl CompactionModel {
    pub(crate) fn room(&self, plan: &Plan, branch: &Branch, ctx: &dyn Context) -> Room {
        let model = ctx.model();
        let declared = match &model {
            Some(model) if model.is_virtual() => ctx.context_usage().1,
            model => model.as_ref().and_then(|model| model.context_window),
        };
        let window = declared.filter(|&window| window > 0).map_or(UNKNOWN_WINDOW, tokens);
        let defaults = CompactionSettings { enabled: true, reserve_tokens: 16_384, keep_recent_tokens: 20_000 };
        let settings = self.pi.compaction_settings(model.as_ref()).unwrap_or(defaults);
        let threshold = window.saturating_sub(tokens(settings.reserve_tokens));

        let context = branch.history.context();
        let estimate =
            |end| context.system_tokens + context.summary_tokens + branch.history.tokens(context.first_kept..end);
        // A figure far below our own is no measure of the context: some providers report only uncached tokens.
        let reported = last_report(branch).filter(|&(end, reported)| reported * 3 > estimate(end));
        if let Some((end, reported)) = reported {
            self.steps.scale.set(Some((reported as f64 / estimate(end).max(1) as f64).clamp(1.0, LARGEST_SCALE)));
        }
        let scale = self.steps.scale.get().unwrap_or(1.0);
        let scaled = |estimated: usize| (estimated as f64 * scale) as usize;
        let len = branch.history.len();
        let size = match reported {
            Some((end, reported)) => reported + scaled(branch.history.tokens(end..len)),
            None => scaled(estimate(len)),
        };

        let hold = context.compaction.and_then(|at| branch.raw(at).get("details").get("holdUntil").parse());
        let held_until = hold.unwrap_or(0).min(ceiling(window));
        let answer_room = tokens(HELD_BACK) + (window / 10).clamp(1_024, 8_192);
        let limit = window.saturating_sub(answer_room).max(window / 16 * 7).max(threshold).max(held_until);
        let refused = self.steps.refused_size.get().map(|size| size / 5 * 4).filter(|&size| size < limit);
        let limit = refused.unwrap_or(limit);
        let wanted_at = plan.compact_at.map(|at| tokens(at).max(held_until));
        let left_by_last = context.compaction.filter(|_| held_until == 0).map(|position| scaled(estimate(position)));
        Room {
            window: refused.map_or(window, |limit| limit / 4 * 5),
            size,
            overhead: scaled(context.system_tokens),
            scale,
            limit,
            // Pi finds no cut until there is more than its tail.
            pressure: threshold.max(tokens(settings.keep_recent_tokens)).max(held_until).min(limit),
            wanted_at,
            compact_at: wanted_at.map(|at| at.max(left_by_last.map_or(0, |size| size + at / 3))),
            held_until,
            pi_is_due: settings.enabled && reported.is_some_and(|(_, reported)| reported > threshold.max(held_until)),
            settings,
        }
    }
}

impl Room {
    pub fn scaled(&self, estimated: usize) -> usize {
        (estimated as f64 * self.scale) as usize
    }

    pub fn estimated(&self, scaled: usize) -> usize {
        (scaled as f64 / self.scale) as usize
    }

    /// The size at which a compaction is due, if one ever is.
    pub fn trigger(&self) -> Option<usize> {
        self.settings.enabled.then_some(self.pressure).into_iter().chain(self.compact_at).min()
    }

    /// What the conversation can fill between two compactions.
    pub fn space(&self) -> usize {
        let wanted = self.settings.enabled.then_some(self.pressure).into_iter().chain(self.wanted_at).min();
        wanted.unwrap_or(self.pressure).saturating_sub(self.overhead)
    }

    /// The tail to keep: Pi's, unless that would leave too little to work in.
    pub fn tail(&self) -> usize {
        let keep = tokens(self.settings.keep_recent_tokens);
        if keep <= self.space() / 2 { keep } else { self.space() / 4 }
    }

    /// The estimated sizes of a checkpoint's parts.
    pub fn budget(&self) -> Budget {
        Budget::for_window(self.estimated(self.window))
    }

    /// The estimated size of a classifier's transcript: a quarter of the window, unless the context would then not
    /// shrink by the `replaced` estimated tokens, or leave no room beside the `tail`.
    pub fn transcript(&self, replaced: usize, tail: usize) -> usize {
        let free = self.estimated(self.space().saturating_sub(tail) / 2);
        self.estimated(self.window / 4).min(free).min(replaced / 3 * 2)
    }

    /// The largest context that an undo may bring back.
    pub fn ceiling(&self) -> usize {
        ceiling(self.window)
    }

    /// Whether an estimated tail fits a request, beside the largest checkpoint of what lies before it.
    pub fn fits_after_compaction(&self, tail: usize, before: usize) -> bool {
        let Budget { ledger, narrative } = self.budget();
        self.overhead + self.scaled(before.min(ledger + narrative) + tail) <= self.limit
    }

    /// Whether the tail from a job's `cut` leaves room to work in. It may outgrow ours by the step that crossed the
    /// trigger.
    pub fn can_keep(&self, history: &History, cut: usize) -> bool {
        self.size_from(history, cut) <= self.space() / 3 * 2
    }

    fn size_from(&self, history: &History, cut: usize) -> usize {
        self.scaled(history.tokens(cut..history.len()))
    }

    /// Where to cut now: where Pi would, if that tail can be kept. `clipped` estimated tokens are about to go from
    /// the messages that the model has not seen yet.
    pub fn cut(&self, history: &History, pi_cut: Option<usize>, clipped: usize) -> Option<usize> {
        if let Some(cut) = pi_cut.filter(|&cut| self.size_from(history, cut) <= self.space() / 2) {
            return Some(cut);
        }
        let cut = history.cut_keeping(self.estimated(self.tail()))?;
        let unseen = first_unseen(history);
        let tail = history.tokens(unseen..history.len()).saturating_sub(clipped);
        let cut = if self.fits_after_compaction(tail, usize::MAX) { cut.min(unseen) } else { cut };
        Some(cut.max(pi_cut.unwrap_or(0))).filter(|&cut| cut > history.context().first_kept)
    }

    /// Whether enough lies before `cut` for an automatic compaction. Without this one would follow each step when
    /// the summary alone is above the trigger.
    pub fn is_worth_compacting(&self, history: &History, cut: usize) -> bool {
        let context = history.context();
        let least = context.summary_tokens.min(self.estimated(self.space() / 4)).max(SMALLEST_SPAN);
        history.tokens(context.first_kept..cut) >= least
    }
}

/// Where the messages start that the model has yet to answer: tool results with their calls, or a new request.
pub fn first_unseen(history: &History) -> usize {
    let (outlines, first_kept) = (history.outlines(), history.context().first_kept);
    let is_reply = |&at: &usize| outlines[at].role == Some(Role::Assistant) && outlines[at].tokens > 0;
    let reply = (first_kept..outlines.len()).rfind(is_reply);
    let next = (reply.map_or(first_kept, |at| at + 1)..outlines.len()).find(|&at| outlines[at].tokens > 0);
    match next {
        Some(next) if outlines[next].role == Some(Role::ToolResult) => reply.unwrap_or(first_kept),
        next => next.unwrap_or(outlines.len()),
    }
}

/// The provider's last count of this context, and the position up to which it counted.
fn last_report(branch: &Branch) -> Option<(usize, usize)> {
    let changed = branch.history.context().compaction.max(branch.edits.last().map(|edit| edit.position));
    let outlines = branch.history.outlines();
    (changed.unwrap_or(0)..outlines.len()).rev().find_map(|at| Some((at + 1, outlines[at].reported_tokens?)))
}

fn ceiling(window: usize) -> usize {
    window.saturating_sub(tokens(HELD_BACK) + 2_048).max(window / 2)
}

/// Small enough that sums and small multiples fit wasm's 32 bits.
pub fn tokens(count: u64) -> usize {
    count.min(UNKNOWN_WINDOW as u64) as usize
}
