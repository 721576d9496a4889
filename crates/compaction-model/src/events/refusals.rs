//! Requests of the agent's that were refused for a reason that we can take away, so that the run can go on.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Data};
use pi_common::models::Model;
use pi_common::request::{Cause, Failure};

use crate::config::model_key;
use crate::session::thinking;
use crate::state::State;

/// How long a server may take to notice that a request was aborted, and free its slot.
const HANG_UP_MS: f64 = 250.0;

pub struct Refusals {
    state: Rc<State>,
    /// The model that was writing notes on the same server when the request in flight began.
    beside: RefCell<Option<Model>>,
    /// Replies that began before this time have thinking that the provider would refuse.
    stale_before_ms: Cell<Option<u64>>,
    /// The model that last refused the thinking in a request, and when.
    refused_thinking: RefCell<Option<(String, u64)>>,
    /// Whether a request was answered after that. If not, dropping the thinking did not help.
    was_answered_since: Cell<bool>,
    is_mended: Cell<bool>,
}

impl Refusals {
    pub fn new(state: Rc<State>) -> Self {
        let (beside, stale_before_ms, refused_thinking, was_answered_since, is_mended) = Default::default();
        Self { state, beside, stale_before_ms, refused_thinking, was_answered_since, is_mended }
    }

    /// Looks up when the prompt was last rewritten: now, if this request is the first to see that.
    pub fn follow_branch(&self, is_rewritten_now: bool, ctx: &dyn Context) {
        let State { pi, session, .. } = &*self.state;
        let refused = self.refused_thinking_ms(ctx);
        let binds = refused.is_some() || ctx.model().is_some_and(|model| thinking::would_be_refused(&model));
        let rewritten = if is_rewritten_now { Some(pi.now()) } else { session.branch().last_rewrite_ms() };
        self.stale_before_ms.set(rewritten.max(refused).filter(|_| binds));
    }

    /// Clears the way for a request with these messages.
    pub async fn before_request(&self, messages: impl FnOnce() -> Vec<Data>, ctx: &dyn Context) {
        let State { pi, models, .. } = &*self.state;
        self.is_mended.set(false);
        if let Some(time) = self.stale_before_ms.get() {
            thinking::drop_before(time, &messages(), &**pi);
        }
        let beside = self.writer_beside(ctx);
        let must_give_way = beside.as_ref().is_some_and(|writer| models.has_one_slot(writer));
        self.beside.replace(beside);
        if must_give_way {
            self.give_way().await;
        }
    }

    pub fn after_answer(&self) {
        self.was_answered_since.set(true);
        self.beside.take().inspect(|writer| self.state.models.note_clash(writer, None));
    }

    /// Takes away the cause of a failed reply, if it may be ours, and says whether it did.
    pub async fn mend(&self, reply: &Data, ctx: &dyn Context) -> bool {
        let State { pi, models, .. } = &*self.state;
        let failure = Failure::of_reply(&**pi, reply);
        // Pi words any 429 of Codex's as a spent quota.
        let may_be_busy = failure.is_passing()
            || matches!(failure.cause, Cause::Quota | Cause::Unknown)
            || failure.status == Some(409);
        let is_first_try = self.was_answered_since.get() || self.refused_thinking_ms(ctx).is_none();
        if thinking::was_refused(reply) && is_first_try {
            self.was_answered_since.set(false);
            self.refused_thinking.replace(Some((model_key(ctx), pi.now())));
            self.follow_branch(false, ctx);
        } else if let Some(writer) = self.beside.take().or_else(|| self.writer_beside(ctx)).filter(|_| may_be_busy) {
            models.note_clash(&writer, Some(failure));
            self.give_way().await;
        } else {
            return false;
        }
        self.is_mended.set(true);
        true
    }

    /// Whether the last request failed for a reason that is now gone.
    pub fn take_mended(&self) -> bool {
        self.is_mended.take()
    }

    fn refused_thinking_ms(&self, ctx: &dyn Context) -> Option<u64> {
        self.refused_thinking.borrow().as_ref().filter(|(model, _)| *model == model_key(ctx)).map(|&(_, time)| time)
    }

    fn writer_beside(&self, ctx: &dyn Context) -> Option<Model> {
        self.state.notes.asking().filter(|writer| ctx.model().is_some_and(|model| may_share_a_server(writer, &model)))
    }

    /// The agent comes first.
    async fn give_way(&self) {
        if self.state.notes.asking().is_some() {
            self.state.notes.discard();
            self.state.pi.sleep_alive(HANG_UP_MS).await;
        }
    }
}

fn may_share_a_server(one: &Model, other: &Model) -> bool {
    one.provider == other.provider || one.base_url == other.base_url || one.is_virtual() || other.is_virtual()
}
