//! What happens between the requests of a run: `compactAt`, recovery, and committing an undo or edit.
//!
//! Only a turn boundary can append entries, and none comes before a run's first request. So the `context` hook holds
//! its drafts, shows the request their effect, and the next boundary commits them.

use std::cell::{Cell, RefCell};

use pi_common::host::{Context, Data};
use pi_common::reply::Usage;
use serde_json::{Value, json};

use crate::compose::{Compacted, Occasion, Verdict};
use crate::plan::Plan;
use crate::room::{self, Room};
use crate::{CompactionModel, clip, label, overlay};

/// After this many refusals in a row, the size of the request is not the cause.
const MOST_REFUSALS: u8 = 6;
/// Pi's estimate of a Chinese or Japanese text can be this many times too low.
const WORST_UNDERESTIMATE: u64 = 4;

#[derive(Default)]
pub struct Steps {
    /// The provider's tokens for each estimated one, as last seen.
    pub scale: Cell<Option<f64>>,
    /// The size of the last request that the provider found too long, in this run.
    pub refused_size: Cell<Option<usize>>,
    refusals: Cell<u8>,
    sent_size: Cell<usize>,
    /// An upper bound of the context's size in this step, and the size at which its boundary has work to do.
    watch: Cell<(u64, u64)>,
    /// Drafts that the request in flight has seen, and the leaf that they were made for.
    held: RefCell<Option<(Relief, String)>>,
}

/// Entries to append.
#[derive(Default)]
struct Relief {
    drafts: Vec<Value>,
    compacted: Option<Box<Compacted>>,
    /// The context's size with them.
    size: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    /// A request is about to go, so it must fit.
    Request,
    /// A step has ended, and Pi's own check is still to come.
    Boundary,
}

impl Steps {
    pub fn end_run(&self) {
        self.refused_size.set(None);
        self.refusals.set(0);
    }
}

impl CompactionModel {
    pub(crate) async fn before_request(&self, event: &Data, ctx: &dyn Context) -> Option<Data> {
        drop(self.steps.held.take());
        let intent = self.synced(ctx).intent();
        let relief = match (intent, self.plan(ctx)) {
            (Some(intent), _) => Relief { drafts: vec![intent.compaction], ..Relief::default() },
            (None, Ok(plan)) if plan.is_checkpoint() => self.make_room(&plan, ctx).await,
            _ => return None,
        };
        self.listen("turn_end", !relief.drafts.is_empty());
        if relief.drafts.is_empty() {
            return None;
        }
        let messages = overlay::apply(&*self.pi, ctx, event.get("messages").items(), &relief.drafts);
        self.steps.held.replace(Some((relief, ctx.leaf()?.get("id").text()?)));
        Some(self.pi.data(json!({})).with("messages", self.pi.list(messages)))
    }

    /// Listens for the boundary only in a step that may need it: any listener has Pi copy the whole branch there.
    pub(crate) fn after_message(&self, message: &Data) {
        if message.has("stopReason", "error") && self.pi.is_overflow(message) {
            self.steps.refused_size.set(Some(self.steps.sent_size.get()).filter(|&size| size > 0));
            self.steps.refusals.set(self.steps.refusals.get().saturating_add(1));
            return self.listen("agent_before_settle", true);
        }
        let is_reply = message.has("role", "assistant");
        if is_reply {
            self.steps.refusals.set(0);
        }
        let (size, trigger) = self.steps.watch.get();
        let reported =
            is_reply.then(|| message.get("usage").parse::<Usage>()).flatten().unwrap_or_default().context_tokens();
        let size = if reported > 0 {
            reported.max(size)
        } else {
            size + WORST_UNDERESTIMATE * self.pi.estimate_tokens(message)
        };
        self.steps.watch.set((size, trigger));
        if trigger > 0 && size > trigger {
            self.listen("turn_end", true);
        }
    }

    pub(crate) async fn after_step(&self, event: &Data, ctx: &dyn Context) -> Option<Data> {
        self.listen("turn_end", false);
        let relief = match self.steps.held.take() {
            Some((relief, leaf)) => self.synced(ctx).history.position(&leaf).map(|_| relief)?,
            None if event.has("outcome", "completed") => self.relieve_now(Moment::Boundary, ctx).await?,
            None => return None,
        };
        self.commit(event, relief)
    }

    /// The provider refused the last request as too long, and Pi has given up or found nothing to compact.
    pub(crate) async fn after_refusal(&self, event: &Data, ctx: &dyn Context) -> Option<Data> {
        self.listen("agent_before_settle", false);
        if !(1..=MOST_REFUSALS).contains(&self.steps.refusals.get()) {
            return None;
        }
        let messages = event.get("context").get("contextEntries").items();
        let last = messages.iter().rfind(|entry| !entry.get("messages").items().is_empty())?.get("sourceEntry");
        let mut relief = self.relieve_now(Moment::Request, ctx).await?;
        // Pi cannot continue from a reply, and omits only the first that failed.
        if !relief.drafts.is_empty() && last.get("message").has("stopReason", "error") {
            relief.drafts.push(json!({"type": "context_edit", "targetId": last.get("id").json(), "replacement": null}));
        }
        Some(self.commit(event, relief)?.with("continue", self.pi.data(true.into())))
    }

    async fn make_room(&self, plan: &Plan, ctx: &dyn Context) -> Relief {
        let room = self.room(plan, &self.synced(ctx), ctx);
        let relief = self.relieve(plan, &room, Moment::Request, ctx).await;
        self.steps.sent_size.set(relief.size);
        self.steps.watch.set((relief.size as u64, room.trigger().unwrap_or(0) as u64));
        if relief.compacted.is_none() {
            self.work_ahead(plan, &Room { size: relief.size, ..room }, ctx).await;
        }
        relief
    }

    async fn relieve_now(&self, moment: Moment, ctx: &dyn Context) -> Option<Relief> {
        let plan = self.plan(ctx).ok().filter(Plan::is_checkpoint)?;
        let room = self.room(&plan, &self.synced(ctx), ctx);
        Some(self.relieve(&plan, &room, moment, ctx).await)
    }

    /// Clips first, since a compaction cannot shrink the newest messages. Then compacts if that is still due.
    async fn relieve(&self, plan: &Plan, room: &Room, moment: Moment, ctx: &dyn Context) -> Relief {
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
        let surely_has_cut =
            conversation / WORST_UNDERESTIMATE as usize > room::tokens(room.settings.keep_recent_tokens);
        room.pi_is_due && clips.is_empty() && surely_has_cut
    }

    /// A boundary's result replaces the drafts of the extensions before us, so theirs go into it too.
    fn commit(&self, event: &Data, Relief { mut drafts, compacted, .. }: Relief) -> Option<Data> {
        let label = compacted.and_then(|compacted| compacted.commit());
        drafts.extend(label.map(|label| json!({"type": "custom", "customType": label::CUSTOM_TYPE, "data": label})));
        let mut entries = event.get("entries").items();
        let theirs = entries.len();
        entries.extend(drafts.into_iter().map(|draft| self.pi.data(draft)));
        (entries.len() > theirs).then(|| self.pi.data(json!({})).with("entries", self.pi.list(entries)))
    }
}
