//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::{Events, Prompt};
use crate::json_text::list;
use crate::provider::reply::Part;
use crate::provider::turn::Turn;

pub fn read(body: &Value) -> Prompt {
    let disabled = (body["thinking"]["type"] == "disabled").then_some("none");
    Prompt {
        messages: list(&body["messages"]).to_vec(),
        tools: list(&body["tools"]).iter().map(|tool| tool["function"].clone()).collect(),
        max_tokens: body["max_completion_tokens"].as_u64().or(body["max_tokens"].as_u64()),
        reasoning: disabled.or(body["reasoning_effort"].as_str()).map(Into::into),
        ..Prompt::default()
    }
}

pub fn write(turn: &Turn) -> Events {
    let chunk = |(position, part): (usize, &Part)| {
        let calls = turn.parts[..position].iter().filter(|part| matches!(part, Part::Call { .. })).count();
        vec![json!({"choices": [{"index": 0, "delta": part.delta(calls)}]})]
    };
    let usage = json!({
        "prompt_tokens": turn.input,
        "completion_tokens": turn.output,
        "total_tokens": turn.input + turn.output,
        "prompt_tokens_details": {"cached_tokens": turn.cache_read, "cache_write_tokens": turn.cache_write},
        "completion_tokens_details": {"reasoning_tokens": turn.thinking},
    });
    let last = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": turn.finish}], "usage": usage});
    Events { parts: turn.parts.iter().enumerate().map(chunk).collect(), last: vec![last, json!("[DONE]")] }
}
