//! One compaction under a checkpoint method, from its cut to the result, with its fallbacks.

use std::rc::Rc;

use checkpoint::Options;
use pi_common::host::{Context, Severity, Signal};
use pi_session::tokens;
use schedule::{Estimated, Notes, Room};

use super::fallback::{fall_back, remarks};
use super::job::{Job, Written};
use super::outcome::{Compacted, Outcome};
use super::parts::Parts;
use super::stock_price::stock_price;
use super::work::{Order, Product};
use crate::config::Plan;
use crate::config::settings::OnFailure;
use crate::models::{Category, Failure, Meter, describe};
use crate::report::alert;
use crate::session::{CompactionEntry, Content, Details, Label, Origin, OwnEntry, Receipt};
use crate::timing::budget;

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
        let Some(cut) = cut else { return self.nothing_to_gain() };
        if !self.plan.has_writer() {
            return self.digest(cut, self.parts.models.meter(), Vec::new());
        }
        let job = match self.parts.background.take(&self.order(cut), self.ctx) {
            Some(job) => job,
            None if !self.could_shrink(cut) => return self.nothing_to_gain(),
            None => Rc::new(self.parts.background.run(&self.order(cut), self.ctx).await),
        };
        match job.wait(&*self.signal).await {
            Ok(written) => {
                let cut = self.cut_with(&job, &written, cut);
                let compacted = self.write(cut, Some(&written), job.meter.clone(), Vec::new());
                compacted.map_or_else(|| self.digest(cut, job.meter.clone(), Vec::new()), |it| Some(it).into())
            }
            Err(failures) => self.after_failures(Some(cut), &failures, job.meter.clone()),
        }
    }

    /// Compacts with the notes that are ready, at their own cut, or not at all.
    pub fn use_notes(&self) -> Outcome {
        let Notes::Ready { cut } = self.parts.background.notes() else { return Outcome::Cancelled };
        let job = self.parts.background.take(&self.order(cut), self.ctx);
        job.and_then(|job| self.write(cut, Some(job.end()?.result.as_ref().ok()?), job.meter.clone(), Vec::new()))
            .into()
    }

    /// Applies `onFailure`.
    pub fn after_failures(&self, cut: Option<usize>, failures: &[Failure], meter: Rc<Meter>) -> Outcome {
        match (fall_back(self.parts, self.plan, failures, self.pi_is_asking, self.ctx), cut) {
            (OnFailure::Cancel, _) => Outcome::Cancelled,
            (OnFailure::Native, _) => Outcome::Native(remarks(failures)),
            (OnFailure::Digest, Some(cut)) => self.digest(cut, meter, remarks(failures)),
            (OnFailure::Digest, None) => self.nothing_to_gain(),
        }
    }

    fn order(&self, cut: usize) -> Order<'_> {
        Order { plan: self.plan, focus: self.focus, room: self.room, cut, is_manual: self.is_manual }
    }

    fn options(&self, cut: usize) -> Options<'_> {
        Options { budget: budget(self.room), focus: self.focus, ..Options::new(cut) }
    }

    /// A job owns its cut. If the tail from there has grown too large, the ledger covers the gap.
    fn cut_with(&self, job: &Job, written: &Written, cut: usize) -> usize {
        let keeps = job.cut < cut && self.room.can_keep(job.cut);
        let holds_the_gap = job.cut > cut && matches!(written.product, Product::Verdicts(_));
        if keeps || holds_the_gap { job.cut } else { cut }
    }

    /// No model is paid when even the ledger alone would be as large as what it replaces.
    fn could_shrink(&self, cut: usize) -> bool {
        let (branch, replaced) = (self.parts.session.branch(), usize::from(self.room.context().replaced(cut)));
        let ledger = || checkpoint::render(&branch.history, &*branch, &self.options(cut)).tally.ledger_tokens;
        replaced > budget(self.room).ledger || ledger() < replaced
    }

    fn digest(&self, cut: usize, meter: Rc<Meter>, remarks: Vec<String>) -> Outcome {
        self.write(cut, None, meter, remarks).map_or_else(|| self.nothing_to_gain(), |it| Some(it).into())
    }

    /// `None` if the checkpoint would be no smaller than what it replaces.
    fn write(
        &self,
        cut: usize,
        written: Option<&Written>,
        meter: Rc<Meter>,
        remarks: Vec<String>,
    ) -> Option<Compacted> {
        let (branch, room) = (self.parts.session.branch(), self.room);
        let (notes, transcript) = match written.map(|written| &written.product) {
            Some(Product::Notes(notes)) => (Some(notes), None),
            Some(Product::Verdicts(verdicts)) => (None, Some(verdicts.transcript(room.transcript(cut).into()))),
            None => (None, None),
        };
        let narrative = notes.map(|checked| &checked.narrative);
        let options = Options { narrative, transcript: transcript.as_ref(), ..self.options(cut) };
        let checkpoint = checkpoint::render(&branch.history, &*branch, &options);
        let size = Estimated::from(tokens::estimate(&checkpoint.summary));
        if size >= room.context().replaced(cut) {
            return None;
        }
        let label = Label {
            origin: Origin::Method(checkpoint.details.method),
            tokens_before: room.size.0,
            tokens_after: Some(room.size_after(size, cut).0),
            waited_ms: (self.parts.pi.clock() - self.started_ms).round() as u64,
            cost: meter.dollars(),
            remarks,
        };
        let receipt = Receipt {
            label: label.clone(),
            tally: checkpoint.tally,
            model: written.map(|written| written.model.clone()),
            worked_ms: written.map(|written| written.took_ms),
            stock_cost: self.ctx.model().map_or(0.0, |model| stock_price(&branch.history, cut, &model)),
            struck: notes.map(|checked| checked.struck.clone()).unwrap_or_default(),
        };
        let mut details = Details::new(Content::Checkpoint(checkpoint.details));
        (details.receipt, details.chain_entry) = (Some(receipt.to_data()), written.map(|written| written.chain_entry));
        let (summary, first_kept_entry_id) = (checkpoint.summary, branch.id(cut).into());
        let entry = CompactionEntry { summary, first_kept_entry_id, details, usage: meter.unrecorded() };
        Some(Compacted { entry, meter, label: Some(label) })
    }

    fn nothing_to_gain(&self) -> Outcome {
        if self.is_manual {
            let failure =
                Failure::from(Category::SummaryError).because("a checkpoint would be no smaller than what it replaces");
            alert(&*self.parts.pi, self.ctx, Severity::Error, &describe("Compaction cancelled.", &[failure]));
        }
        Outcome::Cancelled
    }
}
