//! `compactAt` under the `standard` method. Asking Pi to compact would abort a run, so it waits for the run to settle.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Mode};

use crate::CompactionModel;
use crate::plan::Plan;
use crate::report::log;

#[derive(Default)]
pub struct Proactive {
    is_running: Cell<bool>,
    /// The plan and the size at which the last request failed. It is not repeated until one of them has moved.
    failed: RefCell<Option<(Plan, u64)>>,
}

impl CompactionModel {
    pub(crate) async fn compact_if_due(self: &Rc<Self>, plan: Plan, ctx: &Rc<dyn Context>) {
        let Some((limit, tokens)) = plan.compact_at.and_then(|limit| Some((limit, ctx.context_usage().0?))) else {
            return;
        };
        let state = &self.proactive;
        let is_repeat = |(failed, size): &(Plan, u64)| *failed == plan && (*size..size + size / 10).contains(&tokens);
        let is_compacted = ctx.leaf().is_none_or(|leaf| leaf.has("type", "compaction"));
        let is_due = tokens > limit && !is_compacted && !state.failed.borrow().as_ref().is_some_and(is_repeat);
        if plan.debug {
            log(
                &*self.pi,
                &format!("{tokens} tokens against a threshold of {limit}: {}", if is_due { "due" } else { "not due" }),
            );
        }
        if !is_due || !ctx.is_idle() || state.is_running.replace(true) {
            return;
        }
        let (extension, session) = (self.clone(), ctx.clone());
        let compact = async move {
            let result = session.compact(plan.instructions.as_deref()).await;
            extension.proactive.failed.replace(result.is_err().then_some((plan, tokens)));
            extension.proactive.is_running.set(false);
        };
        // Without a UI, Pi would exit or send its next prompt in the middle of the compaction.
        if ctx.mode() == Mode::NoUi { compact.await } else { self.pi.spawn(Box::pin(compact)) }
    }
}
