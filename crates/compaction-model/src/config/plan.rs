//! The settings with their defaults. Nothing downstream knows which format they came in.

use pi_common::models::Selection;
use pi_common::scoped::Timeout;

use super::link::Link;
use super::policy::Layer;
use super::settings::{CompactAt, Method, OnFailure, RecallScope, Tier};

/// What to do for one conversation model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    pub method: Method,
    /// The models to try, in order. Under `standard`, none leaves compaction to Pi.
    pub chain: Vec<Link>,
    pub classifier: Option<Selection>,
    pub on_failure: OnFailure,
    pub ahead: bool,
    pub compact_at: Option<CompactAt>,
    pub timeout: Option<Timeout>,
    /// Whether each model gets one uncached request, as the extensions that ours replaces promise.
    pub asks_once: bool,
    pub instructions: Option<String>,
    pub recall: RecallScope,
    /// Sizes the summariser's output in place of Pi's reserve.
    pub summary_reserve: Option<u64>,
    pub debug: bool,
}

/// What Pi does when we are not asked for anything.
impl Default for Plan {
    fn default() -> Self {
        Layer::default().into()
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
            ahead: layer.ahead.unwrap_or(true),
            compact_at: layer.compact_at,
            timeout: layer.timeout,
            asks_once: is_standard || layer.asks_once,
            instructions: layer.instructions.filter(|text| !text.trim().is_empty()),
            recall: layer.recall.unwrap_or_default(),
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

    /// Whether a model writes a part of each checkpoint.
    pub fn has_writer(&self) -> bool {
        matches!(self.method, Method::Verified | Method::Classifier)
    }

    /// Whether the method is `verified`, without the limit of one request to each model.
    pub fn is_fully_verified(&self) -> bool {
        self.method == Method::Verified && !self.asks_once
    }

    /// The size at which only Pi can be asked to compact.
    pub fn compact_between_runs_at(&self) -> Option<u64> {
        let Some(CompactAt::Tokens(tokens)) = self.compact_at else { return None };
        (!self.is_checkpoint()).then_some(tokens.0)
    }

    /// Whether a compaction may hold a ledger, and so references.
    pub fn may_use_ledger(&self) -> bool {
        self.is_checkpoint() || (!self.is_stock() && self.on_failure == OnFailure::Digest)
    }

    /// The focus of a compaction that nobody asked for.
    pub fn standing_focus(&self) -> String {
        self.focus(None).unwrap_or_default()
    }

    /// The standing instructions, then those of this one compaction.
    pub fn focus(&self, once: Option<&str>) -> Option<String> {
        let once = once.filter(|text| !text.trim().is_empty() && Some(*text) != self.instructions.as_deref());
        let parts: Vec<_> = self.instructions.as_deref().into_iter().chain(once).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }
}
