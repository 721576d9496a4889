//! Why a compaction failed, in words that can hold nothing from a provider, a model's name or the session.

use std::fmt;

use pi_common::models::Unusable;
use pi_common::reply::{Reply, Stop};
use pi_common::request::{self, Cause, Reader};
use serde::Serialize;

/// The only causes that a report may give.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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
pub struct RequestSize {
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
    /// What the provider's status gives away.
    #[serde(flatten)]
    pub provider: Option<request::Failure>,
    /// Of the latest request, if one was prepared.
    #[serde(flatten)]
    pub size: RequestSize,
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

    /// What happened, and what to do.
    fn words(self) -> (&'static str, &'static str) {
        const ANOTHER: &str = "Try again, or choose another model.";
        match self {
            Self::Settings => ("the settings cannot be used", "/compaction-model show says why."),
            Self::ModelUnavailable => ("Pi has no such physical model", "Choose another with /compaction-model."),
            Self::AuthenticationUnavailable => ("the provider has no credentials", "Use /login."),
            Self::ContextWindow => ("the request does not fit the model", "Choose one with a larger window."),
            Self::ProviderError => ("the request failed at the provider", ANOTHER),
            Self::OutputLimit => ("the answer was cut off at its length limit", ANOTHER),
            Self::Aborted => ("the request was stopped", "The context is as it was."),
            Self::UnexpectedStop => ("the model stopped for an unexpected reason", ANOTHER),
            Self::ToolCall => ("the model called a tool instead of answering", ANOTHER),
            Self::EmptySummary => ("the model wrote nothing", ANOTHER),
            Self::SummaryError => ("no summary could be made", "Try again later."),
        }
    }
}

impl RequestSize {
    /// An unknown figure cannot show that a request does not fit.
    pub fn overflows(&self) -> bool {
        matches!(*self, Self { input: Some(input), output: Some(output), window: Some(window) } if input + output > window)
    }

    pub fn fail(self, category: Category) -> Failure {
        Failure { category, detail: None, provider: None, size: self, entry: None }
    }

    pub fn fail_at_provider(self, failure: request::Failure) -> Failure {
        match failure.cause {
            Cause::Aborted => self.fail(Category::Aborted),
            _ => Failure { provider: Some(failure), ..self.fail(Category::ProviderError) },
        }
    }
}

impl Failure {
    pub fn because(self, detail: &'static str) -> Self {
        Self { detail: Some(detail), ..self }
    }

    /// What happened and what to do, without the figures.
    pub fn explanation(&self) -> String {
        let (what, remedy) = match self.provider {
            Some(failure) => (failure.what(), failure.remedy(Reader::Person)),
            None => (self.category.words().0.into(), self.category.words().1.into()),
        };
        format!("{}. {remedy}", self.detail.unwrap_or(&what))
    }
}

/// A report of what became of a compaction, with one line for each attempt.
pub fn describe(outcome: &str, failures: &[Failure]) -> String {
    let separator = if failures.len() > 1 { "\n" } else { " " };
    failures.iter().fold(outcome.into(), |text, failure| format!("{text}{separator}{failure}"))
}

impl From<Category> for Failure {
    fn from(category: Category) -> Self {
        RequestSize::default().fail(category)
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
        if let Some(position) = self.entry {
            write!(f, "Chain entry {position}: ")?;
        }
        write!(f, "[{}] {} {}.", self.category, self.explanation(), self.size)
    }
}

impl fmt::Display for RequestSize {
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
        let size = |input| RequestSize { input: Some(input), output: Some(10), window: Some(100) };
        assert!(!size(90).overflows() && size(91).overflows());
    }
}
