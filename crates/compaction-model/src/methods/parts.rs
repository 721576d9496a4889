//! The parts that a compaction draws on. Each keeps its own state behind its own methods.

use std::rc::Rc;

use pi_common::host::{Context, Pi};
use schedule::Room;

use super::background::Background;
use crate::config::{self, Invalid, Plan};
use crate::models::Models;
use crate::session::Session;
use crate::timing::Timing;

pub struct Parts {
    pub pi: Rc<dyn Pi>,
    pub session: Rc<Session>,
    pub models: Rc<Models>,
    pub timing: Timing,
    pub background: Rc<Background>,
}

impl Parts {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        let (session, models) = (Rc::new(Session::new(pi.clone())), Rc::new(Models::new(pi.clone())));
        let background = Rc::new(Background::new(pi.clone(), session.clone(), models.clone()));
        Self { session, models, background, timing: Timing::new(pi.clone()), pi }
    }

    pub fn plan(&self, ctx: &dyn Context) -> Result<Plan, Invalid> {
        config::plan_now(&*self.pi, ctx)
    }

    pub async fn room(&self, plan: &Plan, ctx: &dyn Context) -> Room {
        self.timing.measure(plan, &self.session, ctx).await
    }
}
