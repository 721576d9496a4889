//! `/tree`: the summary of a branch that is left, and the pins that stay on it.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoint::stored::Pin;
use pi_common::host::{Context, Data, Severity};
use pi_common::text::{label, shorten};
use serde_json::json;

use crate::config::Plan;
use crate::methods::{Compacted, Compaction, Outcome};
use crate::report::{alert, tell_after_redraw};
use crate::session::{CompactionEntry, Label, Origin, OwnEntry};
use crate::state::State;

pub struct Tree {
    state: Rc<State>,
    /// The pins of the branch that is being left.
    pins: RefCell<Vec<Pin>>,
    /// What we told Pi about its summary.
    given: RefCell<Option<Outcome>>,
}

impl Tree {
    pub fn new(state: Rc<State>) -> Self {
        Self { state, pins: RefCell::default(), given: RefCell::default() }
    }

    pub async fn before(&self, event: &Data, ctx: &dyn Context) -> Option<Data> {
        drop(self.given.take());
        let pins = self.state.session.sync(ctx).await.history.pins();
        self.pins.replace(pins);
        let outcome = self.summarise(event, ctx).await?;
        let result = match &outcome {
            Outcome::Done(compacted) => {
                let CompactionEntry { summary, details, usage, .. } = &compacted.entry;
                let mut result = json!({"summary": {"summary": summary, "details": details}});
                usage.inspect(|usage| result["summary"]["usage"] = json!(usage));
                Some(result)
            }
            Outcome::Cancelled => return Some(self.state.pi.data(json!({"cancel": true}))),
            Outcome::Native(_) => None,
        };
        self.given.replace(Some(outcome));
        result.map(|result| self.state.pi.data(result))
    }

    pub async fn after(&self, event: &Data, ctx: &Rc<dyn Context>) {
        let is_ours = |compacted: &Compacted| event.get("summaryEntry").has("summary", &compacted.entry.summary);
        let label = match self.given.take() {
            Some(Outcome::Done(compacted)) if is_ours(&compacted) => compacted.commit(),
            Some(Outcome::Native(warnings)) => Some(Label { warnings, ..Label::new(Origin::Native) }),
            _ => None,
        };
        if let Some(label) = label {
            let _ = self.state.session.append(Label { origin: Origin::Branch, tokens_after: None, ..label }.draft());
        }
        self.tell_of_pins(ctx).await;
    }

    /// `None` if no summary is wanted, or it is Pi's to write.
    async fn summarise(&self, event: &Data, ctx: &dyn Context) -> Option<Outcome> {
        let (state, preparation) = (&*self.state, event.get("preparation"));
        let first = preparation.get("entriesToSummarize").get("0").get("id").text();
        let first = first.filter(|_| preparation.get("userWantsSummary").json() == true)?;
        let plan = &match state.plan(ctx) {
            Ok(plan) => Some(plan).filter(Plan::is_fully_verified)?,
            Err(invalid) => {
                alert(&*state.pi, ctx, Severity::Error, &format!("Navigation cancelled. {}", invalid.explained()));
                return Some(Outcome::Cancelled);
            }
        };
        let (started_ms, measured) = (state.pi.clock(), &state.measure(plan, ctx).await);
        let left_from = state.session.branch().history.position(&first)?;
        let focus = plan.focus(preparation.get("customInstructions").text().as_deref()).unwrap_or_default();
        let signal = event.get("signal").signal().unwrap_or_else(|| state.pi.new_signal());
        let compaction =
            Compaction { state, ctx, plan, measured, focus, is_manual: true, pi_is_asking: true, signal, started_ms };
        Some(compaction.of_left_branch(left_from).await)
    }

    async fn tell_of_pins(&self, ctx: &Rc<dyn Context>) {
        let mut left = self.pins.take();
        if left.is_empty() {
            return;
        }
        let here = self.state.session.sync(&**ctx).await.history.pins();
        left.retain(|pin| here.iter().all(|other| other.text != pin.text));
        if !left.is_empty() {
            let lines: String = left.iter().map(|pin| format!("\n- {}", shorten(&label(&pin.text), 200))).collect();
            let text =
                format!("Pinned only on the branch that you left:{lines}\n/compaction-model pin <text> pins it here.");
            tell_after_redraw(&self.state.pi, ctx, Severity::Warning, text);
        }
    }
}
