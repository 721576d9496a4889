//! The entries that make the context fit, where Pi has not asked for a compaction.

use pi_common::host::Context;
use serde_json::Value;

use crate::compose::{Compacted, Occasion, Verdict};
use crate::plan::Plan;
use crate::room::{self, Room};
use crate::watch::WORST_UNDERESTIMATE;
use crate::{CompactionModel, clip};

/// Entries to append.
#[derive(Default)]
pub struct Relief {
    pub drafts: Vec<Value>,
    pub compacted: Option<Box<Compacted>>,
    /// The context's size with them.
    pub size: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// A request is about to go, so it must fit.
    Request,
    /// A step has ended, and Pi's own check is still to come.
    Boundary,
}

impl CompactionModel {
    /// Clips first, since a compaction cannot shrink the newest messages. Then compacts if that is still due.
    pub(crate) async fn relieve(&self, plan: &Plan, room: &Room, moment: Moment, ctx: &dyn Context) -> Relief {
        let started = self.pi.clock();
        let size_with = |clips: &[clip::Clip]| room.size.saturating_sub(room.scaled(clip::saved(clips)));
        let mut clips = Vec::new();
        if room.settings.enabled {
            let branch = self.branch.borrow();
            clips = clip::oversized(&branch, room);
            if moment == Moment::Boundary || size_with(&clips) > room.limit {
                clips.extend(clip::stale(&branch, room, size_with(&clips)));
            }
        }
        let size = size_with(&clips);
        let mut relief = Relief { drafts: clips.iter().flat_map(clip::Clip::drafts).collect(), compacted: None, size };
        let is_due = match moment {
            Moment::Request => room.settings.enabled && size > room.limit,
            Moment::Boundary => room.compact_at.is_some_and(|at| size > at) && !self.pi_will_compact(room, &clips),
        };
        if !is_due {
            return relief;
        }
        let (focus, signal) =
            (plan.focus(None).unwrap_or_default(), ctx.signal().unwrap_or_else(|| self.pi.new_signal()));
        let occasion =
            Occasion { plan, focus, is_manual: false, pi_cut: None, clipped: clip::saved(&clips), signal, started };
        if let Verdict::Done(compacted) = self.checkpoint(&occasion, ctx).await {
            let mut draft = compacted.to_json();
            draft["type"] = "compaction".into();
            relief.drafts.push(draft);
            relief.size = compacted.label.as_ref().and_then(|label| label.tokens_after).unwrap_or(size);
            relief.compacted = Some(compacted);
        }
        relief
    }

    /// Pi's hook is the better place: it shows progress, and other extensions hear of the compaction.
    fn pi_will_compact(&self, room: &Room, clips: &[clip::Clip]) -> bool {
        let history = &self.branch.borrow().history;
        let conversation = history.tokens(history.context().first_kept..history.len());
        let surely_has_cut = conversation / WORST_UNDERESTIMATE > room::tokens(room.settings.keep_recent_tokens);
        room.pi_is_due && clips.is_empty() && surely_has_cut
    }
}
