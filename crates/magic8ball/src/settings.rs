//! `magic8ball.json`.

use pi_common::grammar::Slot::{Any, Model, Provider, Word};
use pi_common::models::{Kind, Selection};
use pi_common::scoped::{Count, Dollars, Role, Spec, Timeout};
use pi_common::settings::{Whole, present};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

pub const DEFAULT_REQUESTS: u64 = 24;

pub const SPEC: Spec = Spec {
    name: "magic8ball",
    most_bytes: 16_000,
    default_timeout: Timeout(120_000),
    roles: &[
        Role {
            key: "builder",
            kind: Kind::Chat,
            slots: &[Word("builder"), Provider(Kind::Chat), Model(Kind::Chat)],
            question: "Who gathers the facts?",
            help: "choose who gathers the facts",
        },
        Role {
            key: "classifier",
            kind: Kind::Classifier,
            slots: &[Word("classifier"), Provider(Kind::Classifier), Model(Kind::Classifier)],
            question: "Who weighs them?",
            help: "choose who weighs them",
        },
    ],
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

fn without_reasoning<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Selection>, D::Error> {
    let selection = Selection::deserialize(deserializer)?;
    selection.reasoning.map_or(Ok(Some(selection)), |_| Err(D::Error::custom("a classifier has no reasoning level")))
}
