//! Failures. Each message is fixed text with a remedy, and never quotes a provider.

use pi_common::host::{Data, Thrown};
use pi_common::models::Unusable;
use pi_common::settings;
use pi_common::tool::{Cause, Clue, Interrupt, word};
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

    /// Says where the call had got to.
    pub fn at(self, phase: Phase, wants_diagnostics: bool) -> Self {
        let diagnostics = self.diagnostics.filter(|_| wants_diagnostics).map(|it| Diagnostics { phase, ..it });
        Self { stage: phase.stage(), diagnostics, ..self }
    }

    /// Pi or a hook refused a workspace call. That is the user's word, so the builder may not try another way.
    pub fn refused() -> Self {
        let message = "A workspace tool was refused or failed in Pi. Ask the user, or set context.workspace to false.";
        Self { evidence_code: Some("tool-denied-or-failed".into()), ..Self::new(Code::EvidenceFailed, message) }
    }

    pub fn unusable(role: &str, why: Unusable) -> Self {
        let is_level = why == Unusable::UnsupportedReasoning;
        let message = format!("The {role} cannot be used: {why}. The user can change it with /magic8ball.");
        Self::new(if is_level { Code::UnsupportedReasoning } else { Code::ModelUnavailable }, &message)
    }

    /// The reply, unless its request failed. `code` tells whose it was.
    pub fn unless_failed(code: Code, reply: Result<Data, Thrown>) -> Result<Data, Self> {
        let (cause, category) = match reply {
            Err(thrown) => (Cause::of_thrown(&thrown), word(&Cause::of_thrown(&thrown))),
            Ok(reply) if reply.has("stopReason", "aborted") => (Cause::Unknown, "provider-aborted".into()),
            Ok(reply) if reply.has("stopReason", "error") => {
                (Clue::read(&reply.get("errorMessage").text().unwrap_or_default()).cause, "provider-error".into())
            }
            Ok(reply) => return Ok(reply),
        };
        let role = if code == Code::BuilderFailed { "builder" } else { "classifier" };
        Err(Self::categorised(code, &format!("The {role}'s request failed{}", cause.remedy()), &category))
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
                Self::new(Code::Timeout, "The time ran out. The user can allow more with /magic8ball timeout.")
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
