//! Whether a model's provider still holds the conversation's prompt.

use bill::Recording;
use pi_common::models::Model;
use schedule::SHORT_CACHE_LIFETIME_MS;

pub struct PromptCache {
    /// How long the provider is taken to keep a prompt that is not used.
    pub lifetime_ms: u64,
    /// How long it surely does.
    sure_ms: u64,
    /// Since the last use; `None` if this model was never sent most of the context.
    age_ms: Option<u64>,
    has_requests: bool,
}

impl PromptCache {
    pub fn of(model: &Model, recording: &Recording, now_ms: u64) -> Self {
        let history = recording.cache_history(&model.provider, &model.id);
        let stated = model.cache_seconds.map(|seconds| (seconds * 1e3) as u64);
        let usual = Self::usual_lifetime_ms(model);
        Self {
            lifetime_ms: stated.unwrap_or(history.shortest_miss_ms.map_or(usual, |seen| seen.min(usual))),
            sure_ms: stated.unwrap_or(SHORT_CACHE_LIFETIME_MS),
            age_ms: history.last_used_ms.map(|then| now_ms.saturating_sub(then)),
            has_requests: history.has_requests,
        }
    }

    /// The lifetime before this session has shown anything of it.
    pub fn usual_lifetime_ms(model: &Model) -> u64 {
        model.cache_seconds.map_or(schedule::cache_lifetime_ms(&model.id), |seconds| (seconds * 1e3) as u64)
    }

    /// Whether the next request is expected to pay for the whole context.
    pub fn is_cold(&self) -> bool {
        self.has_requests && self.age_ms.is_none_or(|age| age > self.lifetime_ms)
    }

    /// Sending the whole prompt again for notes is dear if the guess is wrong, so that takes more than not being cold.
    pub fn is_surely_warm(&self) -> bool {
        self.age_ms.is_some_and(|age| age < self.sure_ms)
    }
}
