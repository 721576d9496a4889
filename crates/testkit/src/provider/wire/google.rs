//! Google's Generative AI.

use serde_json::{Value, json};

use super::{Events, Prompt, call, image, signature};
use crate::json_text::{list, text_of};
use crate::provider::reply::Part;
use crate::provider::turn::Turn;

pub fn read(body: &Value) -> Prompt {
    let config = &body["generationConfig"];
    let tool = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "parameters": tool["parametersJsonSchema"]});
    let mut prompt = Prompt {
        messages: vec![json!({"role": "system", "content": text_of(&body["systemInstruction"]["parts"])})],
        tools: list(&body["tools"][0]["functionDeclarations"]).iter().map(tool).collect(),
        max_tokens: config["maxOutputTokens"].as_u64(),
        reasoning: match config["thinkingConfig"]["thinkingBudget"].as_i64() {
            Some(0) => Some("none".into()),
            Some(budget) => Some(budget.to_string()),
            None => config["thinkingConfig"]["thinkingLevel"].as_str().map(str::to_lowercase),
        },
        ..Prompt::default()
    };
    for message in list(&body["contents"]) {
        let (mut content, mut calls) = (Vec::new(), Vec::new());
        let id = |function: &Value| function.get("id").unwrap_or(&function["name"]).clone();
        for part in list(&message["parts"]).iter().filter(|part| part["thought"] != true) {
            if let Some(function) = part.get("functionCall") {
                calls.push(call(&id(function), &function["name"], function["args"].to_string()));
            } else if let Some(function) = part.get("functionResponse") {
                let text = function["response"].get("output").unwrap_or(&function["response"]["error"]);
                prompt.messages.push(json!({"role": "tool", "tool_call_id": id(function), "content": text}));
            } else {
                content.push(part.get("text").map_or_else(image, |text| json!({"type": "text", "text": text})));
            }
        }
        if !content.is_empty() || !calls.is_empty() {
            let role = if message["role"] == "model" { "assistant" } else { "user" };
            prompt.messages.push(json!({"role": role, "content": content, "tool_calls": calls}));
        }
    }
    prompt
}

pub fn refusal(body: &Value) -> Option<&'static str> {
    let contents = list(&body["contents"]);
    let mut signatures = contents.iter().flat_map(|it| list(&it["parts"])).filter_map(|it| it.get("thoughtSignature"));
    if signatures.any(|found| *found != signature("")) {
        return Some("Corrupted thought signature.");
    }
    // Only the turn that is going on is checked, and of each step only the first call.
    let turn = contents.iter().rev().take_while(|it| it["role"] == "model" || it["parts"][0].get("text").is_none());
    let mut calls = turn.filter_map(|step| list(&step["parts"]).iter().find(|part| part.get("functionCall").is_some()));
    calls.any(|call| call.get("thoughtSignature").is_none()).then_some("Function call is missing a thought_signature.")
}

pub fn write(turn: &Turn) -> Events {
    let chunk = |part: &Part| {
        let part = match part {
            Part::Text(text) => json!({"text": text, "thoughtSignature": signature("")}),
            Part::Thinking(text) => json!({"text": text, "thought": true}),
            Part::Call { id, name, arguments } => {
                json!({"functionCall": {"id": id, "name": name, "args": arguments}, "thoughtSignature": signature("")})
            }
        };
        vec![json!({"responseId": turn.id, "candidates": [{"content": {"role": "model", "parts": [part]}}]})]
    };
    let reason = match turn.finish.as_str() {
        "stop" | "tool_calls" => "STOP",
        "length" => "MAX_TOKENS",
        _ => "SAFETY",
    };
    let usage = json!({
        "promptTokenCount": turn.input,
        "cachedContentTokenCount": turn.cache_read,
        "candidatesTokenCount": turn.output - turn.thinking,
        "thoughtsTokenCount": turn.thinking,
        "totalTokenCount": turn.input + turn.output,
    });
    let last = json!({"candidates": [{"finishReason": reason}], "usageMetadata": usage});
    Events { parts: turn.parts.iter().map(chunk).collect(), last: vec![last] }
}
