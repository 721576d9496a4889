//! Describes the session to the `schedule` crate, which says when to act.

use checkpoint::Budget;
use pi_common::host::{Context, Mode};
use pi_common::models::Model;
use schedule::{Account, CompactAt, Economy, Estimated, NotesFrom, NotesTiming, Reported, Situation};

use crate::config::{Plan, pi_settings, settings};
use crate::models::{PromptCache, Summariser, prices};
use crate::state::State;

/// The session now. Its index and the notes are brought up to date for that.
pub async fn situation(state: &State, plan: &Plan, ctx: &dyn Context) -> Situation {
    let (State { pi, session, models, notes, savings, .. }, model) = (state, ctx.model());
    let compact_at = match plan.compact_at {
        Some(settings::CompactAt::Tokens(tokens)) => CompactAt::Size(Reported(tokens.0)),
        Some(settings::CompactAt::Auto) if plan.is_checkpoint() => CompactAt::Auto,
        _ => CompactAt::Threshold,
    };
    let account = if compact_at == CompactAt::Auto { savings.catch_up(&**pi, ctx).await } else { Account::default() };
    let summarisers = if plan.has_writer() { Summariser::all(plan, ctx).await } else { Vec::new() };
    let mut ready = summarisers.iter().flatten().map(|summariser| &summariser.model);
    let summariser = ready.clone().find(|model| models.cooldowns.check(model).is_ok()).or(ready.next()).cloned();
    let window = match &model {
        Some(model) if model.is_virtual() => ctx.context_usage().1,
        model => model.as_ref().and_then(|model| model.context_window),
    };

    let branch = session.sync(ctx).await;
    notes.follow(plan, ctx);
    let notes_timing = NotesTiming {
        ahead: plan.ahead,
        beside_a_run: summariser.as_ref().is_none_or(|summariser| !models.has_one_slot(summariser)),
        took_ms: branch.details_in_force().and_then(|details| details.get("receipt").get("workedMs").parse()),
    };
    Situation {
        entries: branch.sizes(),
        window: window.map(Reported),
        pi: pi_settings(&**pi, model.as_ref()),
        compact_at,
        notes_timing: plan.has_writer().then_some(notes_timing),
        notes: notes.state(),
        economy: model.as_ref().map(|model| economy(state, plan, model, summariser, ctx)).unwrap_or_default(),
        account,
        largest_checkpoint,
        is_cache_cold: model.is_some_and(|model| PromptCache::of(&model, &branch.recording, pi.now()).is_cold()),
        exits_after_run: ctx.mode() == Mode::NoUi,
        now_ms: pi.clock(),
    }
}

fn largest_checkpoint(window: Estimated) -> Estimated {
    Budget::for_window(window.into()).total().into()
}

fn economy(state: &State, plan: &Plan, conversation: &Model, summariser: Option<Model>, ctx: &dyn Context) -> Economy {
    let catalog = &*ctx.catalog();
    let notes_from = match summariser {
        None => NotesFrom::Code,
        Some(model) if model == *conversation && !plan.asks_once && state.models.can_continue_prompt(&model) => {
            NotesFrom::CachedPrompt
        }
        Some(model) => NotesFrom::PackedView(prices(&model, catalog)),
    };
    Economy { conversation: prices(conversation, catalog), notes_from }
}
