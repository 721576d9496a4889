//! The compactions that Pi makes: manual, at its threshold, after an overflow, and when we ask for one.
//!
//! To ask, we lower Pi's threshold for the one check that follows. So other extensions and RPC clients hear of an
//! early compaction as of any other, and can veto it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Data, Mode, Severity};
use pi_common::text::{dollars, duration};
use schedule::{Action, ContextSize, Event, Moment, Reported};
use serde_json::json;

use crate::config::{Plan, Sources};
use crate::methods::{Compaction, Outcome, Standard};
use crate::models::{Category, Failure, describe};
use crate::report::{alert, tell, tell_after_redraw};
use crate::session::{Label, Origin, OwnEntry, newest_first};
use crate::state::State;

const VETOED: &str = "Another extension cancelled an early compaction, so the next waits until the context has grown.";

pub struct Hook {
    state: Rc<State>,
    /// The compaction that we have asked for, until Pi has made it or not.
    asked: Cell<Option<Asked>>,
    /// Whether Pi found no cut when we last asked, so that the next compaction must be a draft.
    was_ignored: Cell<bool>,
    /// Whether we have drafted a compaction that the other extensions have yet to hear of.
    is_unannounced: Cell<bool>,
    /// What we told Pi and when it asked, until it says what became of that. Of all extensions' results it takes the
    /// last. No outcome means that we left the compaction to Pi.
    given: RefCell<Option<(Option<Outcome>, f64)>>,
    was_replaced: Cell<bool>,
    has_told_of_veto: Cell<bool>,
}

#[derive(Clone, Copy)]
struct Asked {
    action: Action,
    moment: Moment,
    size: Reported,
}

impl Hook {
    pub fn new(state: Rc<State>) -> Self {
        let (asked, was_ignored, is_unannounced, given, was_replaced, has_told_of_veto) = Default::default();
        Self { state, asked, was_ignored, is_unannounced, given, was_replaced, has_told_of_veto }
    }

    /// Whether another extension's result took the place of our last one.
    pub fn was_replaced(&self) -> bool {
        self.was_replaced.get()
    }

    /// Has Pi compact at its next check. False if it would not: its check is past or off, or it has no cut.
    pub fn ask_pi(&self, action: Action, moment: Moment, measured: &ContextSize, ctx: &dyn Context) -> bool {
        let will_check = moment != Moment::Request && measured.situation.pi.enabled && !self.was_ignored.get();
        let keep = measured.situation.pi.keep_recent;
        let is_asked =
            will_check && self.state.session.branch().pi_cut(keep, ctx).is_some() && self.state.pi.lower_threshold();
        self.asked.set(is_asked.then_some(Asked { action, moment, size: measured.size }));
        is_asked
    }

    /// Takes back a request that Pi has not acted on.
    pub fn withdraw(&self) {
        if self.asked.take().is_some() {
            self.state.pi.restore_threshold();
        }
    }

    pub fn note_drafted(&self) {
        self.is_unannounced.set(true);
    }

    /// Once Pi's check and the boundary are past: ends what we asked for, and tells of what we drafted.
    pub async fn catch_up(&self, now: Moment, ctx: &dyn Context) {
        if now == Moment::Request && self.asked.get().is_some_and(|asked| asked.moment == Moment::Boundary) {
            self.was_ignored.set(true);
        }
        self.withdraw();
        if self.is_unannounced.take()
            && let Some(entry) = last_compaction(ctx)
        {
            self.state.pi.announce_compaction(&entry).await;
        }
    }

    /// Pi has made no compaction after all.
    pub fn after_failure(&self, event: &Data, ctx: &dyn Context) {
        let was_ours_to_cancel = matches!(self.given.take(), Some((Some(Outcome::Cancelled), _)));
        self.state.notes.store(ctx);
        let Some(asked) = self.asked.get().filter(|_| event.has("reason", "threshold")) else { return };
        self.withdraw();
        self.state.schedule().note(Event::Declined(asked.size));
        let is_veto = event.get("aborted").json() == true && !ctx.signal().is_some_and(|signal| signal.is_aborted());
        if is_veto && !was_ours_to_cancel && !self.has_told_of_veto.replace(true) {
            tell(&*self.state.pi, ctx, Severity::Info, VETOED);
        }
    }

