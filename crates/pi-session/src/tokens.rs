//! Token estimates without a vocabulary.

use serde_json::Value;

/// About how many o200k tokens `text` is.
pub fn estimate(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// About how many tokens `value` is when written as JSON. Null is none.
pub fn of_json(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Bool(_) | Value::Number(_) => 2,
        Value::String(text) => estimate(text) + 1,
        Value::Array(items) => items.iter().map(of_json).sum::<usize>() + 1,
        Value::Object(map) => map.iter().map(|(key, value)| estimate(key) + 1 + of_json(value)).sum::<usize>() + 1,
    }
}
