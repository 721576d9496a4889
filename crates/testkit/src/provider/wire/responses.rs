//! OpenAI's Responses, which Codex speaks too.

use serde_json::{Value, json};

use super::{Events, Prompt, call, image, signature};
use crate::Protocol;
use crate::json_text::{list, string, text_of};
use crate::provider::reply::Part;
use crate::provider::request::Request;
use crate::provider::turn::Turn;

pub fn read(body: &Value, protocol: Protocol) -> Prompt {
    let instructions = body.get("instructions").map(|text| json!({"role": "system", "content": text}));
    let mut prompt = Prompt {
        messages: instructions.into_iter().collect(),
        tools: list(&body["tools"]).to_vec(),
        max_tokens: body["max_output_tokens"].as_u64(),
        reasoning: body["reasoning"]["effort"].as_str().map(Into::into),
        continues: body["previous_response_id"].as_str().map(Into::into),
        is_kept: protocol == Protocol::CodexSocket,
    };
    for item in list(&body["input"]) {
        match item["type"].as_str().unwrap_or("message") {
            "message" if item["role"] == "assistant" => {
                let reply = open_reply(&mut prompt.messages);
                reply["content"] = (string(&reply["content"]) + &text_of(&item["content"])).into();
            }
            "message" => {
                let images = list(&item["content"]).iter().filter(|block| block["type"] == "input_image");
                let text = json!({"type": "text", "text": text_of(&item["content"])});
                let content: Vec<_> = [text].into_iter().chain(images.map(|_| image())).collect();
                prompt.messages.push(json!({"role": item["role"], "content": content}));
            }
            "function_call" | "custom_tool_call" => {
                let arguments = string(item.get("arguments").unwrap_or(&item["input"]));
                let calls = open_reply(&mut prompt.messages)["tool_calls"].as_array_mut().expect("a list");
                calls.push(call(&item["call_id"], &item["name"], arguments));
            }
            "function_call_output" | "custom_tool_call_output" => {
                let (id, text) = (&item["call_id"], text_of(&item["output"]));
                prompt.messages.push(json!({"role": "tool", "tool_call_id": id, "content": text}));
            }
            "additional_tools" => prompt.tools.extend_from_slice(list(&item["tools"])),
            "configuration_update" => prompt.reasoning = Some(string(&item["reasoning"]["effort"])),
            _ => {}
        }
    }
    prompt
}

/// The items of one reply make one message.
fn open_reply(messages: &mut Vec<Value>) -> &mut Value {
    if messages.last().is_none_or(|last| last["role"] != "assistant") {
        messages.push(json!({"role": "assistant", "content": "", "tool_calls": []}));
    }
    messages.last_mut().expect("just added")
}

pub fn refusal(body: &Value) -> Option<&'static str> {
    let mut reasoning = list(&body["input"]).iter().filter(|item| item["type"] == "reasoning");
    reasoning.find_map(|item| match item["encrypted_content"].as_str() {
        None => Some("Item not found. Items are not persisted when `store` is set to false."),
        Some(content) => {
            (content != signature(&string(&item["id"]))).then_some("The encrypted content could not be verified.")
        }
    })
}

pub fn write(request: &Request, turn: &Turn) -> Events {
    let encrypts = list(&request.json["include"]).contains(&json!("reasoning.encrypted_content"));
    let item = |(index, part): (usize, &Part)| {
        let id = |kind: &str| format!("{kind}_{}_{index}", turn.id);
        let (item, kind, delta) = match part {
            Part::Text(text) => {
                let content = json!([{"type": "output_text", "text": text}]);
                (json!({"type": "message", "id": id("msg"), "content": content}), "output_text", text.clone())
            }
            Part::Thinking(text) => {
                let mut item =
                    json!({"type": "reasoning", "id": id("rs"), "summary": [{"type": "summary_text", "text": text}]});
                if encrypts {
                    item["encrypted_content"] = signature(&id("rs")).into();
                }
                (item, "reasoning_summary_text", text.clone())
            }
            Part::Call { id: call_id, name, arguments } => {
                let item = json!({"type": "function_call", "id": id("fc"), "call_id": call_id, "name": name});
                (item, "function_call_arguments", arguments.to_string())
            }
        };
        vec![
            json!({"type": "response.output_item.added", "output_index": index, "item": item}),
            json!({"type": format!("response.{kind}.delta"), "output_index": index, "delta": delta}),
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        ]
    };
    let (status, reason) = match turn.finish.as_str() {
        "stop" | "tool_calls" => ("completed", None),
        "length" => ("incomplete", Some("max_output_tokens")),
        other => ("incomplete", Some(other)),
    };
    let usage = json!({
        "input_tokens": turn.input,
        "output_tokens": turn.output,
        "total_tokens": turn.input + turn.output,
        "input_tokens_details": {"cached_tokens": turn.cache_read, "cache_write_tokens": turn.cache_write},
        "output_tokens_details": {"reasoning_tokens": turn.thinking},
    });
    let response = json!({"id": turn.id, "status": status, "incomplete_details": {"reason": reason}, "usage": usage});
    let start = json!({"type": "response.created", "response": {"id": turn.id}});
    Events {
        parts: [vec![start]].into_iter().chain(turn.parts.iter().enumerate().map(item)).collect(),
        last: vec![json!({"type": format!("response.{status}"), "response": response})],
    }
}
