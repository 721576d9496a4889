//! The prompt cache: the longest prefix of whole messages that an earlier request to the model had too.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use serde_json::Value;

use super::request::Request;
use crate::{Model, Protocol};

/// The hash of each prefix that was seen, and when it last was.
#[derive(Default)]
pub struct Cache(HashMap<u64, Instant>);

impl Cache {
    /// The tokens that a request reads from the cache, and those that it pays to write.
    pub fn visit(&mut self, request: &Request, tools: &[Value], model: &Model) -> (usize, usize) {
        let charges_writes = match request.protocol {
            Protocol::Anthropic => true,
            Protocol::Completions => model.charges_cache_writes(),
            Protocol::Google => false,
            _ => model.is_built_in || model.charges_cache_writes(),
        };
        // Where a write costs money, nothing is cached unasked.
        if charges_writes && request.json.get("prompt_cache_key").is_none() && !is_marked(&request.json) {
            return (0, 0);
        }
        let mut hasher = DefaultHasher::new();
        (&request.model, &request.system, tools).hash(&mut hasher);
        let mut is_new = |hash| {
            let last = self.0.insert(hash, request.at);
            last.is_none_or(|last| model.habits.cache_lasts.is_some_and(|lifetime| request.at - last > lifetime))
        };
        let last_user = request.messages.iter().rposition(|message| message.role == "user");
        let mut unread = if is_new(hasher.finish()) { request.tokens } else { 0 };
        for (position, message) in request.messages.iter().enumerate() {
            (model.habits.forgets_reasoning && message.role == "assistant" && Some(position) < last_user)
                .hash(&mut hasher);
            (&message.role, &message.text, message.arguments().collect::<Vec<_>>(), message.images()).hash(&mut hasher);
            unread += if is_new(hasher.finish()) { message.tokens() } else { 0 };
        }
        let unread = unread.min(request.tokens);
        (request.tokens - unread, if charges_writes { unread } else { 0 })
    }
}

fn is_marked(json: &Value) -> bool {
    match json {
        Value::Object(fields) => fields.contains_key("cache_control") || fields.values().any(is_marked),
        Value::Array(items) => items.iter().any(is_marked),
        _ => false,
    }
}
