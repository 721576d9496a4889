//! Asking the schedule what to do.

use std::rc::Rc;

use pi_common::host::Context;
use schedule::{Action, ContextSize, Moment};

use crate::config::Plan;
use crate::methods::Compaction;
use crate::state::State;

/// Starts the notes that the schedule calls for at this moment, or gives the compaction that it calls for.
pub async fn start_notes_or_compaction(
    state: &Rc<State>,
    moment: Moment,
    plan: &Plan,
    measured: &ContextSize,
    ctx: &Rc<dyn Context>,
) -> Option<Action> {
    state.footer.expect(Some(measured));
    let action = state.schedule().decide(moment, measured)?;
    if !matches!(action, Action::WriteNotes { .. }) {
        return Some(action);
    }
    action.carry_out(measured, &mut Compaction::scheduled(state, plan, measured, &**ctx)).await;
    state.update_footer(&**ctx);
    let (in_background, ctx) = (state.clone(), ctx.clone());
    state.pi.spawn(Box::pin(async move {
        in_background.notes.store_when_written(&*ctx).await;
        in_background.update_footer(&*ctx);
    }));
    None
}
