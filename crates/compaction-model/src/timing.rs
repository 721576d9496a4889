//! Describes the session to the `schedule` crate, which says when to act.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use checkpoint::Budget;
use pi_common::host::{Context, Mode, Pi};
use pi_common::models::Model;
use schedule::{
    CompactAt, Economy, Estimated, PiSettings, Prices, Rates, Reported, Room, Schedule, Situation, Writer, Writing,
};

use crate::config::{Plan, settings};
use crate::models::{Summariser, cache_lifetime_ms};
use crate::session::{Branch, Session};

pub struct Timing {
    pi: Rc<dyn Pi>,
    schedule: RefCell<Schedule>,
}

impl Timing {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        Self { pi, schedule: RefCell::default() }
    }

    /// The borrow must end before an `await`.
    pub fn schedule(&self) -> RefMut<'_, Schedule> {
        self.schedule.borrow_mut()
    }

    /// How full the window is. The session's index is up to date afterwards.
    pub async fn measure(&self, plan: &Plan, session: &Session, ctx: &dyn Context) -> Room {
        let model = ctx.model();
        let compact_at = match (plan.compact_at, &model) {
            (Some(settings::CompactAt::Tokens(tokens)), _) => CompactAt::Size(Reported(tokens.0)),
            (Some(settings::CompactAt::Auto), Some(model)) if plan.is_checkpoint() => {
                CompactAt::Auto(Economy { conversation: prices(model), writer: writer(plan, model, ctx).await })
            }
            _ => CompactAt::Threshold,
        };
        let window = match &model {
            Some(model) if model.is_virtual() => ctx.context_usage().1,
            model => model.as_ref().and_then(|model| model.context_window),
        };
        let pi = self.pi.compaction_settings(model.as_ref()).map_or(PiSettings::default(), |settings| PiSettings {
            enabled: settings.enabled,
            reserve: Reported(settings.reserve_tokens),
            keep_recent: Reported(settings.keep_recent_tokens),
        });
        let branch = session.sync(ctx).await;
        let took_ms = branch.details_in_force().and_then(|details| details.get("receipt").get("workedMs").parse());
        self.schedule.borrow().measure(Situation {
            context: branch.sizes(),
            window: window.map(Reported),
            pi,
            compact_at,
            writing: plan.has_writer().then_some(Writing { ahead: plan.ahead, took_ms }),
            largest_checkpoint,
            is_cache_cold: model.is_some_and(|model| is_cache_cold(&branch, &model)),
            exits_after_run: ctx.mode() == Mode::NoUi,
            now_ms: self.pi.clock(),
        })
    }
}

/// The sizes of a checkpoint's parts in this room.
pub fn budget(room: &Room) -> Budget {
    Budget::for_window(room.estimated_window().into())
}

fn largest_checkpoint(window: Estimated) -> Estimated {
    Budget::for_window(window.into()).total().into()
}

/// Whether the newest message came too late for the provider's cache, or goes to another model.
fn is_cache_cold(branch: &Branch, model: &Model) -> bool {
    let Some(last) = branch.last_cache_use() else { return false };
    let newest = branch.history.outlines().iter().rev().find_map(|outline| outline.timestamp);
    let has_expired =
        last.time.zip(newest).is_some_and(|(then, now)| now.saturating_sub(then) > cache_lifetime_ms(model));
    // A provider may answer under the name with a date after it.
    let is_date = |rest: &str| !rest.contains(char::is_alphabetic);
    has_expired || last.provider != model.provider || !last.model.strip_prefix(&model.id).is_some_and(is_date)
}

async fn writer(plan: &Plan, conversation: &Model, ctx: &dyn Context) -> Writer {
    if !plan.has_writer() {
        return Writer::Code;
    }
    match Summariser::all(plan, ctx).await.into_iter().flatten().next() {
        Some(Summariser { model, .. }) if model == *conversation && !plan.asks_once => Writer::Conversation,
        first => Writer::Packed(first.map(|summariser| prices(&summariser.model)).unwrap_or_default()),
    }
}

pub fn prices(model: &Model) -> Prices {
    let rates = |input_tokens| {
        let pi_common::models::Rates { input, output, cache_read, cache_write, .. } = model.rates(input_tokens);
        Rates { input, output, cache_read, cache_write }
    };
    let sizes = model.higher_rates.iter().map(|rates| rates.input_tokens_above);
    Prices { base: rates(0), tiers: sizes.map(|above| (Reported(above), rates(above + 1))).collect() }
}
