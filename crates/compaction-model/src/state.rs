//! All that the extension holds for a session. Each part keeps its own state behind its own methods.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use pi_common::host::{Context, Pi};
use schedule::{ContextSize, Schedule};

use crate::config::{self, Invalid, Plan};
use crate::footer::Footer;
use crate::models::Models;
use crate::notes::NextNotes;
use crate::session::{Savings, Session};
use crate::timing;

pub struct State {
    pub pi: Rc<dyn Pi>,
    pub session: Rc<Session>,
    pub models: Rc<Models>,
    pub notes: Rc<NextNotes>,
    pub savings: Savings,
    pub footer: Footer,
    schedule: RefCell<Schedule>,
}

impl State {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        let (session, models) = (Rc::new(Session::new(pi.clone())), Rc::new(Models::new(pi.clone())));
        let notes = Rc::new(NextNotes::new(pi.clone(), session.clone(), models.clone()));
        let (savings, footer, schedule) = Default::default();
        Self { pi, session, models, notes, savings, footer, schedule }
    }

    pub fn plan(&self, ctx: &dyn Context) -> Result<Plan, Invalid> {
        config::plan_now(&*self.pi, ctx)
    }

    /// The borrow must end before an `await`.
    pub fn schedule(&self) -> RefMut<'_, Schedule> {
        self.schedule.borrow_mut()
    }

    /// How full the window is. The session's index and the notes are up to date afterwards.
    pub async fn measure(&self, plan: &Plan, ctx: &dyn Context) -> ContextSize {
        let situation = timing::situation(self, plan, ctx).await;
        self.schedule().measure(situation)
    }

    pub fn update_footer(&self, ctx: &dyn Context) {
        self.footer.show(self.notes.state(), ctx);
    }
}
