//! One compaction under a checkpoint method: the notes or their fallback, and the ledger beside them.

use std::rc::Rc;

use checkpoint::Options;
use pi_common::host::{Context, Mode, Severity, Signal};
use pi_session::tokens;
use schedule::{Action, Compactor, ContextSize, Estimated, NotesState};

use super::fallback::{fall_back, warnings};
use super::outcome::{Compacted, Outcome};
use super::stock_price::stock_price;
use crate::config::Plan;
use crate::config::settings::OnFailure;
use crate::models::{Category, Failure, Meter, describe, is_paid_in_dollars};
use crate::notes::{NotesResult, Span, Text, Written};
use crate::report::alert;
use crate::session::{CompactionEntry, Content, Details, Label, Origin, OwnEntry, Receipt};
use crate::state::State;

const TOO_LONG: &str = "The model's notes were left out, since the context would not have shrunk.";
const UNFINISHED: &str = "The notes are unfinished. The messages that they lack go to the summariser again next time.";

pub struct Compaction<'a> {
    pub state: &'a State,
    pub ctx: &'a dyn Context,
    pub plan: &'a Plan,
    /// Measured a moment ago, so the session's index is up to date.
    pub measured: &'a ContextSize,
    pub focus: String,
    /// Whether the user asked for it.
    pub is_manual: bool,
    /// Whether it is Pi's own idea, so that Pi's summariser may stand in for ours.
    pub pi_is_asking: bool,
    pub signal: Rc<dyn Signal>,
    pub started_ms: f64,
}

impl<'a> Compaction<'a> {
    /// One that the schedule calls for.
    pub fn scheduled(state: &'a State, plan: &'a Plan, measured: &'a ContextSize, ctx: &'a dyn Context) -> Self {
        let (signal, started_ms) = (ctx.signal().unwrap_or_else(|| state.pi.new_signal()), state.pi.clock());
        let focus = plan.standing_focus();
        Self { state, ctx, plan, measured, focus, is_manual: false, pi_is_asking: false, signal, started_ms }
    }

    /// Carries out an action. Without one there is nothing to gain.
    pub async fn run(mut self, action: Option<Action>) -> Outcome {
        let notes = &self.state.notes;
        let _focus = notes.hold_to(&self.focus);
        notes.follow(self.plan, self.ctx);
        // A failure never stands against the user's own request.
        if self.is_manual && matches!(notes.state(), NotesState::Failed { .. }) {
            notes.discard();
        }
        let pays_for_nothing = |cut| notes.state().must_start_anew(self.measured, cut) && !self.could_shrink(cut);
        match action {
            Some(Action::Compact { cut }) if self.plan.has_writer() && pays_for_nothing(cut) => self.nothing_to_gain(),
            Some(action) => match action.carry_out(self.measured, &mut self).await {
                Some(Outcome::Done(compacted)) if action == Action::UseNotes && compacted.is_digest() => {
                    Outcome::Cancelled
                }
                outcome => outcome.unwrap_or(Outcome::Cancelled),
            },
            None => self.nothing_to_gain(),
        }
    }

    /// A checkpoint of the whole branch, with nothing kept beside it.
    pub async fn of_all(&self) -> Result<Compacted, Vec<Failure>> {
        self.by_itself(&self.span(self.measured.entries().end())).await.map_err(|(failures, _)| failures)
    }

    /// A checkpoint of the entries from a position on, for a branch that the user is leaving.
    pub async fn of_left_branch(&self, left_from: usize) -> Outcome {
        let span = Span { left_from: Some(left_from), ..self.span(self.measured.entries().end()) };
        match self.by_itself(&span).await {
            Ok(compacted) => Outcome::Done(compacted.into()),
            Err((failures, meter)) => self.fall_back("Navigation", &failures, |warnings| {
                Outcome::Done(self.assemble(&span, None, meter, warnings).into())
            }),
        }
    }

