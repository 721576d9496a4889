//! Why a request failed, without a word of the provider's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::Thrown;

/// The causes that may be told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "`remedy` describes each")]
pub enum Cause {
    Authentication,
    RateLimit,
    ProviderRejection,
    Transport,
    Unknown,
}

/// What a failed reply's error text gives away by its fixed start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clue<'a> {
    /// The cause.
    pub cause: Cause,
    /// The HTTP status.
    pub status: Option<u16>,
    /// The provider's words after the status. For comparing, never for showing.
    pub rest: &'a str,
}

impl Cause {
    /// By an exception's own `status`, or else its `code`.
    pub fn of_thrown(thrown: &Thrown) -> Self {
        match (thrown.status.map(Self::of_status), thrown.code.as_deref()) {
            (Some(cause), _) if cause != Self::Unknown => cause,
            (_, Some("ECONNRESET" | "ECONNREFUSED" | "ETIMEDOUT" | "ENOTFOUND" | "EAI_AGAIN")) => Self::Transport,
            _ => Self::Unknown,
        }
    }

    /// The cause and what to do, as the end of a sentence that starts "The request failed".
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Authentication => " on authentication. Ask the user to check the provider's credentials with /login.",
            Self::RateLimit => " on the provider's rate limit. Wait before asking again.",
            Self::ProviderRejection => {
                ": the provider rejected it. Ask the user to check the model and its reasoning level."
            }
            Self::Transport => " in transport: the network or the provider's server. It may work later.",
            Self::Unknown => " at the provider. Ask the user to check that the model works.",
        }
    }

    fn of_status(status: u16) -> Self {
        match status {
            401 | 403 => Self::Authentication,
            429 => Self::RateLimit,
            400 | 404 | 409 | 413 | 422 => Self::ProviderRejection,
            408 | 500 | 502..=504 => Self::Transport,
            _ => Self::Unknown,
        }
    }
}

impl<'a> Clue<'a> {
    /// Reads the forms in which Pi's adapters start an error: `429 ...`, `429: ...`, `<name> API error (429): ...`.
    pub fn read(error: &'a str) -> Self {
        let is_name = |name: &str| name.len() <= 64 && name.chars().all(|c| c.is_alphanumeric() || " -_.".contains(c));
        let labelled = error
            .split_once(" API error (")
            .filter(|(name, _)| is_name(name))
            .and_then(|(_, rest)| rest.split_once("): "));
        let parts = labelled.or_else(|| error.split_once([' ', ':']));
        match parts.and_then(|(status, rest)| Some((status.parse().ok()?, rest))) {
            Some((status @ 400..600, rest)) => Self { cause: Cause::of_status(status), status: Some(status), rest },
            _ => {
                let is_network =
                    matches!(error, "Connection error." | "Request timed out." | "fetch failed" | "terminated");
                Self { cause: if is_network { Cause::Transport } else { Cause::Unknown }, status: None, rest: error }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_start_of_an_error_counts() {
        let cases = [
            ("OpenAI API error (401): no", Cause::Authentication),
            ("429 {\"type\":\"error\"}", Cause::RateLimit),
            ("503: down", Cause::Transport),
            ("Connection error.", Cause::Transport),
            ("400 you wrote \"xai API error (429): \"", Cause::ProviderRejection),
            ("rate limit 429 exceeded", Cause::Unknown),
            ("200 fine", Cause::Unknown),
        ];
        for (error, cause) in cases {
            assert_eq!(Clue::read(error).cause, cause, "{error}");
        }
    }

    #[test]
    fn an_exceptions_status_counts_before_its_code() {
        let of = |status, code: &str| Cause::of_thrown(&Thrown { status, code: Some(code.into()) });
        assert_eq!(
            [of(Some(403), "ECONNRESET"), of(None, "ECONNRESET"), of(None, "429")],
            [Cause::Authentication, Cause::Transport, Cause::Unknown]
        );
    }
}
