//! One compaction under a checkpoint method, from the choice of cut to the result, with its fallbacks.

use std::rc::Rc;

use checkpoint::Options;
use pi_common::host::{Context, Severity, Signal, unless_aborted};
use pi_common::reply::Usage;
use pi_session::tokens;
use serde_json::{Value, json};

use crate::CompactionModel;
use crate::attempts::Won;
use crate::failure::{Category, Failure, describe};
use crate::job::{Job, Order, Product};
use crate::label::Label;
use crate::meter::Meter;
use crate::plan::Plan;
use crate::receipt::{Receipt, stock_price};
use crate::report::{NAME, alert};
use crate::room::Room;
use crate::settings::{Method, OnFailure};

/// The custom type of the entry that records a fallback. It holds fixed words and numbers, and is never shown.
const FALLBACK_TYPE: &str = "ferropi.fallback";

/// Why and how a compaction was asked for.
pub struct Occasion<'a> {
    pub plan: &'a Plan,
    pub focus: String,
    pub is_manual: bool,
    /// The id of the first entry that Pi would keep. Without one we are outside Pi's hook, and cannot hand back to it.
    pub pi_cut: Option<String>,
    /// Estimated tokens that clips are about to save.
    pub clipped: usize,
    pub signal: Rc<dyn Signal>,
    pub started: f64,
}

pub enum Verdict {
    Done(Box<Compacted>),
    Cancel,
    /// Pi compacts on the conversation model.
    Native,
}

pub struct Compacted {
    pub summary: String,
    pub first_kept: String,
    pub details: Value,
    pub meter: Rc<Meter>,
    pub label: Option<Label>,
}

impl Compacted {
    /// The fields that Pi's hook and its boundaries both take.
    pub fn to_json(&self) -> Value {
        let mut json = json!({"summary": self.summary, "firstKeptEntryId": self.first_kept, "details": self.details});
        if self.meter.total() != Usage::default() {
            json["usage"] = json!(self.meter.total());
        }
        json
    }

    /// Notes that it is in the session, and gives the label that should follow it.
    pub fn commit(self) -> Option<Label> {
        self.meter.settle();
        self.label
    }
}

impl CompactionModel {
    pub(crate) async fn checkpoint(&self, occasion: &Occasion<'_>, ctx: &dyn Context) -> Verdict {
        let Occasion { plan, focus, is_manual, .. } = occasion;
        let Some((room, cut)) = self.place(occasion, ctx) else { return self.nothing_to_gain(occasion, ctx) };
        if plan.method == Method::Digest {
            return self.write(occasion, &room, cut, None, Meter::new(self), ctx);
        }
        let job = match self.take_job(plan, focus, *is_manual, ctx) {
            Some(job) => job,
            None if !self.could_shrink(&room, cut, focus, ctx) => return self.nothing_to_gain(occasion, ctx),
            None => self.start_job(&Order { plan, focus, room: &room, cut, is_manual: *is_manual }, ctx).await,
        };
        match unless_aborted(&*occasion.signal, job.outcome.clone()).await {
            Ok(Ok(won)) => {
                // A job owns its cut. If the tail from there has grown too large, the ledger covers the gap.
                let keeps = job.cut < cut && room.can_keep(&self.synced(ctx).history, job.cut);
                let is_transcript = matches!(won.value, Product::Verdicts(_));
                let cut = if keeps || (is_transcript && job.cut > cut) { job.cut } else { cut };
                self.write(occasion, &room, cut, Some((&job, &won)), job.meter.clone(), ctx)
            }
            Ok(Err(failures)) => self.fall_back(occasion, &failures, job.meter.clone(), ctx),
            Err(_) => self.fall_back(occasion, &[Category::Aborted.into()], job.meter.clone(), ctx),
        }
    }

    /// Writes a digest and throws it away. The engine compiles each wasm function at its first call, which would
    /// otherwise take most of the first compaction's time.
    pub(crate) fn rehearse(&self, plan: &Plan, ctx: &dyn Context) {
        let (focus, signal) = (String::new(), self.pi.new_signal());
        let occasion = Occasion { plan, focus, is_manual: false, pi_cut: None, clipped: 0, signal, started: 0.0 };
        let Some((room, cut)) = self.place(&occasion, ctx) else { return };
        if let Verdict::Done(compacted) = self.write(&occasion, &room, cut, None, Meter::new(self), ctx) {
            self.pi.data(compacted.to_json());
        }
    }

