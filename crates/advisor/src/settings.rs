//! `advisor.json`.

use pi_common::grammar::Slot::{Model, Provider, Word};
use pi_common::models::{Kind, Selection};
use pi_common::scoped::{Dollars, Role, Spec, Timeout};
use pi_common::settings::present;
use pi_common::tier;
use serde::{Deserialize, Serialize};

const CHAT: &[Kind] = &[Kind::Chat];

pub const SPEC: Spec = Spec {
    name: "advisor",
    most_bytes: 16_384,
    default_timeout: Timeout(300_000),
    roles: &[Role {
        key: "model",
        kinds: CHAT,
        slots: &[Word("model"), Provider(CHAT), Model(CHAT)],
        question: "Who advises?",
        help: "choose the advisor",
        suggest: |active, offered, _| tier::strongest(active, offered),
    }],
    counts: &[],
};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", default)]
pub struct Settings {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub model: Option<Selection>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<Timeout>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<Dollars>,
}
