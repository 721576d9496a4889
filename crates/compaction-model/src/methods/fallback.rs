//! `onFailure`: what happens when no model gave a usable answer, and saying so.

use pi_common::host::{Context, Mode, Severity};
use serde::Serialize;

use crate::config::Plan;
use crate::config::settings::{Method, OnFailure};
use crate::models::{Category, Failure, describe};
use crate::report::alert;
use crate::session::OwnEntry;
use crate::state::State;

/// The entry that records a fallback. It holds fixed words and numbers, and is never shown.
#[derive(Serialize)]
struct Fallback<'a> {
    from: Method,
    to: OnFailure,
    failures: &'a [Failure],
}

impl OwnEntry for Fallback<'_> {
    const CUSTOM_TYPE: &'static str = "ferropi.fallback";
}

/// What to do after these failures. Anything but a cancel is reported and recorded here. `pi_is_asking` if Pi would go on without us.
pub fn fall_back(state: &State, plan: &Plan, failures: &[Failure], pi_is_asking: bool, ctx: &dyn Context) -> OnFailure {
    // The user's own cancel is no failure to make up for.
    let is_aborted = failures.iter().any(|failure| failure.category == Category::Aborted);
    let (to, outcome) = match plan.on_failure {
        OnFailure::Native if !is_aborted && pi_is_asking => {
            (OnFailure::Native, "No summary from the chosen model, so Pi's native summariser takes over.")
        }
        OnFailure::Native | OnFailure::Digest if !is_aborted => {
            (OnFailure::Digest, "No summary from the chosen model, so the digest is used.")
        }
        _ => return OnFailure::Cancel,
    };
    // In the terminal the label says it, and stays.
    if ctx.mode() != Mode::Tui {
        alert(&*state.pi, ctx, Severity::Warning, &describe(outcome, failures));
    }
    let _ = state.session.append(Fallback { from: plan.method, to, failures }.draft());
    to
}

/// The failures as a label or a receipt gives them.
pub fn warnings(failures: &[Failure]) -> Vec<String> {
    let warning = |failure: &Failure| match failure.entry {
        Some(entry @ 2..) => format!("Fallback {} failed: {}", entry - 1, failure.explanation()),
        _ => format!("The summariser failed: {}", failure.explanation()),
    };
    failures.iter().map(warning).collect()
}
