//! Why a compaction failed, in words that can hold nothing from a provider, a model's name or the session.

use std::fmt;

use pi_common::models::Unusable;
use pi_common::reply::{Reply, Stop};
use serde::Serialize;

/// The only causes that a report may give.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Settings,
    ModelUnavailable,
    AuthenticationUnavailable,
    ContextWindow,
    ProviderError,
    OutputLimit,
    Aborted,
    UnexpectedStop,
    ToolCall,
    EmptySummary,
    SummaryError,
}

/// The tokens of one request. A figure that is not a whole number is unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Budget {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub window: Option<u64>,
}

/// One failed attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Failure {
    pub category: Category,
    /// Fixed text that says more than the category does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<&'static str>,
    /// Of the latest request, if one was prepared.
    #[serde(flatten)]
    pub budget: Budget,
    /// The position in a chain of more than one, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<usize>,
}

impl Category {
    /// The fault of a reply, if it has one. The stop reason counts before the content.
    pub fn of_reply(reply: &Reply) -> Option<Self> {
        match reply.stop {
            Stop::Error => Some(Self::ProviderError),
            Stop::Length => Some(Self::OutputLimit),
            Stop::Aborted => Some(Self::Aborted),
            Stop::ToolUse | Stop::Other => Some(Self::UnexpectedStop),
            Stop::Stop if reply.calls_tools => Some(Self::ToolCall),
            Stop::Stop => reply.text.trim().is_empty().then_some(Self::EmptySummary),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Settings => ("settings", "the configuration cannot be used; /compaction-model show says why"),
            Self::ModelUnavailable => ("model-unavailable", "Pi has no such physical model; choose another"),
            Self::AuthenticationUnavailable => ("authentication-unavailable", "no credentials; use /login"),
            Self::ContextWindow => ("context-window", "the request does not fit the model; choose a larger one"),
            Self::ProviderError => ("provider-error", "the request failed at the provider"),
            Self::OutputLimit => ("output-limit", "the answer was cut off at its length limit"),
            Self::Aborted => ("aborted", "the request was stopped"),
            Self::UnexpectedStop => ("unexpected-stop", "the model stopped for an unexpected reason"),
            Self::ToolCall => ("tool-call", "the model called a tool instead of answering"),
            Self::EmptySummary => ("empty-summary", "the model wrote nothing"),
            Self::SummaryError => ("summary-error", "no summary could be made"),
        }
    }
}

impl Serialize for Category {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Budget {
    /// An unknown figure cannot show that a request does not fit.
    pub fn overflows(&self) -> bool {
        matches!(*self, Self { input: Some(input), output: Some(output), window: Some(window) } if input + output > window)
    }

    pub fn fail(self, category: Category) -> Failure {
        Failure { category, detail: None, budget: self, entry: None }
    }
}

impl Failure {
    pub fn because(self, detail: &'static str) -> Self {
        Self { detail: Some(detail), ..self }
    }
}

/// A report of what became of a compaction, with one line for each attempt.
pub fn describe(outcome: &str, failures: &[Failure]) -> String {
    let separator = if failures.len() > 1 { "\n" } else { " " };
    failures.iter().fold(outcome.into(), |text, failure| format!("{text}{separator}{failure}"))
}

impl From<Category> for Failure {
    fn from(category: Category) -> Self {
        Budget::default().fail(category)
    }
}

impl From<Unusable> for Failure {
    fn from(unusable: Unusable) -> Self {
        Self::from(match unusable {
            Unusable::Unknown | Unusable::Virtual | Unusable::NoWindow => Category::ModelUnavailable,
            Unusable::NoCredentials => Category::AuthenticationUnavailable,
            Unusable::UnsupportedReasoning => Category::Settings,
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, cause) = self.category.words();
        if let Some(position) = self.entry {
            write!(f, "Chain entry {position}: ")?;
        }
        write!(f, "[{name}] {}. {}.", self.detail.unwrap_or(cause), self.budget)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = [self.input, self.output, self.window];
        let [input, output, window] = figures.map(|figure| figure.map_or("unknown".into(), |n| n.to_string()));
        write!(f, "Estimated input tokens: {input}; output allowance: {output}; context window: {window}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stop_reason_counts_before_tool_calls_and_those_before_empty_text() {
        let of = |stop, calls_tools| Category::of_reply(&Reply { stop, calls_tools, ..Reply::default() });
        assert_eq!(of(Stop::Length, true), Some(Category::OutputLimit));
        assert_eq!(of(Stop::Other, true), Some(Category::UnexpectedStop));
        assert_eq!(of(Stop::Stop, true), Some(Category::ToolCall));
        assert_eq!(of(Stop::Stop, false), Some(Category::EmptySummary));
    }

    #[test]
    fn a_request_that_exactly_fills_the_window_fits() {
        let budget = |input| Budget { input: Some(input), output: Some(10), window: Some(100) };
        assert!(!budget(90).overflows() && budget(91).overflows());
    }
}
