//! Between the requests of a run: clips, compactions that Pi has not asked for, and committing an undo or edit.
//!
//! Only a turn boundary can append entries, and none comes before a run's first request. So the `context` hook holds
//! its drafts, shows the request their effect, and the next boundary commits them.

use std::cell::RefCell;
use std::rc::Rc;

use pi_common::host::{Context, Data};
use pi_common::text::count;
use schedule::{Action, Clip, Event, Moment, Reported, Room};
use serde_json::json;

use super::ahead::Ahead;
use super::listen::listen;
use crate::config::Plan;
use crate::methods::{Compacted, Compaction, Outcome, Parts};
use crate::session::{Clipped, Draft, Intent, OwnEntry, overlay};

pub struct Steps {
    parts: Rc<Parts>,
    ahead: Rc<Ahead>,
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
    pub fn new(parts: Rc<Parts>, ahead: Rc<Ahead>) -> Self {
        Self { parts, ahead, held: RefCell::default() }
    }

    pub async fn before_request(&self, event: &Data, ctx: &Rc<dyn Context>) -> Option<Data> {
        let Parts { pi, session, timing, .. } = &*self.parts;
        drop(self.held.take());
        if timing.schedule().is_quiet() {
            // The last step is indexed while the model thinks.
            session.catch_up_in_background(ctx);
            return None;
        }
        let intent = Intent::waiting(&*session.sync(&**ctx).await);
        let mut changes = match intent {
            Some(intent) => self.carry_out(intent, &**ctx).await,
            None => self.act(Moment::Request, ctx).await?,
        };
        listen(&**pi, "turn_end", !changes.drafts.is_empty());
        if changes.drafts.is_empty() {
            return None;
        }
        if let Some(label) = changes.compacted.as_mut().and_then(|compacted| compacted.label.as_mut()) {
            let before = count(label.tokens_before);
            label
                .warnings
                .push(format!("Made from {before} tokens before the last request; Pi's figure is from after it."));
        }
        let messages = overlay::apply(&**pi, &**ctx, event.get("messages").items(), &changes.drafts);
        self.held.replace(Some((changes, ctx.leaf()?.get("id").text()?)));
        Some(pi.data(json!({})).with("messages", pi.list(messages)))
    }

    /// Listens for the boundary only in a step that may need it: any listener has Pi copy the whole branch there.
    pub async fn after_message(&self, message: &Data, ctx: &dyn Context) {
        let Parts { pi, models, timing, .. } = &*self.parts;
        let mut size = None;
        if message.has("role", "assistant") {
            if message.has("stopReason", "error") && pi.is_overflow(message) {
                return self.note_refusal(ctx).await;
            }
            size = message.get("usage").get("totalTokens").parse().filter(|&tokens| tokens > 0).map(Reported);
            timing.schedule().note(Event::Replied { size, at_ms: pi.clock() });
            if size.is_some() {
                models.note_reply(ctx);
            }
        }
        if size.is_none() {
            timing.schedule().note(Event::Added(pi.estimate_tokens(message)));
        }
        if timing.schedule().wants_boundary() {
            listen(&**pi, "turn_end", true);
        }
    }

    pub async fn after_step(&self, event: &Data, ctx: &Rc<dyn Context>) -> Option<Data> {
        listen(&*self.parts.pi, "turn_end", false);
        let changes = match self.held.take() {
            Some((changes, leaf)) => self.parts.session.sync(&**ctx).await.history.position(&leaf).map(|_| changes)?,
            None if event.has("outcome", "completed") => self.act(Moment::Boundary, ctx).await?,
            None => return None,
        };
        self.commit(event, changes)
    }

