//! A scripted reply as a real model would give it: with ids, thinking, a stop reason and usage.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::reply::{Part, Reply};
use super::request::{Request, count_tokens};
use crate::Protocol;
use crate::json_text::list;

pub struct Turn {
    pub id: String,
    pub parts: Vec<Part>,
    /// In the words of chat completions: `stop`, `tool_calls`, `length`, or any other.
    pub finish: String,
    /// With what was read from the cache and written to it.
    pub input: usize,
    pub cache_read: usize,
    pub cache_write: usize,
    /// With the thinking.
    pub output: usize,
    pub thinking: usize,
}

impl Turn {
    pub fn new(request: &Request, tools: &[Value], reply: &Reply, always_thinks: bool) -> Self {
        let mut parts = reply.parts.clone();
        let thinks = always_thinks || request.reasoning.as_deref().is_some_and(|effort| effort != "none");
        let is_signed = thinks && request.protocol != Protocol::Completions && !parts.is_empty();
        if (is_signed || reply.thinking_tokens > 0) && !matches!(parts.first(), Some(Part::Thinking(_))) {
            parts.insert(0, Part::Thinking("Let me think.".into()));
        }
        let cap = request.max_tokens.map_or(usize::MAX, |cap| cap as usize);
        let is_spent = reply.thinking_tokens >= cap;
        if is_spent {
            parts.truncate(1);
        }
        let mut finish = if is_spent { "length" } else { "stop" };
        for part in &mut parts {
            let Part::Call { id, name, arguments } = part else { continue };
            finish = "tool_calls";
            if id.is_empty() {
                *id = new_id("live");
            }
            if request.protocol == Protocol::Responses || request.protocol.is_codex() {
                tools.iter().filter(|tool| tool["name"] == **name).for_each(|tool| fill_in(arguments, tool));
            }
        }
        let thinking = reply.thinking_tokens.min(cap);
        let written = parts.iter().map(|part| count_tokens(&part.delta(0).to_string())).sum::<usize>();
        let (input, output) = reply.usage.unwrap_or((request.tokens, if is_spent { cap } else { written + thinking }));
        let share = |tokens: usize| tokens * input / request.tokens.max(1);
        Self {
            id: new_id("reply"),
            parts,
            finish: reply.finish.as_deref().filter(|_| !is_spent).unwrap_or(finish).into(),
            input,
            cache_read: share(request.cache_read),
            cache_write: share(request.cache_write),
            output,
            thinking: thinking.min(output),
        }
    }

    /// As a message of chat completions.
    pub fn message(&self) -> Value {
        let deltas: Vec<_> = self.parts.iter().map(|part| part.delta(0)).collect();
        let text: String = deltas.iter().filter_map(|delta| delta["content"].as_str()).collect();
        let calls: Vec<_> = deltas.iter().flat_map(|delta| list(&delta["tool_calls"])).collect();
        json!({"role": "assistant", "content": text, "tool_calls": calls})
    }
}

fn new_id(kind: &str) -> String {
    static LAST: AtomicUsize = AtomicUsize::new(0);
    format!("{kind}_{}", LAST.fetch_add(1, Ordering::Relaxed))
}

/// Unless told `strict: false`, OpenAI's models give every property: null where the schema allows it, else a blank.
fn fill_in(arguments: &mut Value, tool: &Value) {
    let (Some(arguments), Some(properties)) = (arguments.as_object_mut(), tool["parameters"]["properties"].as_object())
    else {
        return;
    };
    for (name, schema) in properties.iter().filter(|_| tool.get("strict").is_some_and(|strict| strict != false)) {
        arguments.entry(name).or_insert_with(|| match schema["type"].as_str() {
            _ if tool["strict"] == true => Value::Null,
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            Some("string") => json!(""),
            Some("boolean") => json!(false),
            Some("array") => json!([]),
            Some("object") => json!({}),
            _ => json!(0),
        });
    }
}
