//! The extension's state: the consultations of the branch, and the calls that are on their way.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use pi_common::host::{Context, Pi};
use pi_common::scoped::Scoped;
use pi_common::tool::Deadline;
use serde_json::{Value, json};

use crate::consultation::{CUSTOM_TYPE, Consultation, Consultations, Event, Record};
use crate::fault::{Code, Fault};
use crate::protocol::{Closed, Listing};
use crate::settings::{SPEC, Settings};

/// The extension.
pub struct Advisor {
    pub(crate) pi: Rc<dyn Pi>,
    pub(crate) settings: Scoped<Settings>,
    /// Read from the branch at first use.
    consultations: RefCell<Option<Consultations>>,
    in_flight: RefCell<Vec<Rc<Deadline>>>,
}

impl Advisor {
    pub(crate) fn empty(pi: Rc<dyn Pi>) -> Self {
        let settings = Scoped::new(pi.clone(), &SPEC);
        Self { pi, settings, consultations: RefCell::default(), in_flight: RefCell::default() }
    }

    /// Forgets the branch, and cancels the calls that began on it.
    pub(crate) fn leave_branch(&self) {
        self.in_flight.take().iter().for_each(|deadline| deadline.cancel());
        self.consultations.take();
    }

    /// An open consultation has its own model, and so needs no settings.
    pub(crate) fn offer_tools(&self, ctx: &dyn Context) {
        self.settings.offer_tools(ctx, || !self.consultations(ctx).open.is_empty());
    }

    /// The borrow must end before an `await`.
    pub(crate) fn consultations(&self, ctx: &dyn Context) -> RefMut<'_, Consultations> {
        RefMut::map(self.consultations.borrow_mut(), |all| {
            all.get_or_insert_with(|| Consultations::of_branch(&*self.pi, ctx))
        })
    }

    /// Writes to the session first, so that memory never holds what a reload would lose.
    pub(crate) fn store(&self, record: Record, replay: Option<Value>, ctx: &dyn Context) -> Result<(), Fault> {
        drop(self.consultations(ctx));
        self.pi.append_entry(CUSTOM_TYPE, json!(record)).map_err(|_| Fault::unsaved())?;
        self.consultations(ctx).apply(&*self.pi, record, replay);
        Ok(())
    }

    /// Has a change of session or branch cancel the call.
    pub(crate) fn track(&self, deadline: &Rc<Deadline>) {
        self.in_flight.borrow_mut().push(deadline.clone());
    }

    /// Whether the branch is still the one on which the call began.
    pub(crate) fn untrack(&self, deadline: &Rc<Deadline>) -> bool {
        self.in_flight.borrow_mut().extract_if(.., |other| Rc::ptr_eq(other, deadline)).count() > 0
    }

    pub(crate) fn list(&self, ctx: &dyn Context) -> Listing {
        Listing { ok: true, sessions: self.consultations(ctx).open.iter().map(Consultation::listed).collect() }
    }

    pub(crate) fn close(&self, session: String, ctx: &dyn Context) -> Result<Closed, Fault> {
        if session.trim().is_empty() {
            return Err(Fault::new(Code::InvalidArgument, "`session` is blank. advisor_sessions lists the ids."));
        }
        if self.consultations(ctx).get(&session).ok_or_else(Fault::not_found)?.is_busy {
            return Err(Fault::busy());
        }
        self.store(Record::new(&session, Event::Close), None, ctx)?;
        Ok(Closed { ok: true, session })
    }
}
