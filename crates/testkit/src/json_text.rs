//! JSON as JavaScript writes it.

use serde_json::Value;

/// `JSON.stringify` escapes a surrogate only if it stands alone, and serde_json refuses those: they become U+FFFD.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|_| {
        let mut bytes = bytes.to_vec();
        let mut at = 0;
        while at < bytes.len() {
            if let [b'\\', b'u', b'd', b'8'..=b'9' | b'a'..=b'f', _, _, ..] = bytes[at..] {
                bytes[at + 2..at + 6].copy_from_slice(b"fffd");
            }
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        serde_json::from_slice(&bytes)
    })
}

/// The text of a message's `content`, which is a string or a list of blocks.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        blocks => list(blocks).iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}

/// The items of an array, and none of anything else.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Objects are merged key by key; anything else is replaced.
pub fn merge(base: &mut Value, extra: Value) {
    match extra {
        Value::Object(fields) if base.is_object() => {
            fields.into_iter().for_each(|(key, value)| merge(&mut base[key], value));
        }
        other => *base = other,
    }
}
