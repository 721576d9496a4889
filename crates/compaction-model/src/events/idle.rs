//! Between runs: using the time in which the user reads or is away, and `compactAt` under `standard`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Mode};
use schedule::{BetweenRuns, Event, Moment, Reported};

use super::ahead::Ahead;
use crate::config::Plan;
use crate::config::settings::CompactAt;
use crate::methods::Parts;
use crate::models::cache_lifetime_ms;
use crate::report::log;
use crate::session::Intent;

pub struct Idle {
    parts: Rc<Parts>,
    ahead: Rc<Ahead>,
    between_runs: RefCell<BetweenRuns<Plan>>,
    /// How many runs have ended, so that a timer knows whether its pause still lasts.
    runs: Cell<u64>,
}

impl Idle {
    pub fn new(parts: Rc<Parts>, ahead: Rc<Ahead>) -> Self {
        Self { parts, ahead, between_runs: RefCell::default(), runs: Cell::default() }
    }

    pub async fn after_run(self: &Rc<Self>, ctx: &Rc<dyn Context>) {
        self.parts.timing.schedule().note(Event::RunEnded);
        self.runs.set(self.runs.get() + 1);
        let Ok(plan) = self.parts.plan(&**ctx) else { return };
        if let Some(compact_at) = plan.compact_between_runs_at() {
            return self.have_pi_compact(plan, compact_at, ctx).await;
        }
        self.work_ahead(false, ctx).await;
        if plan.compact_at == Some(CompactAt::Auto) && plan.has_writer() {
            self.parts.pi.spawn(Box::pin(self.clone().when_cache_is_cold(ctx.clone())));
        }
    }

    async fn work_ahead(&self, is_cache_cold: bool, ctx: &Rc<dyn Context>) {
        let Some(plan) = self.parts.plan(&**ctx).ok().filter(Plan::has_writer) else { return };
        let mut room = self.parts.room(&plan, &**ctx).await;
        room.situation.is_cache_cold = is_cache_cold;
        if Intent::waiting(&self.parts.session.branch()).is_none() {
            self.ahead.decide(Moment::Idle, &plan, &room, ctx).await;
        }
    }

    /// The next request will then pay for the whole context, unless notes are ready by then.
    async fn when_cache_is_cold(self: Rc<Self>, ctx: Rc<dyn Context>) {
        let (run, leaf) = (self.runs.get(), || ctx.leaf()?.get("id").text());
        while let Some(model) = ctx.model().filter(|_| self.runs.get() == run) {
            let before = leaf();
            self.parts.pi.sleep(cache_lifetime_ms(&model) as f64).await;
            // Pi appends an entry whenever it keeps the cache warm.
            if before.is_some() && leaf() == before && ctx.is_idle() {
                return self.work_ahead(true, &ctx).await;
            }
        }
    }

    async fn have_pi_compact(self: &Rc<Self>, plan: Plan, compact_at: u64, ctx: &Rc<dyn Context>) {
        let Some(size) = ctx.context_usage().0.map(Reported) else { return };
        let may = ctx.is_idle() && ctx.leaf().is_some_and(|leaf| !leaf.has("type", "compaction"));
        let is_due = may && self.between_runs.borrow_mut().begin(&plan, size, Reported(compact_at));
        if plan.debug {
            let verdict = if is_due { "due" } else { "not due" };
            log(&*self.parts.pi, &format!("{} tokens against a threshold of {compact_at}: {verdict}", size.0));
        }
        if !is_due {
            return;
        }
        let (idle, session) = (self.clone(), ctx.clone());
        let compact = async move {
            let result = session.compact(plan.instructions.as_deref()).await;
            idle.between_runs.borrow_mut().end(plan, size, result.is_ok());
        };
        // The terminal queues what the user types meanwhile. Elsewhere Pi would exit, or refuse a client's next
        // prompt, unless the run counts as settled only afterwards.
        if ctx.mode() == Mode::Tui { self.parts.pi.spawn(Box::pin(compact)) } else { compact.await }
    }
}