    /// Applies `onFailure`.
    pub fn after_failures(&self, cut: Option<usize>, failures: &[Failure], meter: Rc<Meter>) -> Outcome {
        self.fall_back("Compaction", failures, |warnings| match cut {
            Some(cut) => self.digest(cut, meter, warnings),
            None => self.nothing_to_gain(),
        })
    }

    fn fall_back(&self, what: &str, failures: &[Failure], digest: impl FnOnce(Vec<String>) -> Outcome) -> Outcome {
        match fall_back(self.state, self.plan, failures, self.pi_is_asking, self.ctx) {
            OnFailure::Native => Outcome::Native(warnings(failures)),
            OnFailure::Digest => digest(warnings(failures)),
            OnFailure::Cancel => self.cancel(what, failures),
        }
    }

    /// With notes of its own, which leaves those for the next compaction alone.
    async fn by_itself(&self, span: &Span<'_>) -> Result<Compacted, (Vec<Failure>, Rc<Meter>)> {
        if !self.plan.has_writer() {
            return Ok(self.assemble(span, None, self.state.models.meter(), Vec::new()));
        }
        let attempt = self.state.notes.start_aside(span, self.ctx).await;
        let (result, meter) = (attempt.wait(&*self.signal).await, attempt.meter.clone());
        match &result {
            NotesResult::Unusable(failures) => Err((failures.clone(), meter)),
            NotesResult::Complete(written) | NotesResult::Partial(written, _) => {
                Ok(self.assemble(span, Some(written), meter, self.tell_if_unfinished(&result)))
            }
        }
    }

    fn span(&self, cut: usize) -> Span<'_> {
        let &Self { plan, measured, is_manual, .. } = self;
        Span { plan, focus: &self.focus, measured, cut, left_from: None, is_manual }
    }

    /// No model is paid when even the ledger alone would be as large as what it replaces.
    fn could_shrink(&self, cut: usize) -> bool {
        let (branch, span) = (self.state.session.branch(), self.span(cut));
        let (replaced, options) = (usize::from(self.measured.entries().replaced(cut)), span.options());
        replaced > options.budget.total()
            || checkpoint::render(&branch.history, &*branch, &options).tally.ledger_tokens < replaced
    }

    fn digest(&self, cut: usize, meter: Rc<Meter>, warnings: Vec<String>) -> Outcome {
        self.if_smaller(cut, None, meter, warnings).unwrap_or_else(|| self.nothing_to_gain())
    }

    fn if_smaller(
        &self,
        cut: usize,
        written: Option<&Written>,
        meter: Rc<Meter>,
        warnings: Vec<String>,
    ) -> Option<Outcome> {
        let compacted = self.assemble(&self.span(cut), written, meter, warnings);
        let size = Estimated::from(tokens::estimate(&compacted.entry.summary));
        (size < self.measured.entries().replaced(cut)).then(|| Outcome::Done(compacted.into()))
    }

    /// Without a model's text it is a digest. If nothing is kept, the entry names no first kept entry.
    fn assemble(
        &self,
        span: &Span<'_>,
        written: Option<&Written>,
        meter: Rc<Meter>,
        warnings: Vec<String>,
    ) -> Compacted {
        let (branch, measured, cut) = (&*self.state.session.branch(), self.measured, span.cut);
        let (notes, transcript) = match written.map(|written| &written.text) {
            Some(Text::Notes(notes)) => (Some(notes), None),
            Some(Text::Verdicts(triage)) => (None, Some(triage.transcript(measured.transcript(cut).into()))),
            None => (None, None),
        };
        let options = Options { notes, transcript: transcript.as_ref(), ..span.options() };
        let checkpoint = checkpoint::render(&branch.history, branch, &options);
        let model = self.ctx.model();
        let label = Label {
            origin: Origin::Method(checkpoint.details.method),
            tokens_before: measured.size.0,
            tokens_after: Some(measured.size_after(tokens::estimate(&checkpoint.summary).into(), cut).0),
            waited_ms: (self.state.pi.clock() - self.started_ms).round() as u64,
            cost: meter.dollars(),
            is_on_a_plan: model
                .as_ref()
                .is_some_and(|it| it.is_priced() && !is_paid_in_dollars(it, &*self.ctx.catalog())),
            warnings,
        };
        let receipt = Receipt {
            label: label.clone(),
            tally: checkpoint.tally,
            scale: Some(measured.scale.factor()),
            model: written.map(|written| written.model.clone()),
            worked_ms: written.map(|written| written.took_ms),
            stock_cost: model.map_or(0.0, |model| stock_price(&branch.history, cut, &model)),
            remarks: checkpoint.remarks,
            struck: Vec::new(),
        };
        let mut details = Details::new(Content::Checkpoint(checkpoint.details));
        (details.receipt, details.chain_entry) = (Some(receipt.to_data()), written.map(|written| written.chain_entry));
        details.manual = self.is_manual;
        let first_kept_entry_id = branch.history.outlines().get(cut).map(|first| first.id.clone()).unwrap_or_default();
        let entry =
            CompactionEntry { summary: checkpoint.summary, first_kept_entry_id, details, usage: meter.unrecorded() };
        Compacted { entry, meter, label: Some(label) }
    }

    /// Gives the warnings for the label.
    fn tell_if_unfinished(&self, result: &NotesResult) -> Vec<String> {
        let NotesResult::Partial(_, failures) = result else { return Vec::new() };
        // In the terminal the label says it, and stays.
        if self.ctx.mode() != Mode::Tui {
            alert(&*self.state.pi, self.ctx, Severity::Warning, &describe(UNFINISHED, failures));
        }
        [UNFINISHED.to_owned()].into_iter().chain(warnings(failures)).collect()
    }

    fn nothing_to_gain(&self) -> Outcome {
        let failure =
            Failure::from(Category::SummaryError).because("a checkpoint would be no smaller than what it replaces");
        if self.is_manual { self.cancel("Compaction", &[failure]) } else { Outcome::Cancelled }
    }

    fn cancel(&self, what: &str, failures: &[Failure]) -> Outcome {
        if self.is_manual || self.pi_is_asking || self.state.models.cooldowns.take_turn_to_tell() {
            alert(&*self.state.pi, self.ctx, Severity::Error, &describe(&format!("{what} cancelled."), failures));
        }
        Outcome::Cancelled
    }
}