    pub async fn before_compact(&self, event: &Data, ctx: &dyn Context) -> Option<Data> {
        let (pi, started_ms) = (&*self.state.pi, self.state.pi.clock());
        drop(self.given.take());
        let outcome = match self.state.plan(ctx) {
            // The settings changed since we asked, and Pi's own threshold is not reached.
            Ok(plan) if !plan.is_checkpoint() && self.asked_for(event).is_some() => Some(Outcome::Cancelled),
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
            Some(Outcome::Cancelled) => Some(json!({"cancel": true})),
            Some(Outcome::Native(_)) | None => None,
        };
        self.given.replace(Some((outcome, started_ms)));
        result.map(|result| pi.data(result))
    }

    pub fn after_compact(&self, ctx: &Rc<dyn Context>) {
        self.withdraw();
        self.was_ignored.set(false);
        self.state.schedule().note(Event::Compacted);
        self.label(ctx);
        self.state.notes.discard();
    }

    fn asked_for(&self, event: &Data) -> Option<Action> {
        self.asked.get().filter(|_| event.has("reason", "threshold")).map(|asked| asked.action)
    }

    fn label(&self, ctx: &Rc<dyn Context>) {
        let Some((outcome, started_ms)) = self.given.take() else { return };
        // The event's own entry is the first with this summary, which may be an older one.
        let Some(entry) = last_compaction(&**ctx) else { return };
        let native = Label {
            tokens_before: entry.get("tokensBefore").parse().unwrap_or_default(),
            waited_ms: (self.state.pi.clock() - started_ms).round() as u64,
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
            let _ = self.state.session.append(label.draft());
        }
    }

    async fn compact(&self, plan: &Plan, event: &Data, started_ms: f64, ctx: &dyn Context) -> Outcome {
        let state = &*self.state;
        let focus = plan.focus(event.get("customInstructions").text().as_deref());
        let signal = event.get("signal").signal().unwrap_or_else(|| state.pi.new_signal());
        let mut failed = None;
        if !plan.is_checkpoint() {
            let sender = state.models.sender(plan, ctx, signal.clone());
            match Standard::new(event, focus.clone(), plan.summary_reserve).run(plan, &sender, ctx).await {
                Ok(compacted) => return Outcome::Done(compacted.into()),
                Err(failures) => failed = Some((failures, sender.meter)),
            }
        }
        let (measured, is_manual) = (state.measure(plan, ctx).await, event.has("reason", "manual"));
        let pi_cut = event.get("preparation").get("firstKeptEntryId").text();
        let pi_cut = pi_cut.and_then(|id| state.session.branch().history.position(&id));
        let cut = if is_manual { measured.cut(pi_cut) } else { measured.automatic_cut(pi_cut) };
        let (asked, focus) = (self.asked_for(event), focus.unwrap_or_default());
        let (measured, pi_is_asking) = (&measured, asked.is_none() || measured.is_past_pis_threshold());
        let compaction = Compaction { state, ctx, plan, measured, focus, is_manual, pi_is_asking, signal, started_ms };
        match failed {
            Some((failures, meter)) => compaction.after_failures(cut, &failures, meter),
            None => compaction.run(asked.or(cut.map(|cut| Action::Compact { cut }))).await,
        }
    }

    /// Tells somebody who has set nothing up that there is something to set up.
    fn hint(&self, native: &Label, ctx: &Rc<dyn Context>) {
        if ctx.mode() == Mode::NoUi || !Sources::load(&*self.state.pi, &**ctx).in_force().is_empty() {
            return;
        }
        let cost = if native.cost > 0.0 { format!(" and {}", dollars(native.cost)) } else { String::new() };
        let text = format!(
            "That took {}{cost}. /compaction-model sets up compaction with no wait.",
            duration(native.waited_ms)
        );
        tell_after_redraw(&self.state.pi, ctx, Severity::Info, text);
    }
}

fn last_compaction(ctx: &dyn Context) -> Option<Data> {
    newest_first(ctx).find(|entry| entry.has("type", "compaction"))
}
