//! One compaction under a checkpoint method, from its cut to the result, with its fallbacks.

use std::rc::Rc;

use pi_common::host::{Context, Severity, Signal};
use pi_session::tokens;
use schedule::{Estimated, Notes, Room};

use super::assemble::Assembly;
use super::fallback::{fall_back, warnings};
use super::job::{Job, Written};
use super::order::Order;
use super::outcome::{Compacted, Outcome};
use super::parts::Parts;
use super::work::Product;
use crate::config::Plan;
use crate::config::settings::OnFailure;
use crate::models::{Category, Failure, Meter, describe};
use crate::report::alert;

const TOO_LONG: &str = "The model's notes were left out, since the context would not have shrunk.";

pub struct Compaction<'a> {
    pub parts: &'a Parts,
    pub ctx: &'a dyn Context,
    pub plan: &'a Plan,
    /// Measured a moment ago, so the session's index is up to date.
    pub room: &'a Room,
    pub focus: &'a str,
    /// Whether the user asked for it.
    pub is_manual: bool,
    /// Whether Pi would compact by itself if we gave no result.
    pub pi_is_asking: bool,
    pub signal: Rc<dyn Signal>,
    pub started_ms: f64,
}

impl Compaction<'_> {
    /// Compacts at `cut`, or at the cut of notes that were begun earlier. With no cut there is nothing to gain.
    pub async fn run(&self, cut: Option<usize>) -> Outcome {
        let Some(order) = cut.map(|cut| self.order(cut)) else { return self.nothing_to_gain() };
        if !self.plan.has_writer() {
            return self.digest(&order, self.parts.models.meter(), Vec::new());
        }
        let job = match self.parts.background.take(&order, self.ctx) {
            Some(job) => job,
            None if !self.could_shrink(&order) => return self.nothing_to_gain(),
            None => Rc::new(self.parts.background.run(&order, self.ctx).await),
        };
        match job.wait(&*self.signal).await {
            Ok(written) => {
                let with_notes = self.order(self.cut_with(&job, &written, order.cut));
                match self.if_smaller(&with_notes, Some(&written), job.meter.clone(), Vec::new()) {
                    Some(compacted) => Outcome::Done(compacted.into()),
                    None => self.digest(&order, job.meter.clone(), vec![TOO_LONG.into()]),
                }
            }
            Err(failures) => self.after_failures(cut, &failures, job.meter.clone()),
        }
    }

    /// Compacts with the notes that are ready, at their own cut, or not at all.
    pub fn use_notes(&self) -> Outcome {
        let Notes::Ready { cut } = self.parts.background.notes() else { return Outcome::Cancelled };
        let (order, background) = (self.order(cut), &self.parts.background);
        let compact = |job: Rc<Job>| {
            self.if_smaller(&order, Some(job.end()?.result.as_ref().ok()?), job.meter.clone(), Vec::new())
        };
        background.take(&order, self.ctx).and_then(compact).into()
    }

    /// A checkpoint of the whole branch, with nothing kept beside it.
    pub async fn of_all(&self) -> Result<Compacted, Vec<Failure>> {
        self.by_itself(&self.order(self.room.context().end())).await.map_err(|(failures, _)| failures)
    }

    /// A checkpoint of the entries from a position on, for a branch that the user is leaving.
    pub async fn of_left_branch(&self, left_from: usize) -> Outcome {
        let order = Order { left_from: Some(left_from), ..self.order(self.room.context().end()) };
        match self.by_itself(&order).await {
            Ok(compacted) => Outcome::Done(compacted.into()),
            Err((failures, meter)) => self.fall_back("Navigation", &failures, |warnings| {
                Outcome::Done(self.assemble(&order, None, meter, warnings).into())
            }),
        }
    }

    /// Applies `onFailure`.
    pub fn after_failures(&self, cut: Option<usize>, failures: &[Failure], meter: Rc<Meter>) -> Outcome {
        self.fall_back("Compaction", failures, |warnings| match cut {
            Some(cut) => self.digest(&self.order(cut), meter, warnings),
            None => self.nothing_to_gain(),
        })
    }

    fn fall_back(&self, what: &str, failures: &[Failure], digest: impl FnOnce(Vec<String>) -> Outcome) -> Outcome {
        match fall_back(self.parts, self.plan, failures, self.pi_is_asking, self.ctx) {
            OnFailure::Native => Outcome::Native(warnings(failures)),
            OnFailure::Digest => digest(warnings(failures)),
            OnFailure::Cancel => self.cancel(what, failures),
        }
    }

    /// With a job of its own, which leaves the one in the background alone.
    async fn by_itself(&self, order: &Order<'_>) -> Result<Compacted, (Vec<Failure>, Rc<Meter>)> {
        if !self.plan.has_writer() {
            return Ok(self.assemble(order, None, self.parts.models.meter(), Vec::new()));
        }
        let job = self.parts.background.run(order, self.ctx).await;
        let written = job.wait(&*self.signal).await.map_err(|failures| (failures, job.meter.clone()))?;
        Ok(self.assemble(order, Some(&written), job.meter.clone(), Vec::new()))
    }

    fn order(&self, cut: usize) -> Order<'_> {
        Order { plan: self.plan, focus: self.focus, room: self.room, cut, left_from: None, is_manual: self.is_manual }
    }

    /// A job owns its cut. If the tail from there has grown too large, the ledger covers the gap.
    fn cut_with(&self, job: &Job, written: &Written, cut: usize) -> usize {
        let keeps = job.cut < cut && self.room.can_keep(job.cut);
        let holds_the_gap = job.cut > cut && matches!(written.product, Product::Verdicts(_));
        if keeps || holds_the_gap { job.cut } else { cut }
    }

    /// No model is paid when even the ledger alone would be as large as what it replaces.
    fn could_shrink(&self, order: &Order<'_>) -> bool {
        let (branch, options) = (self.parts.session.branch(), order.options());
        let replaced = usize::from(self.room.context().replaced(order.cut));
        replaced > options.budget.total()
            || checkpoint::render(&branch.history, &*branch, &options).tally.ledger_tokens < replaced
    }

    fn digest(&self, order: &Order<'_>, meter: Rc<Meter>, warnings: Vec<String>) -> Outcome {
        self.if_smaller(order, None, meter, warnings)
            .map_or_else(|| self.nothing_to_gain(), |it| Outcome::Done(it.into()))
    }

    fn if_smaller(
        &self,
        order: &Order<'_>,
        written: Option<&Written>,
        meter: Rc<Meter>,
        warnings: Vec<String>,
    ) -> Option<Compacted> {
        let compacted = self.assemble(order, written, meter, warnings);
        let size = Estimated::from(tokens::estimate(&compacted.entry.summary));
        (size < self.room.context().replaced(order.cut)).then_some(compacted)
    }

    fn assemble(
        &self,
        order: &Order<'_>,
        written: Option<&Written>,
        meter: Rc<Meter>,
        warnings: Vec<String>,
    ) -> Compacted {
        let waited_ms = self.parts.pi.clock() - self.started_ms;
        Assembly { written, meter, warnings, waited_ms }.finish(order, &self.parts.session.branch(), self.ctx)
    }

    fn nothing_to_gain(&self) -> Outcome {
        let failure =
            Failure::from(Category::SummaryError).because("a checkpoint would be no smaller than what it replaces");
        if self.is_manual { self.cancel("Compaction", &[failure]) } else { Outcome::Cancelled }
    }

    fn cancel(&self, what: &str, failures: &[Failure]) -> Outcome {
        if self.is_manual || self.pi_is_asking || self.parts.models.rests.take_turn_to_tell() {
            alert(&*self.parts.pi, self.ctx, Severity::Error, &describe(&format!("{what} cancelled."), failures));
        }
        Outcome::Cancelled
    }
}
