//! Between the requests of a run: asking Pi for a compaction, and the changes that Pi will not make.
//!
//! Those are clips, an undo or edit, and a compaction for which Pi finds no cut or has no time. Only a turn boundary
//! can append them, and none comes before a run's first request. So the `context` hook holds its drafts, shows the
//! request their effect, and the next boundary commits them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Data};
use pi_common::text::count;
use schedule::{Clip, ContextSize, Event, Moment, Reported};
use serde_json::json;

use super::decide::start_notes_or_compaction;
use super::hook::Hook;
use super::listen::listen;
use super::refusals::Refusals;
use crate::config::Plan;
use crate::config::settings::CompactAt;
use crate::methods::{Compacted, Compaction, Outcome};
use crate::session::{Clipped, Draft, Intent, OwnEntry, overlay};
use crate::state::State;

pub struct Steps {
    state: Rc<State>,
    hook: Rc<Hook>,
    refusals: Refusals,
    /// Whether the newest message but for replies goes out as the user's.
    ends_in_users: Cell<bool>,
    /// Changes that the request in flight has seen, and the leaf that they were made for.
    held: RefCell<Option<(Changes, String)>>,
}

/// Entries to append.
#[derive(Default)]
struct Changes {
    drafts: Vec<Draft>,
    compacted: Option<Box<Compacted>>,
    /// The context's size with them, if it was measured.
    size: Option<Reported>,
}

impl Steps {
    pub fn new(state: Rc<State>, hook: Rc<Hook>) -> Self {
        Self {
            refusals: Refusals::new(state.clone()),
            state,
            hook,
            ends_in_users: Cell::default(),
            held: RefCell::default(),
        }
    }

    /// Pi checks its threshold before a run starts, which is the time to compact if the cache has gone cold.
    pub async fn before_prompt(&self, plan: &Plan, ctx: &Rc<dyn Context>) {
        let state = &self.state;
        if !plan.is_checkpoint() || plan.compact_at != Some(CompactAt::Auto) {
            return;
        }
        let measured = state.measure(plan, &**ctx).await;
        if Intent::waiting(&state.session.branch()).is_none()
            && let Some(action) = start_notes_or_compaction(state, Moment::Prompt, plan, &measured, ctx).await
        {
            self.hook.ask_pi(action, Moment::Prompt, &measured, &**ctx);
        }
    }

    pub async fn before_request(&self, event: &Data, ctx: &Rc<dyn Context>) -> Option<Data> {
        let State { pi, session, .. } = &*self.state;
        drop(self.held.take());
        self.hook.catch_up(Moment::Request, &**ctx).await;
        let mut messages = None;
        if self.state.schedule().is_quiet() {
            // The last step is indexed while the model thinks.
            session.catch_up_in_background(ctx);
        } else {
            messages = self.hold_changes(event, ctx).await;
            self.refusals.follow_branch(messages.is_some(), &**ctx);
        }
        self.refusals
            .before_request(|| messages.clone().unwrap_or_else(|| event.get("messages").items()), &**ctx)
            .await;
        Some(pi.data(json!({})).with("messages", pi.list(messages?)))
    }

    /// Listens for the boundary only in a step that may need it: any listener has Pi copy the whole branch there.
    pub async fn after_message(&self, message: &Data, ctx: &dyn Context) {
        let State { pi, models, .. } = &*self.state;
        let mut size = None;
        if message.has("role", "assistant") {
            size = message.get("usage").get("totalTokens").parse().filter(|&tokens| tokens > 0).map(Reported);
            models.note_reply(size.is_some(), self.ends_in_users.get(), ctx);
            if !message.has("stopReason", "error") {
                self.refusals.after_answer();
            } else if pi.is_overflow(message) {
                return self.note_too_long(ctx).await;
            } else if self.refusals.mend(message, ctx).await {
                listen(&**pi, "agent_before_settle", true);
            }
            self.state.schedule().note(Event::Replied { size, at_ms: pi.clock() });
        } else {
            self.ends_in_users.set(!message.has("role", "toolResult") && !message.has("role", "system"));
        }
        if size.is_none() {
            self.state.schedule().note(Event::Added(pi.estimate_tokens(message)));
        }
        if self.state.schedule().wants_boundary() {
            listen(&**pi, "turn_end", true);
        }
    }

    pub async fn after_step(&self, event: &Data, ctx: &Rc<dyn Context>) -> Option<Data> {
        listen(&*self.state.pi, "turn_end", false);
        let changes = match self.held.take() {
            Some((changes, leaf)) => self.state.session.sync(&**ctx).await.history.position(&leaf).map(|_| changes)?,
            None if event.has("outcome", "completed") => self.act(Moment::Boundary, ctx).await?,
            None => return None,
        };
        self.commit(event, changes)
    }

