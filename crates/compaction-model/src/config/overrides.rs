//! What the user changed for this session only. Only a hand-off carries it to another.

use pi_common::host::Pi;
use pi_common::models::Selection;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Kept by the host, since forgetting it after a crash would send text to a model that the user turned down.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    /// Compaction is Pi's.
    pub off: bool,
    /// Replaces the whole chain.
    pub model: Option<Selection>,
}

impl Overrides {
    pub fn read(pi: &dyn Pi) -> Self {
        serde_json::from_value(pi.remembered()).unwrap_or_default()
    }

    pub fn change(pi: &dyn Pi, change: impl FnOnce(&mut Self)) {
        let mut overrides = Self::read(pi);
        change(&mut overrides);
        pi.remember(json!(overrides));
    }
}
