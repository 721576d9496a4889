//! Failures. Each message is fixed text with a remedy, and never quotes a provider.

use pi_common::models::Unusable;
use pi_common::request::{Failure, Reader};
use pi_common::settings;
use pi_common::tool::Interrupt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fault {
    pub kind: Code,
    pub code: Code,
    pub stage: Stage,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_code: Option<String>,
    /// Always gathered, and dropped unless the call asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Diagnostics>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    InvalidInput,
    InvalidConfig,
    SettingsUnavailable,
    NotConfigured,
    ModelUnavailable,
    UnsupportedReasoning,
    BuilderFailed,
    InvalidState,
    EvidenceFailed,
    BudgetExhausted,
    ClassifierFailed,
    InvalidAnswer,
    Cancelled,
    Timeout,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Preparation,
    Collection,
    Validation,
    Classification,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Diagnostics {
    pub phase: Phase,
    pub category: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[default]
    InputValidation,
    Preparation,
    Builder,
    Evidence,
    StateValidation,
    Classifier,
    AnswerValidation,
}

impl Phase {
    pub fn stage(self) -> Stage {
        match self {
            Self::InputValidation | Self::Preparation => Stage::Preparation,
            Self::Builder | Self::Evidence => Stage::Collection,
            Self::StateValidation => Stage::Validation,
            Self::Classifier | Self::AnswerValidation => Stage::Classification,
        }
    }
}

impl Fault {
    pub fn new(code: Code, message: &str) -> Self {
        Self::categorised(code, message, "extension-error")
    }

    /// Whether the user or the clock ended the call.
    pub fn is_interrupt(&self) -> bool {
        matches!(self.code, Code::Cancelled | Code::Timeout)
    }

    /// Says where the call had got to.
    pub fn at(self, phase: Phase, wants_diagnostics: bool) -> Self {
        let diagnostics = self.diagnostics.filter(|_| wants_diagnostics).map(|it| Diagnostics { phase, ..it });
        Self { stage: phase.stage(), diagnostics, ..self }
    }

    /// Pi or a hook refused a workspace call. That is the user's word, so the builder may not try another way.
    pub fn refused() -> Self {
        let message =
            "A workspace tool was refused or failed in Pi. Ask the user to allow it, or go without context.workspace.";
        Self { evidence_code: Some("tool-denied-or-failed".into()), ..Self::new(Code::EvidenceFailed, message) }
    }

    pub fn not_configured() -> Self {
        Self::new(
            Code::NotConfigured,
            "A builder and a classifier must be set. Ask the user to choose them with /magic8ball.",
        )
    }

    pub fn unusable(role: &str, why: Unusable) -> Self {
        let is_level = why == Unusable::UnsupportedReasoning;
        let message = format!("The {role} cannot be used: {why}. Ask the user to change it with /magic8ball.");
        Self::new(if is_level { Code::UnsupportedReasoning } else { Code::ModelUnavailable }, &message)
    }

    /// `code` tells whose request it was.
    pub fn of_request(code: Code, failure: Failure) -> Self {
        let role = if code == Code::BuilderFailed { "builder" } else { "classifier" };
        let message = format!("The {role}'s request failed: {}. {}", failure.what(), failure.remedy(Reader::Model));
        Self::categorised(code, &message, failure.category())
    }

    fn categorised(code: Code, message: &str, category: &str) -> Self {
        let diagnostics = Some(Diagnostics { phase: Phase::default(), category: category.into() });
        Self { kind: code, code, stage: Stage::Preparation, message: message.into(), evidence_code: None, diagnostics }
    }
}

impl From<Interrupt> for Fault {
    fn from(interrupt: Interrupt) -> Self {
        match interrupt {
            Interrupt::Cancelled => Self::new(Code::Cancelled, "The call was cancelled."),
            Interrupt::Timeout => {
                Self::new(Code::Timeout, "The time ran out. Ask the user to allow more with /magic8ball timeout.")
            }
        }
    }
}

impl From<settings::Error> for Fault {
    fn from(error: settings::Error) -> Self {
        let code = if error.is_invalid() { Code::InvalidConfig } else { Code::SettingsUnavailable };
        Self::new(code, "The settings cannot be used. Ask the user to run /magic8ball show, which says why.")
    }
}

pub fn require<E>(holds: bool, error: E) -> Result<(), E> {
    if holds { Ok(()) } else { Err(error) }
}
