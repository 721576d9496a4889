//! What a branch shows of one model's prompt cache.

use schedule::{Reported, SHORT_CACHE_LIFETIME_MS};

use crate::recording::{Call, Recording, prompt};

/// The fewest digits of a date that a provider puts after a model's name, as in `-0613`.
const DATE_DIGITS: usize = 4;

/// What a branch shows of one model's prompt cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CacheHistory {
    /// Whether any model has been sent this branch.
    pub has_requests: bool,
    /// When this model was last sent most of the context, by a step or by Pi keeping the cache warm.
    pub last_used_ms: Option<u64>,
    /// The shortest pause that the cache did not outlast. A miss within five minutes has another cause.
    pub shortest_miss_ms: Option<u64>,
}

impl Recording {
    /// The history of the cache of the model `provider/id`.
    pub fn cache_history(&self, provider: &str, id: &str) -> CacheHistory {
        let (mut history, mut held) = (CacheHistory::default(), Reported(0));
        for call in self.calls().filter(|call| call.is_step() || call.warms_cache()) {
            let size = prompt(call.usage);
            history.has_requests = true;
            if call.usage.provider != provider || !is_same_model(&call.usage.model, id) {
                history.last_used_ms = history.last_used_ms.filter(|_| held > size / 2 && !call.follows_compaction);
                continue;
            }
            let pause = call.usage.time.zip(history.last_used_ms).map(|(now, then)| now.saturating_sub(then));
            let missed_after = pause.filter(|&pause| pause > SHORT_CACHE_LIFETIME_MS && has_lost_it_all(&call));
            history.shortest_miss_ms = history.shortest_miss_ms.into_iter().chain(missed_after).min();
            (history.last_used_ms, held) = (call.usage.time, size);
        }
        history
    }
}

fn has_lost_it_all(call: &Call<'_>) -> bool {
    call.is_step() && call.repeated().is_some_and(|repeated| call.missed() > repeated / 2)
}

/// A provider may answer under another spelling of the name, or with a date after it.
fn is_same_model(served: &str, id: &str) -> bool {
    if served == id {
        return true;
    }
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let is_date = |rest: &str| rest.len() >= DATE_DIGITS && rest.bytes().all(|byte| byte.is_ascii_digit());
    // The date must not start inside a version: `gpt-5.1-2025-11-13` is no `gpt-5`.
    let ends = served.match_indices(['-', '@']).map(|(end, _)| end).chain([served.len()]);
    ends.map(|end| served.split_at(end)).any(|(name, rest)| {
        let first = rest.split(['-', '@']).nth(1);
        plain(name) == plain(id) && first.is_none_or(|first| is_date(first) && is_date(&plain(rest)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_known_by_any_spelling_and_date_but_not_by_the_start_of_its_name() {
        let same = [("claude-opus-5-5", "claude-opus-5.5"), ("gpt-5-2025-08-07", "gpt-5"), ("GPT-4-0613", "gpt-4")];
        let other =
            [("gpt-5.1", "gpt-5"), ("gpt-5.1-2025-11-13", "gpt-5"), ("opus-4-1-20250805", "opus-4"), ("a-mini", "a")];
        assert!(same.iter().all(|(served, id)| is_same_model(served, id)));
        assert!(!other.iter().any(|(served, id)| is_same_model(served, id)));
    }
}
