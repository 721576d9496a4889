//! Why a request failed and what to do about it, without a word of the provider's.

use serde::{Deserialize, Serialize};

use crate::host::{Data, Pi, Thrown};

/// How Pi's errors start when it has no usable credential, and so sends nothing.
const NO_CREDENTIAL: [&str; 5] =
    ["OAuth ", "No API key", "API key auth", "Provider is not configured", "Failed to extract accountId"];

/// How every remedy starts that a model cannot carry out itself.
const ASK_THE_USER: &str = "Ask the user to ";

/// A message for a model as a person should read it: what the user is to be asked becomes an imperative.
pub fn for_person(message: &str) -> String {
    let mut sentences = message.split(ASK_THE_USER);
    sentences.next().into_iter().map(String::from).chain(sentences.map(capitalised)).collect()
}

/// A failed request. It can hold nothing from a provider or the session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// What went wrong.
    pub cause: Cause,
    /// The HTTP status, if the provider answered with an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

/// The causes that may be told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    /// The credential is missing, expired or refused.
    Authentication,
    /// Too many requests for now.
    RateLimit,
    /// The account's credit or usage limit is spent.
    Quota,
    /// The request is larger than the model's window.
    TooLong,
    /// The provider will not take the request as it is.
    ProviderRejection,
    /// The network, or the provider's server.
    Transport,
    /// No new text or thinking came for Pi's idle timeout.
    Stalled,
    /// The caller's time limit ran out.
    Timeout,
    /// The caller's signal fired, or the provider's client gave up by itself.
    Aborted,
    /// The caller saw the payload and would not have it sent.
    Withheld,
    /// Anything else.
    Unknown,
}

/// Who reads a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// The user, who can act on it.
    Person,
    /// The agent, which can only pass it on.
    Model,
}

/// What is known of a reply that ended in an error.
pub(super) struct Evidence<'a> {
    /// For comparing, never for showing.
    pub text: &'a str,
    /// Not every adapter tells it.
    pub status: Option<u16>,
    pub asks_to_wait: bool,
    pub is_overflow: bool,
    pub pi_would_retry: bool,
}

impl Failure {
    /// Whether the same request may well work in a moment.
    pub fn is_passing(self) -> bool {
        matches!(self.cause, Cause::RateLimit | Cause::Transport)
    }

    /// Its name among a tool's diagnostics, where a request that the user or the clock ended is no failure.
    pub fn category(self) -> &'static str {
        match self.cause {
            Cause::Aborted => "provider-aborted",
            Cause::Unknown => "provider-error",
            cause => cause.name(),
        }
    }

    /// What happened, as a clause in lower case: `the provider refused the credentials (HTTP 401)`.
    pub fn what(self) -> String {
        let what = self.words().0;
        self.status.map_or(what.into(), |status| format!("{what} (HTTP {status})"))
    }

    /// What to do, as a sentence.
    pub fn remedy(self, reader: Reader) -> String {
        let action = self.words().1;
        match reader {
            Reader::Model if !self.is_passing() && self.cause != Cause::Aborted => format!("{ASK_THE_USER}{action}."),
            _ => format!("{}.", capitalised(action)),
        }
    }

    /// Both, as two sentences.
    pub fn explain(self, reader: Reader) -> String {
        format!("{}. {}", capitalised(&self.what()), self.remedy(reader))
    }

    /// Why a reply of the conversation's own ended in an error.
    pub fn of_reply(pi: &dyn Pi, reply: &Data) -> Self {
        let text = &reply.get("errorMessage").text().unwrap_or_default();
        let (is_overflow, pi_would_retry) = (pi.is_overflow(reply), pi.is_retryable(reply));
        Self::of(&Evidence { text, status: None, asks_to_wait: false, is_overflow, pi_would_retry })
    }

    pub(super) fn of(evidence: &Evidence<'_>) -> Self {
        let Evidence { text, asks_to_wait, is_overflow, pi_would_retry, .. } = *evidence;
        let status = evidence.status.or_else(|| leading_status(text));
        let cause = match status {
            // Pi knows the words by which providers tell a spent account from a busy minute.
            Some(429) if !pi_would_retry && !asks_to_wait => Cause::Quota,
            _ if is_overflow => Cause::TooLong,
            Some(400) if text.contains("API_KEY_INVALID") => Cause::Authentication,
            Some(400) if text.contains("credit balance") => Cause::Quota,
            Some(status) => Cause::of_status(status),
            None if NO_CREDENTIAL.iter().any(|start| text.starts_with(start)) => Cause::Authentication,
            // An error inside a stream or a WebSocket has no status.
            None if text.contains("usage limit") => Cause::Quota,
            None if text.to_lowercase().replace('_', " ").contains("rate limit") => Cause::RateLimit,
            None if pi_would_retry => Cause::Transport,
            None => Cause::Unknown,
        };
        Self { cause, status }
    }

    fn words(self) -> (&'static str, &'static str) {
        match self.cause {
            Cause::Authentication => {
                ("the provider refused the credentials", "log in again with /login, or renew the API key")
            }
            Cause::RateLimit => ("the provider's rate limit was reached", "wait a minute, then try again"),
            Cause::Quota => {
                ("the account's usage limit or credit is spent", "wait for it to reset, add credit or change the model")
            }
            Cause::TooLong => ("the request does not fit the model's window", "choose a model with a larger one"),
            Cause::ProviderRejection if self.status == Some(404) => {
                ("the provider does not offer that model", "choose another")
            }
            Cause::ProviderRejection => {
                ("the provider rejected the request", "check the model and its reasoning level")
            }
            Cause::Transport if self.status.is_some() => {
                ("the provider is overloaded or down", "wait a few minutes, then try again")
            }
            Cause::Transport => ("the network or the provider's server failed", "wait a moment, then try again"),
            Cause::Stalled => ("the model went silent for Pi's idle timeout", "try again, or choose another model"),
            Cause::Timeout => ("the model did not finish in time", "allow more time, or choose a faster model"),
            Cause::Aborted => ("the request was stopped", "try again"),
            Cause::Withheld => ("the request was held back, and nothing was sent", "try again"),
            Cause::Unknown => ("the request failed at the provider", "try that model in /model, which shows its error"),
        }
    }
}

