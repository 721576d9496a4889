//! What the tools that ask another model have in common: deadlines, schemas, results and usage lines.

mod deadline;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Value, json};

pub use self::deadline::{Deadline, Interrupt};
use crate::host::Pi;
use crate::models::Selection;
pub use crate::reply::Spent;
use crate::reply::Usage;
use crate::text::count;

/// For a model whose arguments do not parse.
pub const BAD_ARGUMENTS: &str = "An argument is missing, unknown or of the wrong kind. Follow the tool's schema.";

/// Pi's definition of a tool that only the model calls. The hints say: read-only, idempotent, open-world.
pub fn definition<Input: JsonSchema, Output: JsonSchema>(
    name: &str,
    label: &str,
    description: &str,
    hints: [bool; 3],
) -> Value {
    let [read_only, idempotent, open_world] = hints;
    json!({
        "name": name,
        "label": label,
        "description": description,
        "exposure": "model-only",
        "parameters": input_schema::<Input>(),
        "constrainedSampling": strict_sampling(),
        "outputSchema": output_schema::<Output>(),
        "annotations": {"readOnlyHint": read_only, "destructiveHint": false, "idempotentHint": idempotent, "openWorldHint": open_world},
    })
}

/// A tool for a model of our own to call.
pub fn declaration<Input: JsonSchema>(name: &str, description: &str) -> Value {
    let parameters = input_schema::<Input>();
    json!({"name": name, "description": description, "parameters": parameters, "constrainedSampling": strict_sampling()})
}

/// Without it, Codex's models fill in every optional argument.
fn strict_sampling() -> Value {
    json!({"type": "json_schema", "strict": "prefer"})
}

/// Adds a tool's line and its guidelines to the system prompt, for as long as the tool is offered.
pub fn with_guidelines(mut definition: Value, snippet: &str, guidelines: &[&str]) -> Value {
    definition["promptSnippet"] = snippet.into();
    definition["promptGuidelines"] = json!(guidelines);
    definition
}

/// The word that stands for a variant in JSON.
pub fn word(variant: &impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().into()
}

/// Pi's tool result for one object, which has an `ok` and may have a `usage`.
pub fn result(object: &impl Serialize) -> Value {
    let object = json!(object);
    let mut result = envelope(&object, object["ok"] != true);
    if let Some(usage) = object.get("usage") {
        result["usage"] = usage.clone();
    }
    result
}

/// Pi's tool result, with the object as text for the model, for the view and for scripts.
pub fn envelope(object: &Value, is_error: bool) -> Value {
    let content = json!([{"type": "text", "text": object.to_string()}]);
    json!({"content": content, "isError": is_error, "details": object, "structuredContent": object})
}

/// Adds what a command spent to the session's totals, which no tool result does for it. A Pi before 1.8 cannot.
pub fn record_usage(pi: &dyn Pi, kind: &str, model: &Selection, usage: Usage) {
    if usage.context_tokens() > 0 {
        let _ =
            pi.append_usage(json!({"kind": kind, "provider": model.provider, "model": model.model, "usage": usage}));
    }
}

/// A partial result that only the tool's view reads.
pub fn progress(details: Value) -> Value {
    json!({"content": [], "details": details})
}

/// The closed JSON schema of a tool's arguments, in the plain form that every provider takes.
pub fn input_schema<T: JsonSchema>() -> Value {
    schema::<T>(SchemaSettings::draft07().for_deserialize(), |schema| {
        // An optional argument is left out, not null.
        for key in ["type", "enum"] {
            let Some(Value::Array(choices)) = schema.get_mut(key) else { continue };
            choices.retain(|choice| !choice.is_null() && (key, choice.as_str()) != ("type", Some("null")));
            if let ("type", [only]) = (key, &choices[..]) {
                let only = only.clone();
                schema.insert(key.into(), only);
            }
        }
        schema.remove("default");
        // OpenAI refuses an object without `properties`, and with it the whole request.
        if schema.get("type").is_some_and(|kind| kind == "object") && schema.get("properties").is_none() {
            schema.insert("properties".into(), json!({}));
        }
    })
}

/// The closed JSON schema of a tool's result object.
pub fn output_schema<T: JsonSchema>() -> Value {
    schema::<T>(SchemaSettings::draft07().for_serialize(), |schema| _ = schema.remove("description"))
}

fn schema<T: JsonSchema>(mut settings: SchemaSettings, simplify: fn(&mut Schema)) -> Value {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let close = RecursiveTransform(move |schema: &mut Schema| {
        schema.remove("title");
        schema.remove("format");
        if schema.get("properties").is_some() {
            schema.insert("additionalProperties".into(), false.into());
        }
        simplify(schema);
    });
    settings.with_transform(close).into_generator().into_root_schema_for::<T>().to_value()
}

/// Token counts as Pi's footer writes them: `↑1.2k ↓340 R8.0k W900`.
pub fn token_counts(usage: &Usage) -> String {
    let written = if usage.cache_write > 0 { format!(" W{}", count(usage.cache_write)) } else { String::new() };
    format!("↑{} ↓{} R{}{written}", count(usage.input), count(usage.output), count(usage.cache_read))
}

/// The token counts, and the cost to six decimals.
pub fn exact_usage(usage: &Usage) -> String {
    format!("{} ${:.6}", token_counts(usage), usage.cost.total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_schema_is_closed_and_has_no_nulls() {
        #[derive(JsonSchema)]
        #[expect(dead_code)]
        struct Input {
            /// Some words.
            text: String,
            count: Option<bool>,
        }
        let properties =
            json!({"text": {"description": "Some words.", "type": "string"}, "count": {"type": "boolean"}});
        let expected =
            json!({"type": "object", "properties": properties, "required": ["text"], "additionalProperties": false});
        assert_eq!(input_schema::<Input>(), expected);
    }
}
