//! The conversation's last request, which its provider still holds, as the start of a request of ours.
//!
//! Pi and other extensions block images and redact text after every hook that we have. So we do not build that
//! request again: we take the very body that went out, and add one message to it.

use pi_common::host::{Context, Data, Pi};
use pi_common::models::Model;
use serde_json::Value;

/// The protocols that allow a user's message after any other, each with the key of its list of messages.
const LISTS: [(&str, &str); 7] = [
    ("anthropic-messages", "messages"),
    ("openai-completions", "messages"),
    ("openai-responses", "input"),
    ("azure-openai-responses", "input"),
    ("openai-codex-responses", "input"),
    ("google-generative-ai", "contents"),
    ("google-vertex", "contents"),
];

/// Pi asks for one token, which OpenAI's Responses raise to this.
const SMALLEST_CAP: u64 = 16;

#[derive(Clone)]
pub struct CachedPrompt {
    payload: Data,
    list: &'static str,
    pub model: Model,
    pub session_id: String,
    /// The id of the last entry before the reply to it.
    pub leaf: String,
    /// Whether it ended in the user's own message.
    is_users: bool,
}

impl CachedPrompt {
    pub(super) fn is_possible_on(model: &Model) -> bool {
        LISTS.iter().any(|(api, _)| *api == model.api)
    }

    /// `payloads` are those that went out since the reply before.
    pub(super) fn just_answered(payloads: Vec<Data>, is_users: bool, ctx: &dyn Context) -> Option<Self> {
        let (payload, model) = (payloads.into_iter().rfind(|payload| !warms_cache(payload))?, ctx.model()?);
        let (_, list) = LISTS.into_iter().find(|(api, _)| *api == model.api)?;
        // The user may have changed the model while this one was answering.
        let is_its_own = payload.has("model", &model.id);
        let leaf = ctx.leaf().filter(|_| is_its_own)?.get("id").text()?;
        Some(Self { payload, list, model, session_id: ctx.session_id(), leaf, is_users })
    }

    /// Whether Copilot was told that the user started it, and so counted it as a premium request.
    pub(super) fn is_users(&self) -> bool {
        self.is_users
    }

    /// The body that went out, followed by the user's message of `ours`.
    pub(super) fn followed_by(&self, ours: &Data, pi: &dyn Pi) -> Option<Data> {
        let mut message = ours.get(self.list).items().into_iter().rfind(|message| message.has("role", "user"))?.json();
        // Anthropic allows four marks for its cache, and the conversation's request may have them all.
        let blocks = message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
        blocks.filter_map(Value::as_object_mut).for_each(|block| drop(block.remove("cache_control")));
        let mut messages = Some(self.payload.get(self.list).items()).filter(|sent| !sent.is_empty())?;
        // Anthropic takes a system message only before a reply or at the end.
        let is_before_ours = |message: &Data| self.model.api != "anthropic-messages" || !is_system(message);
        messages.insert(messages.iter().rposition(is_before_ours)? + 1, pi.data(message));
        let payload = self.payload.with(self.list, pi.list(messages));
        if self.list != "contents" {
            return Some(payload);
        }
        // Google's client takes the request's abort signal inside the body.
        let config = payload.get("config").with("abortSignal", ours.get("config").get("abortSignal"));
        Some(payload.with("config", config))
    }
}

fn is_system(message: &Data) -> bool {
    message.has("role", "system") || message.has("role", "developer")
}

/// Pi repeats a request with the smallest cap on its answer to keep the cache warm, also while a reply is streaming.
fn warms_cache(payload: &Data) -> bool {
    let caps = ["max_tokens", "max_completion_tokens", "max_output_tokens"].map(|key| payload.get(key));
    let of_google = payload.get("config").get("maxOutputTokens");
    caps.iter().chain([&of_google]).any(|cap| cap.parse::<u64>().is_some_and(|cap| cap <= SMALLEST_CAP))
}