impl Compactor for Compaction<'_> {
    type Outcome = Outcome;

    fn notes(&self) -> NotesState {
        self.state.notes.state()
    }

    async fn start_notes(&mut self, cut: usize) {
        self.state.notes.start(&self.span(cut), self.ctx).await;
    }

    async fn wait_for_notes(&mut self) {
        if let Some(attempt) = self.state.notes.attempt() {
            attempt.wait(&*self.signal).await;
        }
    }

    fn compact(&mut self, measured: &ContextSize, cut: usize) -> Outcome {
        let Some(attempt) = self.state.notes.attempt() else {
            return self.digest(cut, self.state.models.meter(), Vec::new());
        };
        let meter = || attempt.meter.clone();
        match attempt.end().map(|(result, _)| result).filter(|_| !self.signal.is_aborted()) {
            Some(NotesResult::Unusable(failures)) => self.after_failures(Some(cut), failures, meter()),
            Some(result @ (NotesResult::Complete(written) | NotesResult::Partial(written, _))) => {
                // A classifier's transcript stands in place of all that it was asked about.
                let own_cut = if matches!(written.text, Text::Verdicts(_)) { cut.max(attempt.cut) } else { cut };
                let with_notes = self.if_smaller(own_cut, Some(written), meter(), self.tell_if_unfinished(result));
                let latest_cut = measured.cut(None).map_or(cut, |usual| usual.max(cut));
                with_notes.unwrap_or_else(|| self.digest(latest_cut, meter(), vec![TOO_LONG.into()]))
            }
            None => {
                self.state.notes.discard();
                self.cancel("Compaction", &[Category::Aborted.into()])
            }
        }
    }
}
