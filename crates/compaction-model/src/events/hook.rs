//! The compactions that Pi starts: manual, at its threshold, and after an overflow.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Data, Mode, Severity};
use pi_common::text::{dollars, duration};
use schedule::Event;
use serde_json::json;

use crate::config::{Plan, Sources};
use crate::methods::{Compaction, Outcome, Parts, Standard};
use crate::models::{Category, Failure, describe};
use crate::report::{alert, tell_after_redraw};
use crate::session::{Label, Origin, OwnEntry, newest_first};

pub struct Hook {
    parts: Rc<Parts>,
    /// What we told Pi and when it asked, until it says what became of that. Of all extensions' results it takes the
    /// last. No outcome means that we left the compaction to Pi.
    given: RefCell<Option<(Option<Outcome>, f64)>>,
    was_replaced: Cell<bool>,
}

impl Hook {
    pub fn new(parts: Rc<Parts>) -> Self {
        Self { parts, given: RefCell::default(), was_replaced: Cell::default() }
    }

    /// Whether another extension's result took the place of our last one.
    pub fn was_replaced(&self) -> bool {
        self.was_replaced.get()
    }

    pub fn abandon(&self) {
        drop(self.given.take());
    }

    pub async fn before_compact(&self, event: &Data, ctx: &dyn Context) -> Option<Data> {
        let (pi, started_ms) = (&*self.parts.pi, self.parts.pi.clock());
        self.abandon();
        let outcome = match self.parts.plan(ctx) {
            Ok(plan) if plan.is_stock() => None,
            Ok(plan) => {
                // Pi walks the whole branch before and after this, and may take keys in between.
                pi.pause().await;
                let outcome = self.compact(&plan, event, started_ms, ctx).await;
                pi.pause().await;
                Some(outcome)
            }
            Err(invalid) => {
                let failure = Failure { entry: invalid.entry, ..Category::Settings.into() };
                alert(pi, ctx, Severity::Error, &describe("Compaction cancelled.", &[failure]));
                Some(Outcome::Cancelled)
            }
        };
        let result = match &outcome {
            Some(Outcome::Done(compacted)) => {
                let mut compaction = json!(compacted.entry);
                // Pi shows this figure, so it must be the one on our label.
                let ours = compacted.label.as_ref().map(|label| label.tokens_before.into());
                compaction["tokensBefore"] =
                    ours.unwrap_or_else(|| event.get("preparation").get("tokensBefore").json());
                Some(json!({"compaction": compaction}))
            }
            Some(Outcome::Cancelled) => return Some(pi.data(json!({"cancel": true}))),
            Some(Outcome::Native(_)) | None => None,
        };
        self.given.replace(Some((outcome, started_ms)));
        result.map(|result| pi.data(result))
    }

    pub fn after_compact(&self, ctx: &Rc<dyn Context>) {
        self.parts.background.drop_job();
        self.parts.timing.schedule().note(Event::Changed);
        let Some((outcome, started_ms)) = self.given.take() else { return };
        // The event's own entry is the first with this summary, which may be an older one.
        let Some(entry) = newest_first(&**ctx).find(|entry| entry.has("type", "compaction")) else { return };
        let native = Label {
            tokens_before: entry.get("tokensBefore").parse().unwrap_or_default(),
            waited_ms: (self.parts.pi.clock() - started_ms).round() as u64,
            cost: entry.get("usage").get("cost").get("total").parse().unwrap_or_default(),
            ..Label::new(Origin::Native)
        };
        let label = match outcome {
            Some(Outcome::Done(compacted)) => {
                let is_ours = entry.has("summary", &compacted.entry.summary);
                self.was_replaced.set(!is_ours);
                is_ours.then(|| compacted.commit()).flatten()
            }
            _ if entry.get("fromHook").json() == true => None,
            Some(Outcome::Native(warnings)) => Some(Label { warnings, ..native }),
            _ => return self.hint(&native, ctx),
        };
        if let Some(label) = label {
            let _ = self.parts.session.append(label.draft());
        }
    }

    async fn compact(&self, plan: &Plan, event: &Data, started_ms: f64, ctx: &dyn Context) -> Outcome {
        let parts = &*self.parts;
        let focus = plan.focus(event.get("customInstructions").text().as_deref());
        let signal = event.get("signal").signal().unwrap_or_else(|| parts.pi.new_signal());
        let mut failed = None;
        if !plan.is_checkpoint() {
            let sender = parts.models.sender(plan, ctx, signal.clone());
            match Standard::new(event, focus.clone(), plan.summary_reserve).run(plan, &sender, ctx).await {
                Ok(compacted) => return Some(compacted).into(),
                Err(failures) => failed = Some((failures, sender.meter)),
            }
        }
        let (room, is_manual) = (parts.room(plan, ctx).await, event.has("reason", "manual"));
        let pi_cut = event.get("preparation").get("firstKeptEntryId").text();
        let pi_cut = pi_cut.and_then(|id| parts.session.branch().history.position(&id));
        let cut = if is_manual { room.cut(pi_cut) } else { room.automatic_cut(pi_cut) };
        let focus = &focus.unwrap_or_default();
        let compaction =
            Compaction { parts, ctx, plan, room: &room, focus, is_manual, pi_is_asking: true, signal, started_ms };
        match failed {
            Some((failures, meter)) => compaction.after_failures(cut, &failures, meter),
            None => compaction.run(cut).await,
        }
    }

    /// Tells somebody who has set nothing up that there is something to set up.
    fn hint(&self, native: &Label, ctx: &Rc<dyn Context>) {
        if ctx.mode() == Mode::NoUi || !Sources::load(&*self.parts.pi, &**ctx).in_force().is_empty() {
            return;
        }
        let cost = if native.cost > 0.0 { format!(" and {}", dollars(native.cost)) } else { String::new() };
        let text = format!(
            "That took {}{cost}. /compaction-model sets up compaction with no wait.",
            duration(native.waited_ms)
        );
        tell_after_redraw(&self.parts.pi, ctx, Severity::Info, text);
    }
}
