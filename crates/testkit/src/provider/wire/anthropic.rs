//! Anthropic's Messages.

use serde_json::{Value, json};

use super::{Events, Prompt, call, image, signature};
use crate::Protocol;
use crate::json_text::{list, string, text_of};
use crate::provider::reply::Part;
use crate::provider::request::Request;
use crate::provider::turn::Turn;

pub fn read(body: &Value) -> Prompt {
    let tool = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]});
    let mut prompt = Prompt {
        messages: body
            .get("system")
            .map(|system| json!({"role": "system", "content": text_of(system)}))
            .into_iter()
            .collect(),
        tools: list(&body["tools"]).iter().filter(|tool| tool["defer_loading"] != true).map(tool).collect(),
        max_tokens: body["max_tokens"].as_u64(),
        reasoning: match body["thinking"]["type"].as_str() {
            Some("disabled") => Some("none".into()),
            Some("enabled") => Some(body["thinking"]["budget_tokens"].to_string()),
            _ => body["output_config"]["effort"].as_str().map(Into::into),
        },
        continues: body["thread"]["previous_message_id"].as_str().map(Into::into),
        is_kept: body.get("thread").is_some(),
    };
    for message in list(&body["messages"]) {
        prompt.reasoning = message["output_config"]["effort"].as_str().map(Into::into).or(prompt.reasoning);
        let mut content: Vec<_> = message["content"].as_str().map(|text| json!({"text": text})).into_iter().collect();
        let mut calls = Vec::new();
        for block in list(&message["content"]) {
            match string(&block["type"]).as_str() {
                "text" => content.push(json!({"type": "text", "text": block["text"]})),
                "image" => content.push(image()),
                "tool_use" => calls.push(call(&block["id"], &block["name"], block["input"].to_string())),
                "tool_result" => {
                    let (id, text) = (&block["tool_use_id"], text_of(&block["content"]));
                    prompt.messages.push(json!({"role": "tool", "tool_call_id": id, "content": text}));
                }
                "tool_addition" => prompt.tools.push(tool(&block["tool"]["definition"])),
                "tool_removal" => prompt.tools.retain(|tool| tool["name"] != block["tool"]["name"]),
                _ => {}
            }
        }
        if !content.is_empty() || !calls.is_empty() {
            prompt.messages.push(json!({"role": message["role"], "content": content, "tool_calls": calls}));
        }
    }
    prompt
}

pub fn refusal(body: &Value) -> Option<&'static str> {
    if body["thinking"]["budget_tokens"].as_u64() >= body["max_tokens"].as_u64() {
        return Some("`max_tokens` must be greater than `thinking.budget_tokens`.");
    }
    let mut pairs = list(&body["messages"]).windows(2);
    if pairs.any(|pair| pair[0]["role"] == "system" && pair[1]["role"] == "user") {
        return Some("A system message must be followed by an assistant message, or be the last.");
    }
    let mut blocks = list(&body["messages"]).iter().flat_map(|message| list(&message["content"]));
    blocks.find_map(|block| match block["type"].as_str()? {
        "text" if string(&block["text"]).trim().is_empty() => Some("Text content blocks must not be empty."),
        "thinking" if !string(&block["signature"]).starts_with(&signature(&string(&block["thinking"]))) => {
            Some("Invalid `signature` in `thinking` block.")
        }
        _ => None,
    })
}

/// Refuses thinking that was written after other messages than now come before it, and binds that of the reply.
pub fn bind_thinking(request: &mut Request) {
    let drops_blocks = request.json["thinking"]["block_binding"].is_object();
    let messages = list(&request.json["messages"]).iter().filter(|message| message["role"] != "system");
    for message in messages.filter(|_| request.protocol == Protocol::Anthropic && !drops_blocks) {
        let mut blocks = list(&message["content"]).to_vec();
        if blocks.iter().any(|it| it["type"] == "thinking" && !string(&it["signature"]).ends_with(&request.binding)) {
            request.refusal =
                Some("Invalid `signature` in `thinking` block: it is bound to a different conversation.".into());
        }
        blocks.retain(|block| block["type"] != "text");
        blocks.iter_mut().filter_map(Value::as_object_mut).for_each(|block| drop(block.shift_remove("cache_control")));
        request.binding = signature(&json!([request.binding, text_of(&message["content"]), blocks]).to_string());
    }
}

pub fn write(request: &Request, turn: &Turn) -> Events {
    let usage = json!({
        "input_tokens": turn.input - turn.cache_read - turn.cache_write,
        "cache_read_input_tokens": turn.cache_read,
        "cache_creation_input_tokens": turn.cache_write,
        "output_tokens": 0,
    });
    let start =
        json!({"type": "message_start", "message": {"id": turn.id, "model": request.json["model"], "usage": usage}});
    let block = |(index, part): (usize, &Part)| {
        let (block, deltas) = match part {
            Part::Text(text) => (json!({"type": "text"}), vec![json!({"type": "text_delta", "text": text})]),
            Part::Thinking(text) => {
                let signed = json!({"type": "signature_delta", "signature": signature(text) + &request.binding});
                (json!({"type": "thinking"}), vec![json!({"type": "thinking_delta", "thinking": text}), signed])
            }
            Part::Call { id, name, arguments } => (
                json!({"type": "tool_use", "id": id, "name": name}),
                vec![json!({"type": "input_json_delta", "partial_json": arguments.to_string()})],
            ),
        };
        let mut events = vec![json!({"type": "content_block_start", "index": index, "content_block": block})];
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
        events
    };
    let reason = match turn.finish.as_str() {
        "stop" => "end_turn",
        "tool_calls" => "tool_use",
        "length" => "max_tokens",
        _ => "refusal",
    };
    let usage = json!({"output_tokens": turn.output, "output_tokens_details": {"thinking_tokens": turn.thinking}});
    Events {
        parts: [vec![start]].into_iter().chain(turn.parts.iter().enumerate().map(block)).collect(),
        last: vec![
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ],
    }
}
