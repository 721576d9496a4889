//! Each protocol's requests, refusals and events. The refusals follow the services' documentation, not live calls.

mod anthropic;
mod completions;
mod google;
mod responses;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::request::Request;
use super::turn::Turn;
use crate::Protocol;
use crate::json_text::list;

pub use self::anthropic::bind_thinking;
pub use super::request::Prompt;

/// A reply's events: those of each of its parts, and those that end it.
pub struct Events {
    pub parts: Vec<Vec<Value>>,
    pub last: Vec<Value>,
}

pub fn read(protocol: Protocol, body: &Value) -> Prompt {
    match protocol {
        Protocol::Completions => completions::read(body),
        Protocol::Anthropic => anthropic::read(body),
        Protocol::Google => google::read(body),
        _ => responses::read(body, protocol),
    }
}

/// Why the service would answer 400.
pub fn refusal(request: &Request, prompt: &Prompt, always_thinks: bool) -> Option<String> {
    if prompt.continues.is_some() {
        return Some("previous_response_not_found: nothing is kept under that id".into());
    }
    if always_thinks && prompt.reasoning.as_deref() == Some("none") {
        return Some("This model does not support turning thinking off.".into());
    }
    let own = match request.protocol {
        Protocol::Completions => None,
        Protocol::Anthropic => anthropic::refusal(&request.json),
        Protocol::Google => google::refusal(&request.json),
        _ => responses::refusal(&request.json),
    };
    let schema = || prompt.tools.iter().find_map(|tool| schema_fault(request.protocol, tool));
    own.map(Into::into).or_else(schema).or_else(|| unpaired(&prompt.messages))
}

pub fn write(request: &Request, turn: &Turn) -> Events {
    match request.protocol {
        Protocol::Completions => completions::write(turn),
        Protocol::Anthropic => anthropic::write(request, turn),
        Protocol::Google => google::write(turn),
        _ => responses::write(request, turn),
    }
}

/// An event, or a keep-alive, as server-sent text.
pub fn frame(protocol: Protocol, event: Option<&Value>) -> String {
    match (protocol, event) {
        (Protocol::Anthropic, None) => "event: ping\ndata: {\"type\": \"ping\"}\n\n".into(),
        (_, None) => ": keep-alive\n\n".into(),
        (_, Some(Value::String(marker))) => format!("data: {marker}\n\n"),
        (_, Some(event)) => match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        },
    }
}

pub fn error(protocol: Protocol, status: u16, message: &str) -> Value {
    let (anthropic, google) = match status {
        401 => ("authentication_error", "UNAUTHENTICATED"),
        429 => ("rate_limit_error", "RESOURCE_EXHAUSTED"),
        500.. => ("overloaded_error", "UNAVAILABLE"),
        _ => ("invalid_request_error", "INVALID_ARGUMENT"),
    };
    match protocol {
        Protocol::Anthropic => json!({"type": "error", "error": {"type": anthropic, "message": message}}),
        Protocol::Google => json!({"error": {"code": status, "message": message, "status": google}}),
        _ => json!({"error": {"message": message}}),
    }
}

/// What the provider signs a text with. It is valid base64.
fn signature(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn call(id: &Value, name: &Value, arguments: String) -> Value {
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

fn image() -> Value {
    json!({"type": "image_url"})
}

fn schema_fault(protocol: Protocol, tool: &Value) -> Option<String> {
    let schema = tool.get("parameters")?;
    let is_openai = !matches!(protocol, Protocol::Anthropic | Protocol::Google);
    let fault = if schema["type"] != "object" || ["oneOf", "anyOf", "allOf"].iter().any(|key| schema.get(key).is_some())
    {
        "the top level must be a plain object"
    } else if is_openai && schema.get("properties").is_none() {
        "object schema missing properties"
    } else if is_openai && tool["strict"] == true && !is_strict(schema) {
        "a strict schema must require every property and allow no other"
    } else {
        return None;
    };
    Some(format!("Invalid schema for function {}: {fault}.", tool["name"]))
}

fn is_strict(schema: &Value) -> bool {
    let is_closed = schema["properties"].as_object().is_none_or(|properties| {
        let is_required = |name: &String| list(&schema["required"]).contains(&json!(name));
        schema["additionalProperties"] == false
            && properties.iter().all(|(name, it)| is_required(name) && is_strict(it))
    });
    is_closed && schema.get("items").is_none_or(is_strict) && list(&schema["anyOf"]).iter().all(is_strict)
}

fn unpaired(messages: &[Value]) -> Option<String> {
    let mut open: Vec<&Value> = Vec::new();
    for message in messages {
        if message["role"] == "tool" {
            let Some(call) = open.iter().position(|id| **id == message["tool_call_id"]) else {
                return Some(format!("No tool call found for the result {}.", message["tool_call_id"]));
            };
            open.remove(call);
        } else if !open.is_empty() {
            break;
        }
        open.extend(list(&message["tool_calls"]).iter().map(|call| &call["id"]));
    }
    open.first().map(|id| format!("No tool output found for the call {id}."))
}
