//! The compactions that Pi starts: manual, at its threshold, and after an overflow.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Data, Severity, Signal};
use serde_json::json;

use crate::CompactionModel;
use crate::attempts::first_success;
use crate::chain::{Link, Summariser};
use crate::compose::{Compacted, Occasion, Verdict};
use crate::failure::{Category, Failure, describe};
use crate::label::{self, Label, Maker};
use crate::meter::Meter;
use crate::plan::Plan;
use crate::report::{NAME, alert};
use crate::sender::Sender;
use crate::standard::Standard;

/// What we gave Pi, until it says what became of it. Of all extensions' results it takes the last.
#[derive(Default)]
pub struct Handover {
    given: RefCell<Option<(Verdict, f64)>>,
    was_replaced: Cell<bool>,
}

impl Handover {
    pub fn abandon(&self) {
        drop(self.given.take());
    }

    /// Whether another extension's result took the place of our last one.
    pub fn was_replaced(&self) -> bool {
        self.was_replaced.get()
    }
}

impl CompactionModel {
    pub(crate) async fn before_compact(&self, event: &Data, ctx: &dyn Context) -> Option<Data> {
        let started = self.pi.clock();
        self.handover.abandon();
        let verdict = match self.plan(ctx) {
            Ok(plan) if plan.is_stock() => return None,
            Ok(plan) => self.compact_as_planned(&plan, event, started, ctx).await,
            Err(invalid) => {
                let failure = Failure { entry: invalid.entry, ..Category::Settings.into() };
                alert(&*self.pi, ctx, Severity::Error, &describe("Compaction cancelled.", &[failure]));
                Verdict::Cancel
            }
        };
        let result = match &verdict {
            Verdict::Done(compacted) => {
                let mut compaction = compacted.to_json();
                compaction["tokensBefore"] = event.get("preparation").get("tokensBefore").json();
                Some(json!({"compaction": compaction}))
            }
            Verdict::Cancel => return Some(self.pi.data(json!({"cancel": true}))),
            Verdict::Native => None,
        };
        self.handover.given.replace(Some((verdict, started)));
        result.map(|result| self.pi.data(result))
    }

    pub(crate) fn after_compact(&self, ctx: &dyn Context) {
        self.drop_job();
        let Some((verdict, started)) = self.handover.given.take() else { return };
        // The event's own entry is the first with this summary, which may be an older one.
        let mut entries = std::iter::successors(ctx.leaf(), |entry| ctx.entry(&entry.get("parentId").text()?));
        let Some(entry) = entries.find(|entry| entry.has("type", "compaction")) else { return };
        let label = match verdict {
            Verdict::Done(compacted) => {
                let is_ours = entry.has("summary", &compacted.summary);
                self.handover.was_replaced.set(!is_ours);
                is_ours.then(|| compacted.commit()).flatten()
            }
            _ if entry.get("fromHook").json() == true => None,
            _ => Some(Label {
                method: Maker::Native,
                tokens_before: entry.get("tokensBefore").parse().unwrap_or_default(),
                tokens_after: None,
                waited_ms: (self.pi.clock() - started).round() as u64,
                cost: entry.get("usage").get("cost").get("total").parse().unwrap_or_default(),
                ..Label::default()
            }),
        };
        if let Some(label) = label {
            let _ = self.append(label::CUSTOM_TYPE, json!(label));
        }
    }

    pub(crate) fn sender(&self, plan: &Plan, ctx: &dyn Context, signal: Rc<dyn Signal>) -> Sender {
        Sender { pi: self.pi.clone(), catalog: ctx.catalog(), signal, meter: Meter::new(self), debug: plan.debug }
    }

    async fn compact_as_planned(&self, plan: &Plan, event: &Data, started: f64, ctx: &dyn Context) -> Verdict {
        let focus = plan.focus(event.get("customInstructions").text().as_deref());
        let occasion = Occasion {
            plan,
            focus: focus.clone().unwrap_or_default(),
            is_manual: event.has("reason", "manual"),
            pi_cut: event.get("preparation").get("firstKeptEntryId").text(),
            clipped: 0,
            signal: event.get("signal").signal().unwrap_or_else(|| self.pi.new_signal()),
            started,
        };
        if plan.is_checkpoint() {
            return self.checkpoint(&occasion, ctx).await;
        }
        let standard = Standard::new(event, focus, plan.summary_reserve);
        let sender = self.sender(plan, ctx, occasion.signal.clone());
        let chain = Link::resolve_all(&plan.chain, ctx).await.into_iter().map(|summariser| Ok((summariser?, ())));
        let attempt = async |summariser: &Summariser, ()| standard.run(&sender, summariser).await;
        match first_success(chain.collect(), &sender, &self.rests, attempt).await {
            Ok(won) => {
                sender.trace(|| format!("compacted by entry {}, {}", won.entry, won.model));
                let mut details = won.value.get("details").json();
                details["source"] = NAME.into();
                details["method"] = json!(plan.method);
                details["model"] = won.model.to_string().into();
                details["chainEntry"] = won.entry.into();
                let summary = won.value.get("summary").text().unwrap_or_default();
                let first_kept = occasion.pi_cut.unwrap_or_default();
                Verdict::Done(Box::new(Compacted { summary, first_kept, details, meter: sender.meter, label: None }))
            }
            Err(failures) => self.fall_back(&occasion, &failures, sender.meter, ctx),
        }
    }
}
