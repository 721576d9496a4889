//! What a model call used and cost, as Pi records it.

/// A model call that an entry records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// What the call was for.
    pub purpose: Purpose,
    /// The provider, or empty where Pi records none, as for a summary.
    pub provider: String,
    /// The model's id, or empty.
    pub model: String,
    /// Unix time in milliseconds: when a reply's request began, or when any other entry was written.
    pub time: Option<u64>,
    /// The tokens that were billed.
    pub tokens: Amounts<u32>,
    /// What they cost, in dollars.
    pub cost: Amounts<f64>,
    /// The whole cost, in dollars.
    pub total_cost: f64,
}

/// One figure for each way in which tokens are priced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amounts<T> {
    /// Input that was neither read from the cache nor written to it.
    pub input: T,
    /// Output, with thinking.
    pub output: T,
    /// Input from the cache.
    pub cache_read: T,
    /// Input that was written to the cache.
    pub cache_write: T,
}

/// Why a model was called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// A step of the conversation.
    #[default]
    Reply,
    /// A tool's own work.
    Tool,
    /// All the requests of a subagent.
    Subagent,
    /// A compaction's summary.
    Compaction,
    /// The summary of a branch that was left.
    BranchSummary,
    /// A `usage` entry of this kind, such as `cache_warm`.
    Other(String),
}
