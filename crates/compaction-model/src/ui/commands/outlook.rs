//! When the next compaction is expected, and why.

use pi_common::text::{count, dollars};
use schedule::{ContextSize, FEWEST_STEPS, NotesState, Outlook, SMALL_WINDOW};

use super::command::Command;
use crate::config::Plan;
use crate::config::settings::CompactAt;
use crate::state::State;

/// The `compactAt` setting, as it works out for this model.
pub fn setting(plan: &Plan, command: Command<'_>) -> String {
    let model = command.ctx.model().unwrap_or_default();
    let because = match plan.compact_at {
        None => return "Pi's threshold".into(),
        Some(CompactAt::Auto) if !plan.is_checkpoint() => "auto needs method verified",
        Some(CompactAt::Auto) if model.is_virtual() => "a virtual model has no price",
        Some(CompactAt::Auto) if command.ctx.catalog().is_local(&model) => "a local model has no price",
        Some(CompactAt::Auto) if model.context_window.is_some_and(|window| window <= SMALL_WINDOW.0) => {
            "an earlier compaction would not pay in a window this small"
        }
        Some(CompactAt::Auto) if command.pays_dollars() => return "auto, when it saves money".into(),
        Some(CompactAt::Auto) => return "auto, when it saves your plan's quota".into(),
        Some(size) => return size.to_string(),
    };
    format!("Pi's threshold, since {because}")
}

pub fn next_compaction(measured: &ContextSize, command: Command<'_>) -> Vec<String> {
    let at_the_latest = match measured.trigger() {
        Some(size) => format!("Next compaction: at {} tokens", count(size.0)),
        None => "Next compaction: only by /compact".into(),
    };
    let one_slot = measured.situation.notes_timing.filter(|timing| !timing.beside_a_run).map(|_| {
        "Holding back: the provider refused the agent while it wrote notes, so they now wait for a run's end.".into()
    });
    let Some(Outlook { reread, price, size_after, growth, due_in, is_holding_back }) = measured.outlook() else {
        return [at_the_latest].into_iter().chain(one_slot).collect();
    };
    let when = match due_in {
        Some((0, _)) => "Next compaction: due, at the first step that needs no wait".into(),
        Some((steps, size)) => format!("Next compaction: at about {} tokens, in {steps} steps", count(size.0)),
        None => format!("{at_the_latest}; an earlier one would not pay"),
    };
    let amount = |price: f64| match command.pays_dollars() {
        true => dollars(price),
        false => {
            format!("the quota of {} new tokens", count(measured.situation.economy.conversation.tokens_for(price).0))
        }
    };
    let why = format!(
        "Why: one costs about {} and leaves {}. It pays once rereading the rest has cost as much ({} so far), and waits \
         {FEWEST_STEPS} steps after the last. A step adds {} tokens.",
        amount(price),
        count(size_after.0),
        amount(reread),
        count(growth.0),
    );
    let lost = is_holding_back.then(|| {
        format!(
            "Holding back: notes and compactions have cost {} more than they saved, as happens when notes fail or go \
             unused. More are written once that is under a twentieth of the session's total.",
            amount(-measured.situation.account.saved())
        )
    });
    [when, why].into_iter().chain(lost).chain(one_slot).collect()
}

/// What the background is doing.
pub fn background(state: &State) -> Option<String> {
    let doing = match state.notes.state() {
        NotesState::None => return None,
        NotesState::Writing => "the next notes are being written.".into(),
        NotesState::Complete { .. } => "the next notes are ready.".into(),
        NotesState::Failed { .. } => {
            let causes: Vec<_> = state.notes.failures().iter().map(|failure| failure.explanation()).collect();
            format!("the last attempt failed: {}", causes.join(" Then "))
        }
    };
    Some(format!("Background: {doing}"))
}
