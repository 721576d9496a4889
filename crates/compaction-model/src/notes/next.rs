//! The one owner of the notes for the next compaction.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use pi_common::host::{Context, Pi, Severity};
use pi_common::models::Model;
use schedule::NotesState;

use super::attempt::{Attempt, NotesResult, Written};
use super::request::Text;
use super::span::Span;
use super::stored::{Conditions, StoredNotes};
use crate::config::Plan;
use crate::models::{Failure, Models};
use crate::report::alert;
use crate::session::{AbortedNotes, OwnEntry, Session};

const NOT_STORED: &str = "The session file could not be written to, so the notes for the next compaction are only in \
    memory. The disk may be full: free some space, or Pi cannot save its next message either.";

/// Starts them, stores them when they are complete, and drops them when they no longer apply.
pub struct NextNotes {
    pi: Rc<dyn Pi>,
    session: Rc<Session>,
    models: Rc<Models>,
    current: RefCell<Option<Current>>,
    /// The attempts before the current one that failed in a row.
    failures: Cell<u32>,
    /// The focus of the compaction that is being made, for as long as that lives.
    focus: RefCell<Weak<String>>,
}

struct Current {
    conditions: Conditions,
    attempt: Rc<Attempt>,
    /// What it is expected to cost.
    dollars: f64,
    is_stored: bool,
}

impl NextNotes {
    pub fn new(pi: Rc<dyn Pi>, session: Rc<Session>, models: Rc<Models>) -> Self {
        let (current, failures, focus) = Default::default();
        Self { pi, session, models, current, failures, focus }
    }

    pub fn state(&self) -> NotesState {
        let Some(attempt) = self.attempt() else { return NotesState::None };
        match attempt.end() {
            None => NotesState::Writing,
            Some((NotesResult::Complete(_), _)) => NotesState::Complete { cut: attempt.cut },
            Some((_, at_ms)) => {
                NotesState::Failed { ago_ms: self.pi.clock() - at_ms, in_a_row: self.failures.get() + 1 }
            }
        }
    }

    pub fn attempt(&self) -> Option<Rc<Attempt>> {
        self.current.borrow().as_ref().map(|current| current.attempt.clone())
    }

    /// Why the last attempt gave no complete notes.
    pub fn failures(&self) -> Vec<Failure> {
        self.attempt().and_then(|attempt| Some(attempt.end()?.0.failures().to_vec())).unwrap_or_default()
    }

    /// The model that is writing them now.
    pub fn asking(&self) -> Option<Model> {
        self.attempt()?.asking()
    }

    /// Starts notes on a span, in place of any others.
    pub async fn start(&self, span: &Span<'_>, ctx: &dyn Context) {
        self.discard();
        let conditions = Conditions::of(span.plan, span.focus, &self.session.branch(), span.cut, ctx);
        let (attempt, dollars) = (self.start_aside(span, ctx).await.into(), span.measured.notes_price_at(span.cut));
        self.current.replace(Some(Current { conditions, attempt, dollars, is_stored: false }));
    }

    /// Starts notes that are not for the next compaction, and that the caller keeps.
    pub async fn start_aside(&self, span: &Span<'_>, ctx: &dyn Context) -> Attempt {
        let candidates = span.candidates(&self.session, &self.models, self.pi.now(), ctx).await;
        // Packing and sending each take long enough to delay a key.
        self.pi.pause().await;
        let sender = self.models.sender(span.plan, ctx, self.pi.new_signal());
        sender.trace(|| format!("summarising up to entry {} at {} tokens", span.cut, span.measured.size.0));
        Attempt::start(span.cut, candidates, sender)
    }

    /// Waits for their end, and stores them, unless a compaction is about to.
    pub async fn store_when_written(&self, ctx: &dyn Context) {
        let Some(ended) = self.attempt().map(|attempt| attempt.ended()) else { return };
        ended.await;
        if self.attempt().is_some_and(|attempt| !attempt.is_awaited()) {
            self.store(ctx);
        }
    }

    /// Puts what they cost into the session, and the notes too if they are complete, so that they are bought once.
    pub fn store(&self, ctx: &dyn Context) {
        let mut current = self.current.borrow_mut();
        let Some(Current { conditions, attempt, is_stored, .. }) = &mut *current else { return };
        let Some((result, _)) = attempt.end().cloned().filter(|_| !*is_stored) else { return };
        *is_stored = true;
        let (basis, meter) = (conditions.clone(), attempt.meter.clone());
        drop(current);
        meter.record();
        if let NotesResult::Complete(written) = result
            && let Written { text: Text::Notes(notes), model, chain_entry, took_ms } = &*written
        {
            let (notes, model, cost) = (notes.clone(), model.clone(), meter.dollars());
            let stored = StoredNotes { basis, notes, model, chain_entry: *chain_entry, took_ms: *took_ms, cost };
            if self.session.append(stored.draft()).is_err() {
                alert(&*self.pi, ctx, Severity::Warning, NOT_STORED);
            }
        }
    }

    /// Until the result is dropped, the notes are for this focus. Else whoever measured the context meanwhile would
    /// drop those of a `/compact TEXT`, for not having the standing focus.
    #[must_use]
    pub fn hold_to(&self, focus: &str) -> Rc<String> {
        let focus = Rc::new(focus.to_owned());
        self.focus.replace(Rc::downgrade(&focus));
        focus
    }

    /// Drops notes that were made for another branch or other settings, and takes up stored ones that apply. The
    /// session's index must be up to date.
    pub fn follow(&self, plan: &Plan, ctx: &dyn Context) {
        // A compaction keeps the notes that it waits for, whatever changes meanwhile.
        if self.focus.borrow().strong_count() > 0
            && self.attempt().is_some_and(|attempt| attempt.is_awaited())
            && self.state() == NotesState::Writing
        {
            return;
        }
        let branch = self.session.branch();
        let focus = &*self.focus.borrow().upgrade().unwrap_or_else(|| plan.standing_focus().into());
        let cut = |conditions: &Conditions| conditions.cut_if_they_hold(plan, focus, &branch, ctx);
        if self.current.borrow().as_ref().is_some_and(|it| cut(&it.conditions) == Some(it.attempt.cut)) {
            return;
        }
        self.discard();
        let restore = |StoredNotes { basis, notes, model, chain_entry, took_ms, cost }| {
            let (cut, meter) = (cut(&basis)?, self.models.meter());
            meter.add_recorded(cost);
            let written = Written { text: Text::Notes(notes), model, chain_entry, took_ms };
            let attempt = Attempt::completed(cut, written, meter).into();
            Some(Current { conditions: basis, attempt, dollars: cost, is_stored: true })
        };
        self.current.replace(branch.since_compaction().find_map(restore));
    }

    /// Drops them, and aborts their request if it is still going.
    pub fn discard(&self) {
        let state = self.state();
        let Some(current) = self.current.take() else { return };
        match state {
            NotesState::Writing => _ = self.session.append(AbortedNotes { dollars: current.dollars }.draft()),
            NotesState::Failed { in_a_row, .. } => self.failures.set(in_a_row),
            _ => self.failures.set(0),
        }
    }
}
