//! Assertions that the extensions' tests share.

use serde_json::{Value, json};

use crate::Pi;

/// Fails unless the text holds every part.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text:.1500}");
    }
}

/// Fails if the text holds any part.
#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} in:\n{text:.1500}");
    }
}

impl Pi {
    /// Has the agent call a tool, and gives the result object, which must match the tool's schema.
    /// The agent must answer with [`Reply::as_prompted`](crate::Reply::as_prompted).
    pub fn call_tool(&self, tool: &str, arguments: Value) -> Value {
        let end =
            self.prompt(&json!([tool, arguments]).to_string()).of("tool_execution_end").pop().expect("a tool result");
        let result = &end["result"];
        assert_eq!(
            result["content"][0]["text"].as_str().unwrap().parse::<Value>().unwrap()["ok"],
            result["details"]["ok"]
        );
        assert_eq!(end["isError"], result["details"]["ok"] == false);
        self.check_output(tool, &result["details"]);
        result["details"].clone()
    }

    /// Fails unless a result object matches its tool's output schema, by Pi's own validator.
    #[track_caller]
    pub fn check_output(&self, tool: &str, object: &Value) {
        let (tool, object) = (json!(tool), json!(object));
        self.eval(&format!(
            "const parameters = {{ type: 'object', properties: {{ object: runner.getToolDefinition({tool}).outputSchema }} }};
             ai.validateToolArguments({{ name: {tool}, parameters }}, {{ name: {tool}, arguments: {{ object: {object} }} }})"
        ));
    }
}
