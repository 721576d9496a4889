//! Where the money went.

use std::iter::Sum;

use pi_session::Purpose;
use serde::Serialize;

use crate::recording::{Call, Recording};

/// Dollars, by what they bought.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    /// Rereading the context from the provider's cache, and keeping that cache warm.
    pub cache_reads: f64,
    /// Input that was sent for the first time, or after a compaction.
    pub cache_writes: f64,
    /// Input that was paid in full again, because the cache had lost it.
    pub cache_misses: f64,
    /// The conversation model's answers.
    pub output: f64,
    /// Compactions and branch summaries.
    pub summaries: f64,
    /// All that subagents spent.
    pub subagents: f64,
    /// Models that tools and extensions called, and what a provider did not itemise.
    pub other: f64,
}

impl Recording {
    /// What this session paid, on every branch.
    pub fn spent(&self) -> Spent {
        self.payments().map(|payment| payment.spent).sum()
    }
}

impl Spent {
    /// Each part with its name for people.
    pub fn rows(&self) -> [(&'static str, f64); 7] {
        [
            ("cache reads", self.cache_reads),
            ("cache writes", self.cache_writes),
            ("cache misses", self.cache_misses),
            ("output", self.output),
            ("summaries", self.summaries),
            ("subagents", self.subagents),
            ("other", self.other),
        ]
    }

    /// All the parts together.
    pub fn total(&self) -> f64 {
        self.rows().iter().map(|(_, dollars)| dollars).sum()
    }

    pub(crate) fn on(call: &Call<'_>) -> Self {
        let (usage, none) = (call.usage, Self::default());
        let fresh = usage.cost.input + usage.cost.cache_write;
        let unitemised = usage.total_cost - fresh - usage.cost.cache_read - usage.cost.output;
        let fresh_tokens = f64::from(usage.tokens.input) + f64::from(usage.tokens.cache_write);
        let cache_misses = fresh * (call.missed().0 as f64 / fresh_tokens.max(1.0)).min(1.0);
        match usage.purpose {
            Purpose::Reply => Self {
                cache_reads: usage.cost.cache_read,
                cache_writes: fresh - cache_misses,
                cache_misses,
                output: usage.cost.output,
                // Below this it is rounding.
                other: if unitemised.abs() > 1e-9 { unitemised } else { 0.0 },
                ..none
            },
            Purpose::Subagent => Self { subagents: usage.total_cost, ..none },
            _ if call.is_summary() => Self { summaries: usage.total_cost, ..none },
            _ if call.warms_cache() => Self { cache_reads: usage.total_cost, ..none },
            _ => Self { other: usage.total_cost, ..none },
        }
    }
}

impl Sum for Spent {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            cache_reads: sum.cache_reads + part.cache_reads,
            cache_writes: sum.cache_writes + part.cache_writes,
            cache_misses: sum.cache_misses + part.cache_misses,
            output: sum.output + part.output,
            summaries: sum.summaries + part.summaries,
            subagents: sum.subagents + part.subagents,
            other: sum.other + part.other,
        })
    }
}