    /// Applies `onFailure`, and says so. The user's own cancel is no failure to make up for.
    pub(crate) fn fall_back(
        &self,
        occasion: &Occasion<'_>,
        failures: &[Failure],
        meter: Rc<Meter>,
        ctx: &dyn Context,
    ) -> Verdict {
        let (to, outcome) = match occasion.plan.on_failure {
            OnFailure::Native if !occasion.signal.is_aborted() && occasion.pi_cut.is_some() => {
                (OnFailure::Native, "No summary from the chosen model, so Pi's native compaction takes over.")
            }
            OnFailure::Native | OnFailure::Digest if !occasion.signal.is_aborted() => {
                (OnFailure::Digest, "No summary from the chosen model, so the digest is used.")
            }
            _ => {
                alert(&*self.pi, ctx, Severity::Error, &describe("Compaction cancelled.", failures));
                return Verdict::Cancel;
            }
        };
        alert(&*self.pi, ctx, Severity::Warning, &describe(outcome, failures));
        let record = json!({"version": 1, "from": occasion.plan.method, "to": to, "failures": failures});
        let _ = self.append(FALLBACK_TYPE, record);
        if to == OnFailure::Native {
            return Verdict::Native;
        }
        match self.place(occasion, ctx) {
            Some((room, cut)) => self.write(occasion, &room, cut, None, meter, ctx),
            None => self.nothing_to_gain(occasion, ctx),
        }
    }

    /// The room and the cut, unless no compaction should be made.
    fn place(&self, occasion: &Occasion<'_>, ctx: &dyn Context) -> Option<(Room, usize)> {
        let branch = self.synced(ctx);
        let room = self.room(occasion.plan, &branch, ctx);
        let pi_cut = occasion.pi_cut.as_ref().and_then(|id| branch.history.position(id));
        let cut = room.cut(&branch.history, pi_cut, occasion.clipped)?;
        let is_wanted = room.size > room.held_until && room.is_worth_compacting(&branch.history, cut);
        (occasion.is_manual || room.size > room.limit || is_wanted).then_some((room, cut))
    }

    /// No model is paid when even the ledger alone would be as large as what it replaces.
    fn could_shrink(&self, room: &Room, cut: usize, focus: &str, ctx: &dyn Context) -> bool {
        let (branch, budget) = (self.synced(ctx), room.budget());
        let (history, options) = (&branch.history, Options { budget, focus, ..Options::new(cut) });
        let replaced = history.context().summary_tokens + history.tokens(history.context().first_kept..cut);
        replaced > budget.ledger || checkpoint::render(history, &*branch, &options).tally.ledger_tokens < replaced
    }

    fn write(
        &self,
        occasion: &Occasion<'_>,
        room: &Room,
        cut: usize,
        made: Option<(&Job, &Won<Product>)>,
        meter: Rc<Meter>,
        ctx: &dyn Context,
    ) -> Verdict {
        let branch = self.synced(ctx);
        let (history, context) = (&branch.history, branch.history.context());
        let replaced = context.summary_tokens + history.tokens(context.first_kept..cut);
        let tail = room.scaled(history.tokens(cut..history.len()).saturating_sub(occasion.clipped));
        let (checked, transcript) = match made.map(|(_, won)| &won.value) {
            Some(Product::Narrative(checked)) => (Some(checked), None),
            Some(Product::Verdicts(verdicts)) => (None, Some(verdicts.transcript(room.transcript(replaced, tail)))),
            None => (None, None),
        };
        let narrative = checked.map(|checked| &checked.narrative);
        let options =
            Options { cut, budget: room.budget(), focus: &occasion.focus, narrative, transcript: transcript.as_ref() };
        let checkpoint = checkpoint::render(history, &*branch, &options);
        let size = tokens::estimate(&checkpoint.summary);
        if size >= replaced {
            drop(branch);
            return match made {
                Some(_) => self.write(occasion, room, cut, None, meter, ctx),
                None => self.nothing_to_gain(occasion, ctx),
            };
        }
        let label = Label {
            method: checkpoint.details.method.into(),
            tokens_before: room.size,
            tokens_after: Some(room.overhead + room.scaled(size) + tail),
            waited_ms: (self.pi.clock() - occasion.started).round() as u64,
            cost: meter.total().cost.total,
            ..Label::default()
        };
        let receipt = Receipt {
            label: label.clone(),
            tally: checkpoint.tally,
            model: made.map(|(_, won)| won.model.to_string()),
            worked_ms: made.and_then(|(job, _)| Some((job.ended.get()? - job.started).round() as u64)),
            stock_cost: ctx.model().map_or(0.0, |model| stock_price(history, cut, &model)),
            struck: checked.map(|checked| checked.struck.clone()).unwrap_or_default(),
        };
        let mut details = checkpoint.details.to_json();
        details["source"] = NAME.into();
        details["receipt"] = json!(receipt);
        if let Some((_, won)) = made {
            details["chainEntry"] = won.entry.into();
        }
        let first_kept = branch.id(cut).into();
        Verdict::Done(Box::new(Compacted {
            summary: checkpoint.summary,
            first_kept,
            details,
            meter,
            label: Some(label),
        }))
    }

    fn nothing_to_gain(&self, occasion: &Occasion<'_>, ctx: &dyn Context) -> Verdict {
        if occasion.is_manual {
            let failure =
                Failure::from(Category::SummaryError).because("a checkpoint would be no smaller than what it replaces");
            alert(&*self.pi, ctx, Severity::Error, &describe("Compaction cancelled.", &[failure]));
        }
        Verdict::Cancel
    }
}
