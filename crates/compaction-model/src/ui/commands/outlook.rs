//! When the next compaction is expected, and why.

use pi_common::host::Context;
use pi_common::text::{count, dollars};
use schedule::{FEWEST_STEPS, Notes, Outlook, Room};

use crate::config::Plan;
use crate::config::settings::CompactAt;
use crate::methods::Parts;

/// The `compactAt` setting, as it works out for this model.
pub fn setting(plan: &Plan, ctx: &dyn Context) -> String {
    match plan.compact_at {
        None => "Pi's threshold".into(),
        Some(CompactAt::Auto) if !plan.is_checkpoint() => "Pi's threshold, since auto needs method verified".into(),
        Some(CompactAt::Auto) if ctx.model().is_none_or(|model| model.input_price <= 0.0) => {
            "Pi's threshold, since auto knows no price for this model".into()
        }
        Some(CompactAt::Auto) => "auto, when it saves money".into(),
        Some(size) => size.to_string(),
    }
}

pub fn next_compaction(room: &Room) -> Vec<String> {
    let at_the_latest = match room.trigger() {
        Some(size) => format!("Next compaction: at {} tokens", count(size.0)),
        None => "Next compaction: only by /compact".into(),
    };
    let Some(Outlook { reread, price, leaves, growth, due_in }) = room.outlook() else { return vec![at_the_latest] };
    let when = match due_in {
        Some((0, _)) => "Next compaction: due, at the first step that needs no wait".into(),
        Some((steps, size)) => format!("Next compaction: at about {} tokens, in {steps} steps", count(size.0)),
        None => format!("{at_the_latest}; an earlier one would not pay"),
    };
    let why = format!(
        "Why: one costs about {} and leaves {}. It pays once rereading the rest has cost as much ({} so far), and waits \
         {FEWEST_STEPS} steps after the last. A step adds {} tokens.",
        dollars(price),
        count(leaves.0),
        dollars(reread),
        count(growth.0),
    );
    vec![when, why]
}

/// What the background is doing.
pub fn background(parts: &Parts) -> Option<String> {
    let state = match parts.background.notes() {
        Notes::None => return None,
        Notes::Writing => "the next summary is being written.".into(),
        Notes::Ready { .. } => "the next summary is ready.".into(),
        Notes::Failed { .. } => {
            let causes: Vec<_> = parts.background.failures().iter().map(|failure| failure.explanation()).collect();
            format!("the last attempt failed: {}", causes.join(" Then "))
        }
    };
    Some(format!("Background: {state}"))
}
