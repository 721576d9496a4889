//! The opaque state that some providers want back with an earlier reply. It stays in memory, and holds no thinking.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pi_common::models::Selection;
use serde_json::{Value, json};

/// `{api, content}` for a reply that carries such state, and that came from the pinned model.
pub fn of(reply: &Value, model: &Selection) -> Option<Value> {
    let api =
        reply["api"].as_str().filter(|_| reply["provider"] == *model.provider && reply["model"] == *model.model)?;
    let content: Vec<_> = reply["content"].as_array()?.iter().filter_map(|block| keep(api, block)).collect();
    let has_state = content.iter().any(|block| block["type"] == "thinking" || block.get("textSignature").is_some());
    has_state.then(|| json!({"api": api, "content": content}))
}

fn keep(api: &str, block: &Value) -> Option<Value> {
    let is_text = block["type"] == "text";
    let signature =
        block[if is_text { "textSignature" } else { "thinkingSignature" }].as_str().filter(|it| !it.is_empty());
    let is_redacted = block["redacted"] == true;
    let signature = signature.and_then(|signature| match api {
        "openai-responses" | "openai-codex-responses" | "azure-openai-responses" => {
            let item = serde_json::from_str(signature).ok()?;
            Some(if is_text { message_item(&item) } else { reasoning_item(&item) }?.to_string())
        }
        "google-generative-ai" | "google-vertex" | "google-interactions" => {
            STANDARD.decode(signature).ok().map(|_| signature.into())
        }
        "anthropic-messages" | "bedrock-converse-stream" if !is_text && is_redacted => Some(signature.into()),
        _ => None,
    });
    Some(match (is_text, signature) {
        (true, None) => json!({"type": "text", "text": block["text"]}),
        (true, Some(signature)) => json!({"type": "text", "text": block["text"], "textSignature": signature}),
        (false, signature) if is_redacted => {
            json!({"type": "thinking", "thinking": "", "thinkingSignature": signature?, "redacted": true})
        }
        (false, signature) => json!({"type": "thinking", "thinking": "", "thinkingSignature": signature?}),
    })
}

fn reasoning_item(item: &Value) -> Option<Value> {
    let (id, encrypted) = (filled(&item["id"])?, filled(&item["encrypted_content"])?);
    let kept = json!({"type": "reasoning", "id": id, "encrypted_content": encrypted, "summary": []});
    (item["type"] == "reasoning").then(|| with_known(kept, item, "status", &["completed", "incomplete", "in_progress"]))
}

fn message_item(item: &Value) -> Option<Value> {
    let kept = json!({"v": 1, "id": filled(&item["id"])?});
    (item["v"] == 1).then(|| with_known(kept, item, "phase", &["commentary", "final_answer"]))
}

fn with_known(mut kept: Value, item: &Value, key: &str, known: &[&str]) -> Value {
    if known.iter().any(|word| item[key] == *word) {
        kept[key] = item[key].clone();
    }
    kept
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(api: &str, content: Value) -> Option<Value> {
        let reply = json!({"api": api, "provider": "p", "model": "m", "content": content});
        assert_eq!(of(&reply, &Selection::new("p", "other")), None);
        of(&reply, &Selection::new("p", "m")).map(|replay| replay["content"].clone())
    }

    fn thinking(text: &str, signature: impl ToString) -> Value {
        json!({"type": "thinking", "thinking": text, "thinkingSignature": signature.to_string()})
    }

    #[test]
    fn openai_items_are_cut_to_their_opaque_fields() {
        let text = |signature: Value| json!({"type": "text", "text": "Hi", "textSignature": signature.to_string()});
        let item = json!({"type": "reasoning", "id": "r", "encrypted_content": "e", "summary": ["PLAIN"], "content": "PLAIN", "status": "completed"});
        let content = json!([
            thinking("PLAIN", item),
            thinking("PLAIN", "{"),
            text(json!({"v": 1, "id": "t", "phase": "PLAIN"}))
        ]);
        let item =
            json!({"type": "reasoning", "id": "r", "encrypted_content": "e", "summary": [], "status": "completed"});
        assert_eq!(
            kept("openai-responses", content),
            Some(json!([thinking("", item), text(json!({"v": 1, "id": "t"}))]))
        );
    }

    #[test]
    fn google_signatures_must_be_base64() {
        let content = json!([thinking("PLAIN", "not base64!"), thinking("PLAIN", "QUJD")]);
        assert_eq!(kept("google-vertex", content), Some(json!([thinking("", "QUJD")])));
    }

    #[test]
    fn only_redacted_anthropic_thinking_is_kept_and_nothing_of_other_apis() {
        let mut block = thinking("", "QUJD");
        assert_eq!(kept("anthropic-messages", json!([block])), None);
        block["redacted"] = true.into();
        assert_eq!(kept("anthropic-messages", json!([block])), Some(json!([block])));
        assert_eq!(kept("openai-completions", json!([block])), None);
    }
}
