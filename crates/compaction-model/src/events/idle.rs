//! Between runs: using the time in which the user reads or is away, and `compactAt` under `standard`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Mode};
use schedule::{BetweenRuns, Event, Moment, Reported};

use super::decide::start_notes_or_compaction;
use crate::config::Plan;
use crate::config::settings::CompactAt;
use crate::models::PromptCache;
use crate::report::log;
use crate::session::Intent;
use crate::state::State;

pub struct Idle {
    state: Rc<State>,
    between_runs: RefCell<BetweenRuns<Plan>>,
    /// How many runs have ended, so that a timer knows whether its pause still lasts.
    runs: Cell<u64>,
}

impl Idle {
    pub fn new(state: Rc<State>) -> Self {
        Self { state, between_runs: RefCell::default(), runs: Cell::default() }
    }

    pub async fn after_run(self: &Rc<Self>, ctx: &Rc<dyn Context>) {
        self.state.schedule().note(Event::RunEnded);
        self.runs.set(self.runs.get() + 1);
        let Ok(plan) = self.state.plan(&**ctx) else { return };
        if let Some(compact_at) = plan.compact_between_runs_at() {
            return self.have_pi_compact(plan, compact_at, ctx).await;
        }
        self.work_ahead(false, ctx).await;
        if plan.compact_at == Some(CompactAt::Auto) && plan.has_writer() {
            self.state.pi.spawn(Box::pin(self.clone().when_cache_is_cold(ctx.clone())));
        }
    }

    async fn work_ahead(&self, is_cache_cold: bool, ctx: &Rc<dyn Context>) {
        let Some(plan) = self.state.plan(&**ctx).ok().filter(Plan::has_writer) else { return };
        let mut measured = self.state.measure(&plan, &**ctx).await;
        measured.situation.is_cache_cold |= is_cache_cold;
        if Intent::waiting(&self.state.session.branch()).is_none() {
            start_notes_or_compaction(&self.state, Moment::Idle, &plan, &measured, ctx).await;
        }
    }

    /// The next request will then pay for the whole context, unless notes are ready by then.
    async fn when_cache_is_cold(self: Rc<Self>, ctx: Rc<dyn Context>) {
        let (run, leaf) = (self.runs.get(), || ctx.leaf()?.get("id").text());
        while let Some(model) = ctx.model().filter(|_| self.runs.get() == run) {
            let before = leaf();
            let cache = PromptCache::of(&model, &self.state.session.branch().recording, self.state.pi.now());
            self.state.pi.sleep(cache.lifetime_ms as f64).await;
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
            log(&*self.state.pi, &format!("{} tokens against a threshold of {compact_at}: {verdict}", size.0));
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
        if ctx.mode() == Mode::Tui { self.state.pi.spawn(Box::pin(compact)) } else { compact.await }
    }
}
