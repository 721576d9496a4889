//! The extension's state, and where each call from Pi goes.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use async_trait::async_trait;
use pi_common::grammar::Completion;
use pi_common::host::{Context, Data, Extension, Pi, Subject, ToolCall};
use pi_common::scoped::Scoped;
use pi_common::tool::{self, Deadline};
use pi_common::view::Row;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::consult::{Call, Progress};
use crate::consultation::{CUSTOM_TYPE, Consultation, Consultations, Event, Record};
use crate::fault::{Code, Fault};
use crate::protocol::{self, Advice, Ask, Close, Closed, List, Listing, Outcome};
use crate::settings::{SPEC, Settings};
use crate::{commands, view};

/// The extension.
pub struct Advisor {
    pub(crate) pi: Rc<dyn Pi>,
    pub(crate) settings: Scoped<Settings>,
    /// Read from the branch at first use.
    consultations: RefCell<Option<Consultations>>,
    in_flight: RefCell<Vec<Rc<Deadline>>>,
}

#[async_trait(?Send)]
impl Extension for Advisor {
    fn new(pi: Rc<dyn Pi>) -> Self {
        Self {
            settings: Scoped::new(pi.clone(), &SPEC),
            pi,
            consultations: RefCell::default(),
            in_flight: RefCell::default(),
        }
    }

    fn register(&self) {
        self.pi.register_command(SPEC.name, "Choose the advisor, ask it, and read or close consultations");
        self.pi.register_entry_view(CUSTOM_TYPE);
        protocol::definitions().into_iter().for_each(|definition| self.pi.register_tool(definition));
        for event in ["session_start", "session_tree", "session_shutdown"] {
            self.pi.subscribe_once_used(event);
        }
    }

    async fn command(self: Rc<Self>, _name: String, arguments: String, ctx: Rc<dyn Context>) {
        commands::run(&self, &arguments, &*ctx).await;
    }

    async fn complete(self: Rc<Self>, _name: String, typed: String, ctx: Option<Rc<dyn Context>>) -> Vec<Completion> {
        commands::complete(&self, &typed, ctx.as_deref()).await
    }

    async fn event(self: Rc<Self>, _name: String, _event: Data, _ctx: Rc<dyn Context>) -> Option<Data> {
        self.in_flight.take().iter().for_each(|deadline| deadline.cancel());
        self.consultations.take();
        None
    }

    async fn tool(self: Rc<Self>, call: ToolCall, ctx: Rc<dyn Context>) -> Value {
        let named = call.arguments.get("session").text();
        let result = match call.name.as_str() {
            protocol::LIST => arguments(&call).map(|List {}| tool::result(&self.list(&*ctx))),
            protocol::CLOSE => arguments(&call)
                .and_then(|Close { session }| self.close(session, &*ctx))
                .map(|closed| tool::result(&closed)),
            _ => match arguments(&call) {
                Ok(ask) => Ok(tool::result(&self.ask(ask, &call, &*ctx).await)),
                Err(fault) => Err(fault),
            },
        };
        result.unwrap_or_else(|mut fault| {
            fault.diagnostics.take_if(|_| call.arguments.get("diagnostics").json() != true);
            tool::result(&Outcome::<()>::refused(fault, named))
        })
    }

    fn draw(&self, subject: &Subject) -> Vec<Row> {
        view::draw(subject)
    }
}

impl Advisor {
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
        Listing { ok: true, sessions: self.consultations(ctx).0.iter().map(Consultation::listed).collect() }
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

    async fn ask(&self, ask: Ask, call: &ToolCall, ctx: &dyn Context) -> Outcome<Advice> {
        let deadline = Rc::new(Deadline::new(self.pi.clone(), SPEC.default_timeout, call.signal.clone()));
        let update = call.update.clone();
        let progress = move |progress: Progress<'_>| {
            update(tool::progress(match progress {
                Progress::Preparing => json!({"phase": "preparing"}),
                Progress::Waiting(_, "") => json!({"phase": "waiting"}),
                Progress::Waiting(_, text) => json!({"phase": "waiting", "text": text}),
            }));
        };
        Call::new(self, ctx, deadline, Rc::new(progress), false).run(ask).await
    }
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, Fault> {
    call.arguments.parse().ok_or_else(|| Fault::new(Code::InvalidArgument, tool::BAD_ARGUMENTS))
}
