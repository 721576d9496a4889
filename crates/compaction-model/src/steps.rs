//! What happens between the requests of a run: `compactAt`, recovery, and committing an undo or edit.
//!
//! Only a turn boundary can append entries, and none comes before a run's first request. So the `context` hook holds
//! its drafts, shows the request their effect, and the next boundary commits them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Data};
use serde_json::json;

use crate::plan::Plan;
use crate::relief::{Moment, Relief};
use crate::room;
use crate::watch::Watch;
use crate::{CompactionModel, clip, overlay};

/// After this many refusals in a row, the size of the request is not the cause.
const MOST_REFUSALS: u8 = 6;

#[derive(Default)]
pub struct Steps {
    /// The provider's tokens for each estimated one, as last seen.
    pub scale: Cell<Option<f64>>,
    /// The size of the last request that the provider found too long, in this run.
    pub refused_size: Cell<Option<usize>>,
    refusals: Cell<u8>,
    pub watch: Watch,
    /// Drafts that the request in flight has seen, and the leaf that they were made for.
    held: RefCell<Option<(Relief, String)>>,
}

impl Steps {
    pub fn end_run(&self) {
        self.refused_size.set(None);
        self.refusals.set(0);
        self.watch.reset();
    }
}

impl CompactionModel {
    pub(crate) async fn before_request(self: &Rc<Self>, event: &Data, ctx: &Rc<dyn Context>) -> Option<Data> {
        drop(self.steps.held.take());
        if self.steps.watch.is_quiet() {
            // The last step is indexed while the model thinks.
            self.pi.spawn(Box::pin(self.clone().catch_up(ctx.clone())));
            return None;
        }
        let ctx = &**ctx;
        let intent = self.synced(ctx).intent();
        let relief = match (intent, self.plan(ctx)) {
            (Some(intent), plan) => {
                let branch = self.synced(ctx);
                let room = plan.ok().filter(Plan::is_checkpoint).map(|plan| self.room(&plan, &branch, ctx));
                let clips = room.filter(|room| room.settings.enabled).map(|room| clip::oversized(&branch, &room));
                let clips = clips.iter().flatten().flat_map(clip::Clip::drafts);
                Relief { drafts: clips.chain(intent.drafts()).collect(), ..Relief::default() }
            }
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
    pub(crate) fn after_message(&self, message: &Data, ctx: &dyn Context) {
        let mut counted = 0;
        if message.has("role", "assistant") {
            if message.has("stopReason", "error") && self.pi.is_overflow(message) {
                return self.note_refusal(ctx);
            }
            self.steps.refusals.set(0);
            counted = message.get("usage").get("totalTokens").parse().map_or(0, room::tokens);
        }
        match counted {
            0 => self.steps.watch.add(room::tokens(self.pi.estimate_tokens(message))),
            _ => self.steps.watch.count(counted),
        }
        if self.steps.watch.may_be_due() {
            self.listen("turn_end", true);
        }
    }

    fn note_refusal(&self, ctx: &dyn Context) {
        let held = self.steps.held.borrow().as_ref().map(|(relief, _)| relief.size).filter(|&size| size > 0);
        let measure = || self.plan(ctx).ok().map(|plan| self.room(&plan, &self.synced(ctx), ctx).size);
        self.steps.refused_size.set(held.or_else(measure));
        self.steps.refusals.set(self.steps.refusals.get().saturating_add(1));
        self.steps.watch.reset();
        self.listen("agent_before_settle", true);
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
        let mut room = self.room(plan, &self.synced(ctx), ctx);
        let relief = self.relieve(plan, &room, Moment::Request, ctx).await;
        room.size = relief.size;
        self.steps.watch.set(&room);
        if relief.compacted.is_none() {
            self.work_ahead(plan, &room, ctx).await;
        }
        relief
    }

    async fn relieve_now(&self, moment: Moment, ctx: &dyn Context) -> Option<Relief> {
        let plan = self.plan(ctx).ok().filter(Plan::is_checkpoint)?;
        let room = self.room(&plan, &self.synced(ctx), ctx);
        Some(self.relieve(&plan, &room, moment, ctx).await)
    }

    /// A boundary's result replaces the drafts of the extensions before us, so theirs go into it too.
    fn commit(&self, event: &Data, Relief { mut drafts, compacted, .. }: Relief) -> Option<Data> {
        let label = compacted.and_then(|compacted| compacted.commit());
        drafts.extend(label.map(|label| label.draft()));
        let mut entries = event.get("entries").items();
        let theirs = entries.len();
        entries.extend(drafts.into_iter().map(|draft| self.pi.data(draft)));
        (entries.len() > theirs).then(|| self.pi.data(json!({})).with("entries", self.pi.list(entries)))
    }
}