    /// Pi has given up on a refused request. If it was too long or its cause is gone, the run goes on.
    pub async fn after_refusal(&self, event: &Data, ctx: &Rc<dyn Context>) -> Option<Data> {
        listen(&*self.state.pi, "agent_before_settle", false);
        let is_mended = self.refusals.take_mended() && event.has("outcome", "error");
        if !is_mended && !self.state.schedule().should_shrink_and_go_on() {
            return None;
        }
        let messages = event.get("context").get("contextEntries").items();
        let last = messages.iter().rfind(|entry| !entry.get("messages").items().is_empty())?.get("sourceEntry");
        let mut changes = if is_mended { Changes::default() } else { self.act(Moment::Request, ctx).await? };
        // Pi cannot continue from a reply, and omits only the first that failed.
        if (is_mended || !changes.drafts.is_empty()) && last.get("message").has("stopReason", "error") {
            changes.drafts.push(Draft::ContextEdit { target_id: last.get("id").text()?, replacement: None });
        }
        Some(self.commit(event, changes)?.with("continue", self.state.pi.data(true.into())))
    }

    /// The request's messages, if it cannot go as it is.
    async fn hold_changes(&self, event: &Data, ctx: &Rc<dyn Context>) -> Option<Vec<Data>> {
        let pi = &*self.state.pi;
        let intent = Intent::waiting(&*self.state.session.sync(&**ctx).await);
        let mut changes = match intent {
            Some(intent) => self.carry_out(intent, &**ctx).await,
            None => self.act(Moment::Request, ctx).await?,
        };
        listen(pi, "turn_end", !changes.drafts.is_empty());
        if changes.drafts.is_empty() {
            return None;
        }
        if let Some(label) = changes.compacted.as_mut().and_then(|compacted| compacted.label.as_mut()) {
            let before = count(label.tokens_before);
            label
                .warnings
                .push(format!("Made from {before} tokens before the last request; Pi's figure is from after it."));
        }
        let messages = overlay::apply(pi, &**ctx, event.get("messages").items(), &changes.drafts);
        self.held.replace(Some((changes, ctx.leaf()?.get("id").text()?)));
        Some(messages)
    }

    /// Clips, then does what the schedule says.
    async fn act(&self, moment: Moment, ctx: &Rc<dyn Context>) -> Option<Changes> {
        let state = &self.state;
        let plan = &state.plan(&**ctx).ok().filter(Plan::is_checkpoint)?;
        let mut measured = state.measure(plan, &**ctx).await;
        let mut changes = self.clip(measured.clips(moment), &mut measured);
        let action = start_notes_or_compaction(state, moment, plan, &measured, ctx).await;
        let Some(action) = action.filter(|&action| !self.hook.ask_pi(action, moment, &measured, &**ctx)) else {
            return Some(changes);
        };
        match Compaction::scheduled(state, plan, &measured, &**ctx).run(Some(action)).await {
            Outcome::Done(compacted) => {
                changes.drafts.push(compacted.entry.clone().into());
                changes.size = compacted.label.as_ref().and_then(|label| label.tokens_after).map(Reported);
                changes.compacted = Some(compacted);
            }
            _ => state.notes.store(&**ctx),
        }
        Some(changes)
    }

    async fn carry_out(&self, intent: Intent, ctx: &dyn Context) -> Changes {
        let mut drafts = Vec::new();
        if let Some(plan) = self.state.plan(ctx).ok().filter(Plan::is_checkpoint) {
            let mut measured = self.state.measure(&plan, ctx).await;
            let unseen = measured.clips(Moment::Request).into_iter().filter(|clip| clip.is_unseen).collect();
            drafts = self.clip(unseen, &mut measured).drafts;
        }
        drafts.extend(intent.drafts());
        Changes { drafts, ..Changes::default() }
    }

    fn clip(&self, clips: Vec<Clip>, measured: &mut ContextSize) -> Changes {
        let branch = self.state.session.branch();
        let clipped: Vec<_> = clips.into_iter().filter_map(|clip| Clipped::new(&branch, clip)).collect();
        clipped.iter().for_each(|clipped| measured.shrink(clipped.clip.position, clipped.before - clipped.after));
        let label = Clipped::label(&clipped, measured.scale).map(|label| label.draft());
        let drafts = clipped.into_iter().flat_map(Clipped::drafts).chain(label).collect();
        Changes { drafts, compacted: None, size: Some(measured.size) }
    }

    async fn note_too_long(&self, ctx: &dyn Context) {
        let held = self.held.borrow().as_ref().and_then(|(changes, _)| changes.size);
        let size = match held {
            Some(size) => size,
            None => self.state.measure(&self.state.plan(ctx).unwrap_or_default(), ctx).await.size,
        };
        self.state.schedule().note(Event::Refused(size));
        listen(&*self.state.pi, "agent_before_settle", true);
    }

    /// A boundary's result replaces the drafts of the extensions before us, so theirs go into it too.
    fn commit(&self, event: &Data, Changes { mut drafts, compacted, .. }: Changes) -> Option<Data> {
        let pi = &self.state.pi;
        drafts.extend(compacted.and_then(|compacted| compacted.commit()).map(|label| label.draft()));
        if drafts.is_empty() {
            return None;
        }
        if drafts.iter().any(|draft| matches!(draft, Draft::Compaction(_))) {
            self.hook.note_drafted();
        }
        self.state.schedule().note(Event::Changed);
        let mut entries = event.get("entries").items();
        entries.extend(drafts.iter().map(|draft| pi.data(json!(draft))));
        Some(pi.data(json!({})).with("entries", pi.list(entries)))
    }
}
