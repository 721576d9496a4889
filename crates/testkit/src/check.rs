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
