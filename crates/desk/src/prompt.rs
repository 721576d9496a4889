//! A request to a provider as plain text, with nothing left out and nothing escaped.

use serde_json::Value;
use testkit::{list, text_of};

/// The tools, and then each message, of a body of OpenAI's chat completions.
pub fn parts(body: &Value) -> Vec<String> {
    let tool = |tool: &Value| {
        let [name, description] = ["name", "description"].map(|key| text_of(&tool["function"][key]));
        format!("## {name}\n{description}\nParameters: {}\n", tool["function"]["parameters"])
    };
    let tools: String = list(&body["tools"]).iter().map(tool).collect();
    let mut parts = Vec::from_iter((!tools.is_empty()).then(|| part("TOOLS", &tools)));
    let mut calls: &[Value] = &[];
    for message in list(&body["messages"]) {
        let mut text = text_of(&message["content"]);
        let heading = match calls.iter().position(|call| call["id"] == message["tool_call_id"]) {
            Some(index) => format!("RESULT OF CALL {}: {}", index + 1, text_of(&calls[index]["function"]["name"])),
            None => {
                calls = list(&message["tool_calls"]);
                text.extend(calls.iter().map(|it| call(&it["function"])));
                text_of(&message["role"]).to_uppercase()
            }
        };
        parts.push(part(&heading, &text));
    }
    parts
}

fn part(heading: &str, text: &str) -> String {
    format!("===== {heading} =====\n{text}\n")
}

/// In the form in which the trial's agent writes one.
fn call(function: &Value) -> String {
    let arguments: Value = text_of(&function["arguments"]).parse().unwrap_or_default();
    let arguments = arguments.as_object().into_iter().flatten();
    let arguments: String = arguments.map(|(name, value)| argument(name, value)).collect();
    format!("\n<call tool=\"{}\">\n{arguments}</call>", text_of(&function["name"]))
}

fn argument(name: &str, value: &Value) -> String {
    let inner = |key: &str, value| argument(&format!("{name}.{key}"), value);
    match value {
        Value::Object(fields) if !fields.is_empty() => fields.iter().map(|(key, value)| inner(key, value)).collect(),
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().map(|(index, item)| inner(&index.to_string(), item)).collect()
        }
        // A line break straight after the tag is not part of the value.
        Value::String(text) if text.contains('\n') => format!("<arg name=\"{name}\">\n{text}</arg>\n"),
        Value::String(text) => format!("<arg name=\"{name}\">{text}</arg>\n"),
        other => format!("<arg name=\"{name}\">{other}</arg>\n"),
    }
}
