//! `magic8ball.json`.

use pi_common::grammar::Slot::{Any, Model, Provider, Word};
use pi_common::models::{self, Catalog, Kind, Selection};
use pi_common::scoped::{Count, Dollars, Role, Spec, Timeout};
use pi_common::settings::{Whole, present};
use pi_common::tier::{self, Tier};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

pub const DEFAULT_REQUESTS: u64 = 24;
/// The conversation's excerpt, what the agent supplies and a dozen reads fit in it.
const LEAST_BUILDER_WINDOW: u64 = 64_000;
const CHAT: &[Kind] = &[Kind::Chat];
const JUDGES: &[Kind] = &[Kind::Classifier, Kind::Chat];

const BUILDER: Role = Role {
    key: "builder",
    kinds: CHAT,
    slots: &[Word("builder"), Provider(CHAT), Model(CHAT)],
    question: "Who gathers the facts?",
    help: "choose who gathers the facts",
    suggest: suggest_builder,
};

pub const JUDGE: Role = Role {
    key: "classifier",
    kinds: JUDGES,
    slots: &[Word("classifier"), Provider(JUDGES), Model(JUDGES)],
    question: "Who weighs them? A classifier gives odds, a chat model votes",
    help: "choose who weighs them: a classifier or a chat model",
    suggest: suggest_judge,
};

pub const SPEC: Spec = Spec {
    name: "magic8ball",
    most_bytes: 16_000,
    default_timeout: Timeout(120_000),
    roles: &[BUILDER, JUDGE],
    counts: &[Count {
        key: "maxRequests",
        slots: &[Word("maxRequests"), Any("count|default")],
        help: "the most requests to the builder in one call",
        default: DEFAULT_REQUESTS,
    }],
};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", default)]
pub struct Settings {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub builder: Option<Selection>,
    #[serde(deserialize_with = "without_reasoning", skip_serializing_if = "Option::is_none")]
    pub classifier: Option<Selection>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<Timeout>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<Dollars>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub max_requests: Option<Whole>,
}

fn suggest_builder(active: &models::Model, offered: &[models::Model], _: &dyn Catalog) -> models::Model {
    let roomy = offered.iter().filter(|model| model.context_window >= Some(LEAST_BUILDER_WINDOW));
    tier::choose(Tier::Low, active.clone(), &roomy.cloned().collect::<Vec<_>>())
}

/// A classifier, the nearest to the conversation's model first, or else that model itself.
fn suggest_judge(active: &models::Model, offered: &[models::Model], catalog: &dyn Catalog) -> models::Model {
    let is_near = |model: &models::Model| model.provider == active.provider;
    let may_leave = !catalog.is_local(active);
    let classifiers = offered.iter().filter(|model| model.kind == Kind::Classifier && (may_leave || is_near(model)));
    let nearest = classifiers.min_by_key(|model| (!is_near(model), model.id != active.id));
    // It is not on offer if its name also belongs to a classifier that the login does not reach.
    let own = offered.iter().find(|model| model.is(&active.selection()));
    nearest.or(own).cloned().unwrap_or_else(|| tier::choose(Tier::High, active.clone(), offered))
}

fn without_reasoning<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Selection>, D::Error> {
    let selection = Selection::deserialize(deserializer)?;
    selection.reasoning.map_or(Ok(Some(selection)), |_| Err(D::Error::custom("a classifier has no reasoning level")))
}
