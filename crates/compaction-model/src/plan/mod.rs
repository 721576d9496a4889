//! Three settings formats, one [`Plan`]. Nothing downstream knows which format was used.

mod model_aware;
mod policy;
mod session_compaction;
mod sources;

use pi_common::models::Selection;

pub use self::policy::{Layer, Policy};
pub use self::sources::{FLAG, Sources};
use crate::chain::Link;
use crate::settings::{Method, OnFailure, Tier};

/// What to do for one conversation model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    pub method: Method,
    /// The models to try, in order. Under `standard`, none leaves compaction to Pi.
    pub chain: Vec<Link>,
    pub classifier: Option<Selection>,
    pub on_failure: OnFailure,
    pub ahead: bool,
    pub compact_at: Option<u64>,
    pub instructions: Option<String>,
    /// Sizes the summariser's output in place of Pi's reserve.
    pub summary_reserve: Option<u64>,
    pub debug: bool,
}

/// Settings that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{fault}")]
pub struct Invalid {
    /// It may quote the file, so commands show it and compaction reports do not.
    pub fault: String,
    /// The position of the chain entry at fault, from 1.
    pub entry: Option<usize>,
}

impl From<String> for Invalid {
    fn from(fault: String) -> Self {
        Self { fault, entry: None }
    }
}

impl From<Layer> for Plan {
    fn from(layer: Layer) -> Self {
        let method = match layer.method.unwrap_or(Method::Standard) {
            Method::Classifier if layer.classifier.is_none() => Method::Verified,
            method => method,
        };
        let is_standard = method == Method::Standard;
        let fallbacks = layer.fallbacks.unwrap_or_default();
        let inherits = !is_standard || !fallbacks.is_empty() || layer.needs_hook;
        let first = layer.model.or(inherits.then_some(Link::Tier(Tier::Inherit)));
        Self {
            method,
            chain: first.into_iter().chain(fallbacks).collect(),
            classifier: layer.classifier,
            on_failure: layer.on_failure.unwrap_or(if is_standard { OnFailure::Cancel } else { OnFailure::Digest }),
            ahead: layer.ahead.unwrap_or(true) && matches!(method, Method::Verified | Method::Classifier),
            compact_at: layer.compact_at,
            instructions: layer.instructions.filter(|text| !text.trim().is_empty()),
            summary_reserve: layer.summary_reserve,
            debug: layer.debug,
        }
    }
}

impl Plan {
    /// Whether Pi compacts as if we were not installed.
    pub fn is_stock(&self) -> bool {
        self.chain.is_empty()
    }

    pub fn is_checkpoint(&self) -> bool {
        self.method != Method::Standard
    }

    /// Whether a compaction may hold a ledger, and so references.
    pub fn may_use_ledger(&self) -> bool {
        self.is_checkpoint() || (!self.is_stock() && self.on_failure == OnFailure::Digest)
    }

    /// The standing instructions, then those of this one compaction.
    pub fn focus(&self, once: Option<&str>) -> Option<String> {
        let once = once.filter(|text| !text.trim().is_empty() && Some(*text) != self.instructions.as_deref());
        let parts: Vec<_> = self.instructions.as_deref().into_iter().chain(once).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }
}