impl Cause {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn of_status(status: u16) -> Self {
        match status {
            401 | 403 => Self::Authentication,
            402 => Self::Quota,
            429 => Self::RateLimit,
            413 => Self::TooLong,
            400 | 404 | 409 | 422 => Self::ProviderRejection,
            408 | 500.. => Self::Transport,
            _ => Self::Unknown,
        }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self { cause, status: None }
    }
}

/// By an exception's own `status`, or else its `code`.
impl From<Thrown> for Failure {
    fn from(Thrown { status, code }: Thrown) -> Self {
        let status = status.filter(|status| (400..600).contains(status));
        let cause = match (status, code.as_deref()) {
            (Some(status), _) => Cause::of_status(status),
            (_, Some("ECONNRESET" | "ECONNREFUSED" | "ETIMEDOUT" | "ENOTFOUND" | "EAI_AGAIN")) => Cause::Transport,
            _ => Cause::Unknown,
        };
        Self { cause, status }
    }
}

/// Reads the forms in which Pi's adapters start an error: `429 ...`, `429: ...`, `<name> API error (429): ...`.
fn leading_status(error: &str) -> Option<u16> {
    let is_name = |name: &str| name.len() <= 64 && name.chars().all(|c| c.is_alphanumeric() || " -_.".contains(c));
    let labelled = error.split_once(" API error (").filter(|(name, _)| is_name(name));
    let (status, _) = labelled.and_then(|(_, rest)| rest.split_once("): ")).or_else(|| error.split_once([' ', ':']))?;
    status.parse().ok().filter(|status| (400..600).contains(status))
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str, status: Option<u16>, pi_would_retry: bool) -> Failure {
        Failure::of(&Evidence { text, status, asks_to_wait: false, is_overflow: false, pi_would_retry })
    }

    #[test]
    fn a_status_counts_only_from_the_response_or_the_start_of_the_error() {
        let cases = [
            ("OpenAI API error (401): no", None, false, Cause::Authentication),
            ("Your token has expired", Some(401), false, Cause::Authentication),
            ("OAuth refresh failed for anthropic", None, false, Cause::Authentication),
            ("429 {\"type\":\"error\"}", None, true, Cause::RateLimit),
            ("429 insufficient_quota", None, false, Cause::Quota),
            ("529: overloaded", None, true, Cause::Transport),
            ("Connection error.", None, true, Cause::Transport),
            ("400 you wrote \"xai API error (429): \"", None, true, Cause::ProviderRejection),
            ("200 fine", None, false, Cause::Unknown),
        ];
        for (text, status, pi_would_retry, cause) in cases {
            assert_eq!(of(text, status, pi_would_retry).cause, cause, "{text}");
        }
    }

    #[test]
    fn an_exceptions_status_counts_before_its_code() {
        let of = |status, code: &str| Failure::from(Thrown { status, code: Some(code.into()) }).cause;
        assert_eq!(
            [of(Some(403), "ECONNRESET"), of(None, "ECONNRESET"), of(None, "429")],
            [Cause::Authentication, Cause::Transport, Cause::Unknown]
        );
    }

    #[test]
    fn only_a_model_is_told_to_ask_the_user() {
        let failure = of("401 no", None, false);
        let what = "The provider refused the credentials (HTTP 401).";
        let how = "in again with /login, or renew the API key.";
        assert_eq!(failure.explain(Reader::Person), format!("{what} Log {how}"));
        assert_eq!(failure.explain(Reader::Model), format!("{what} Ask the user to log {how}"));
        assert_eq!(for_person(&failure.explain(Reader::Model)), failure.explain(Reader::Person));
    }
}
