//! The conversation's last request, which its provider still holds, as the start of a request of ours.
//!
//! Pi and other extensions block images and redact text after every hook that we have. So we do not build that
//! request again: we take the very body that went out, and add one message to it.

use pi_common::host::{Context, Data, Pi};
use pi_common::models::Model;
use schedule::DEFAULT_CACHE_LIFETIME_MS;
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

#[derive(Clone)]
pub struct CachedPrompt {
    payload: Data,
    list: &'static str,
    pub model: Model,
    pub session_id: String,
    /// The id of the last entry before the reply to it.
    pub leaf: String,
    pub(super) at_ms: f64,
}

impl CachedPrompt {
    pub(super) fn just_answered(ctx: &dyn Context, at_ms: f64) -> Option<Self> {
        let (payload, model) = (ctx.sent_payload()?, ctx.model()?);
        let (_, list) = LISTS.into_iter().find(|(api, _)| *api == model.api)?;
        // The user may have changed the model while this one was answering.
        let is_its_own = payload.has("model", &model.id);
        let leaf = ctx.leaf().filter(|_| is_its_own)?.get("id").text()?;
        Some(Self { payload, list, model, session_id: ctx.session_id(), leaf, at_ms })
    }

    /// The body that went out, followed by the user's message of `ours`.
    pub(super) fn followed_by(&self, ours: &Data, pi: &dyn Pi) -> Option<Data> {
        let mut message = ours.get(self.list).items().into_iter().rfind(|message| message.has("role", "user"))?.json();
        // Anthropic allows four marks for its cache, and the conversation's request may have them all.
        let blocks = message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
        blocks.filter_map(Value::as_object_mut).for_each(|block| drop(block.remove("cache_control")));
        let mut messages = Some(self.payload.get(self.list).items()).filter(|sent| !sent.is_empty())?;
        messages.push(pi.data(message));
        let payload = self.payload.with(self.list, pi.list(messages));
        if self.list != "contents" {
            return Some(payload);
        }
        // Google's client takes the request's abort signal inside the body.
        let config = payload.get("config").with("abortSignal", ours.get("config").get("abortSignal"));
        Some(payload.with("config", config))
    }
}

/// How long a model's provider keeps a prompt that is not used.
pub fn cache_lifetime_ms(model: &Model) -> u64 {
    model.cache_seconds.map_or(DEFAULT_CACHE_LIFETIME_MS, |seconds| (seconds * 1e3) as u64)
}
