//! Failures. Each message is fixed text with a remedy, and never quotes a provider or a rejected reply.

use pi_common::models::{Selection, Unusable};
use pi_common::request::{Cause, Failure, Reader};
use pi_common::scoped::Scope;
use pi_common::settings;
use pi_common::tool::Interrupt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;

const OURS: &str = "advisor-error";
const INVALID_TIMEOUT: &str = "sdk-invalid-timeout";
const TOO_LONG: &str =
    "The consultation would not fit the advisor's window with a reply. Send less, or start a new one with a summary.";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Box<Limit>>,
    /// Always gathered, and dropped unless the call asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Box<Diagnostics>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    InvalidArgument,
    NotFound,
    Busy,
    NotConfigured,
    InvalidConfig,
    SettingsUnavailable,
    ModelUnavailable,
    UnsupportedReasoning,
    LimitExceeded,
    ProviderFailed,
    InvalidResponse,
    Cancelled,
    Timeout,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// `context-tokens`, or `cost` in dollars.
    pub resource: String,
    pub maximum: Number,
    pub actual: Number,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostics {
    pub phase: Phase,
    pub category: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Selection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selection_source: Option<Scope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[default]
    Validation,
    Preparation,
    Completion,
    ResponseValidation,
    Commit,
}

impl Fault {
    pub fn new(code: Code, message: &str) -> Self {
        let diagnostics = Diagnostics { category: OURS.into(), ..Diagnostics::default() };
        Self { code, message: message.into(), limit: None, diagnostics: Some(Box::new(diagnostics)) }
    }

    pub fn not_found() -> Self {
        Self::new(
            Code::NotFound,
            "This branch has no such consultation. List them with advisor_sessions, or start a new one.",
        )
    }

    pub fn not_configured() -> Self {
        Self::new(Code::NotConfigured, "No advisor model is set. Ask the user to choose one with /advisor.")
    }

    pub fn busy() -> Self {
        Self::new(Code::Busy, "That consultation is waiting for a reply. Try again when it has come.")
    }

    pub fn too_long(window: u64, tokens: u64) -> Self {
        Self::over(TOO_LONG, Limit { resource: "context-tokens".into(), maximum: window.into(), actual: tokens.into() })
    }

    pub fn too_dear(max_cost: f64, cost: f64) -> Self {
        let [maximum, actual] = [max_cost, cost].map(|dollars| Number::from_f64(dollars).unwrap_or(0.into()));
        let message = "This request would take the consultation past maxCost. Ask the user to raise it with /advisor maxCost, and start a new one.";
        Self::over(message, Limit { resource: "cost".into(), maximum, actual })
    }

    /// `code` is from [`known_error`].
    pub fn of_request(failure: Failure, code: Option<&str>) -> Self {
        let category = match failure.cause {
            // The provider's count was above Pi's estimate.
            Cause::TooLong => return Self::new(Code::LimitExceeded, TOO_LONG),
            _ if code == Some(INVALID_TIMEOUT) => "sdk-error",
            _ => failure.category(),
        };
        let message = format!("The advisor's request failed: {}. {}", failure.what(), failure.remedy(Reader::Model));
        Self::explained(&message, category, failure.status, code)
    }

    /// The session could not be written.
    pub fn unsaved() -> Self {
        Self::explained(
            "The reply could not be saved in the session, so the consultation is as it was.",
            "local-error",
            None,
            None,
        )
    }

    fn over(message: &str, limit: Limit) -> Self {
        Self { limit: Some(Box::new(limit)), ..Self::new(Code::LimitExceeded, message) }
    }

    fn explained(message: &str, category: &str, http_status: Option<u16>, code: Option<&str>) -> Self {
        let diagnostics = Diagnostics {
            category: category.into(),
            http_status,
            code: code.map(Into::into),
            ..Diagnostics::default()
        };
        Self { diagnostics: Some(Box::new(diagnostics)), ..Self::new(Code::ProviderFailed, message) }
    }
}

/// A code for those of the providers' errors that have one known cause.
pub fn known_error(provider: &str, error: &str) -> Option<&'static str> {
    if matches!(error, "timeout must be an integer" | "timeout must be a positive integer") {
        return Some(INVALID_TIMEOUT);
    }
    let wants_tools = provider == "xai" && error.contains("tool_choice") && error.contains("no tools");
    wants_tools.then_some("tool-choice-without-tools")
}

impl From<Interrupt> for Fault {
    fn from(interrupt: Interrupt) -> Self {
        match interrupt {
            Interrupt::Cancelled => {
                Self::new(Code::Cancelled, "The call was cancelled. The consultation is as it was.")
            }
            Interrupt::Timeout => Self::new(
                Code::Timeout,
                "The advisor did not answer in time. Ask the user to allow more with /advisor timeout.",
            ),
        }
    }
}

impl From<Unusable> for Fault {
    fn from(unusable: Unusable) -> Self {
        let code = if unusable == Unusable::UnsupportedReasoning {
            Code::UnsupportedReasoning
        } else {
            Code::ModelUnavailable
        };
        Self::new(
            code,
            &format!("The advisor's model cannot be used: {unusable}. Ask the user to change it with /advisor."),
        )
    }
}

impl From<settings::Error> for Fault {
    fn from(error: settings::Error) -> Self {
        let code = if error.is_invalid() { Code::InvalidConfig } else { Code::SettingsUnavailable };
        Self::new(code, "The advisor's settings cannot be used. Ask the user to run /advisor show, which says why.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_errors_get_a_code_and_the_rest_none() {
        let refusal = "xai API error (400): A tool_choice was set on the request but no tools were specified.";
        assert_eq!(known_error("xai", refusal), Some("tool-choice-without-tools"));
        assert_eq!(known_error("a", refusal), None);
        let fault = Fault::of_request(Cause::Unknown.into(), known_error("a", "timeout must be an integer"));
        assert_eq!(fault.diagnostics.unwrap().category, "sdk-error");
    }
}
