//! Starting the model's work before a compaction is due, and dropping it when it no longer applies.

use std::rc::Rc;

use pi_common::host::{Context, Mode};

use crate::CompactionModel;
use crate::attempts::REST_MS;
use crate::job::{Basis, Job, Order};
use crate::plan::Plan;
use crate::room::Room;

impl CompactionModel {
    /// Starts a job once only the kept tail is still to come: all that will be summarised exists by then.
    pub(crate) async fn work_ahead(&self, plan: &Plan, room: &Room, ctx: &dyn Context) {
        let Some(trigger) = room.trigger().filter(|_| plan.ahead && room.size > room.held_until) else {
            return self.check_job(plan, ctx);
        };
        self.check_job(plan, ctx);
        self.job.borrow_mut().take_if(|job| self.may_retry(job));
        if self.job.borrow().is_some() || room.size + room.tail() < trigger {
            return;
        }
        let tail_so_far = (room.size + room.tail() - trigger).min(room.tail());
        let cut = {
            let history = &self.branch.borrow().history;
            history.cut_keeping(room.estimated(tail_so_far)).filter(|&cut| room.is_worth_compacting(history, cut))
        };
        let Some(cut) = cut else { return };
        let focus = plan.focus(None).unwrap_or_default();
        let job = self.start_job(&Order { plan, focus: &focus, room, cut, is_manual: false }, ctx).await;
        self.job.replace(Some(job));
    }

    /// Uses the time in which the user reads the answer. Without a UI, Pi is about to exit.
    pub(crate) async fn work_while_idle(&self, plan: &Plan, ctx: &dyn Context) {
        if plan.ahead && ctx.mode() != Mode::NoUi && !self.has_intent(ctx) {
            let room = self.room(plan, &self.synced(ctx), ctx);
            self.work_ahead(plan, &room, ctx).await;
        }
    }

    /// The background job, if it is the one that this compaction would start. Any other is dropped.
    pub(crate) fn take_job(&self, plan: &Plan, focus: &str, is_manual: bool, ctx: &dyn Context) -> Option<Rc<Job>> {
        let has_failed = |job: &Job| matches!(job.outcome.peek(), Some(Err(_)));
        let job = self.job.take().filter(|job| self.applies(job, plan, focus, ctx));
        job.filter(|job| !(is_manual && has_failed(job) || self.may_retry(job)))
    }

    pub(crate) fn check_job(&self, plan: &Plan, ctx: &dyn Context) {
        let job = self.job.take().filter(|job| self.applies(job, plan, &plan.focus(None).unwrap_or_default(), ctx));
        self.job.replace(job);
    }

    pub(crate) fn drop_job(&self) {
        drop(self.job.take());
    }

    /// What the background is doing, for `status`.
    pub(crate) fn job_status(&self) -> Option<&'static str> {
        Some(match self.job.borrow().as_ref()?.outcome.peek() {
            None => "Background: the next summary is being written.",
            Some(Ok(_)) => "Background: the next summary is ready.",
            Some(Err(_)) => "Background: the last attempt failed.",
        })
    }

    fn applies(&self, job: &Job, plan: &Plan, focus: &str, ctx: &dyn Context) -> bool {
        job.basis == Basis::of(plan, focus, &self.synced(ctx), job.cut, ctx)
    }

    fn may_retry(&self, job: &Job) -> bool {
        matches!(job.outcome.peek(), Some(Err(_))) && job.ended.get().is_some_and(|end| self.pi.clock() > end + REST_MS)
    }
}
