use serde::Deserialize;
use serde_json::Value;

/// Pi's settings for requests, with its defaults filled in.
#[derive(Debug, Clone, Default)]
pub struct RequestSettings {
    /// `auto`, `sse` or a kind of WebSocket.
    pub transport: String,
    /// Tokens for each level, where a provider takes a budget.
    pub thinking_budgets: Value,
    /// Zero for none.
    pub idle_timeout_ms: f64,
    /// The limit of the provider's client, if the user set one.
    pub provider_timeout_ms: Option<f64>,
    /// The limit on a WebSocket's handshake, if the user set one.
    pub websocket_connect_timeout_ms: Option<u64>,
    /// When to try again.
    pub retry: RetrySettings,
}

/// Pi's `retry` settings.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RetrySettings {
    enabled: bool,
    max_retries: u32,
    base_delay_ms: f64,
    max_agent_delay_ms: Option<f64>,
}

impl RetrySettings {
    /// The wait before another try, if one is allowed after so many `retries`: what the provider `asked` for, or
    /// else a delay that doubles.
    pub fn delay_ms(self, retries: u32, asked: Option<f64>) -> Option<f64> {
        let longest = self.max_agent_delay_ms.unwrap_or(f64::INFINITY);
        let delay = asked.unwrap_or((self.base_delay_ms * f64::from(retries).exp2()).min(longest));
        (self.enabled && retries < self.max_retries && delay <= longest).then_some(delay)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_the_longest_and_a_provider_that_asks_for_more_is_not_tried_again() {
        let retry = RetrySettings { enabled: true, max_retries: 3, base_delay_ms: 2e3, max_agent_delay_ms: Some(5e3) };
        assert_eq!([0, 1, 2, 3].map(|retries| retry.delay_ms(retries, None)), [Some(2e3), Some(4e3), Some(5e3), None]);
        assert_eq!([1e3, 9e3].map(|asked| retry.delay_ms(0, Some(asked))), [Some(1e3), None]);
        assert_eq!(RetrySettings { enabled: false, ..retry }.delay_ms(0, None), None);
    }
}