    /// The provider refused the last request as too long, and Pi has given up or found nothing to compact.
    pub async fn after_refusal(&self, event: &Data, ctx: &Rc<dyn Context>) -> Option<Data> {
        listen(&*self.parts.pi, "agent_before_settle", false);
        if !self.parts.timing.schedule().should_shrink_and_go_on() {
            return None;
        }
        let messages = event.get("context").get("contextEntries").items();
        let last = messages.iter().rfind(|entry| !entry.get("messages").items().is_empty())?.get("sourceEntry");
        let mut changes = self.act(Moment::Request, ctx).await?;
        // Pi cannot continue from a reply, and omits only the first that failed.
        if !changes.drafts.is_empty() && last.get("message").has("stopReason", "error") {
            changes.drafts.push(Draft::ContextEdit { target_id: last.get("id").text()?, replacement: None });
        }
        Some(self.commit(event, changes)?.with("continue", self.parts.pi.data(true.into())))
    }

    /// Clips, then does what the schedule says.
    async fn act(&self, moment: Moment, ctx: &Rc<dyn Context>) -> Option<Changes> {
        let (parts, started_ms) = (&*self.parts, self.parts.pi.clock());
        let plan = &parts.plan(&**ctx).ok().filter(Plan::is_checkpoint)?;
        let mut room = parts.room(plan, &**ctx).await;
        let mut changes = self.clip(room.clips(moment), &mut room);
        let Some(action) = self.ahead.decide(moment, plan, &room, ctx).await else { return Some(changes) };
        let compaction = Compaction {
            parts,
            ctx: &**ctx,
            plan,
            room: &room,
            focus: &plan.standing_focus(),
            is_manual: false,
            pi_is_asking: false,
            signal: ctx.signal().unwrap_or_else(|| parts.pi.new_signal()),
            started_ms,
        };
        let outcome = match action {
            Action::Compact { cut } => compaction.run(Some(cut)).await,
            _ => compaction.use_notes(),
        };
        if let Outcome::Done(compacted) = outcome {
            changes.drafts.push(compacted.entry.clone().into());
            changes.size = compacted.label.as_ref().and_then(|label| label.tokens_after).map(Reported);
            changes.compacted = Some(compacted);
        }
        Some(changes)
    }

    async fn carry_out(&self, intent: Intent, ctx: &dyn Context) -> Changes {
        let mut drafts = Vec::new();
        if let Some(plan) = self.parts.plan(ctx).ok().filter(Plan::is_checkpoint) {
            let mut room = self.parts.room(&plan, ctx).await;
            let unseen = room.clips(Moment::Request).into_iter().filter(|clip| clip.is_unseen).collect();
            drafts = self.clip(unseen, &mut room).drafts;
        }
        drafts.extend(intent.drafts());
        Changes { drafts, ..Changes::default() }
    }

    fn clip(&self, clips: Vec<Clip>, room: &mut Room) -> Changes {
        let branch = self.parts.session.branch();
        let clipped: Vec<_> = clips.into_iter().filter_map(|clip| Clipped::new(&branch, clip)).collect();
        clipped.iter().for_each(|clipped| room.shrink(clipped.clip.position, clipped.before - clipped.after));
        let label = Clipped::label(&clipped, room.scale).map(|label| label.draft());
        let drafts = clipped.into_iter().flat_map(Clipped::drafts).chain(label).collect();
        Changes { drafts, compacted: None, size: Some(room.size) }
    }

    async fn note_refusal(&self, ctx: &dyn Context) {
        let held = self.held.borrow().as_ref().and_then(|(changes, _)| changes.size);
        let size = match held {
            Some(size) => size,
            None => self.parts.room(&self.parts.plan(ctx).unwrap_or_default(), ctx).await.size,
        };
        self.parts.timing.schedule().note(Event::Refused(size));
        listen(&*self.parts.pi, "agent_before_settle", true);
    }

    /// A boundary's result replaces the drafts of the extensions before us, so theirs go into it too.
    fn commit(&self, event: &Data, Changes { mut drafts, compacted, .. }: Changes) -> Option<Data> {
        let pi = &self.parts.pi;
        drafts.extend(compacted.and_then(|compacted| compacted.commit()).map(|label| label.draft()));
        if drafts.is_empty() {
            return None;
        }
        self.parts.timing.schedule().note(Event::Changed);
        let mut entries = event.get("entries").items();
        entries.extend(drafts.iter().map(|draft| pi.data(json!(draft))));
        Some(pi.data(json!({})).with("entries", pi.list(entries)))
    }
}
