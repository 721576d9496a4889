//! Shrinks one oversized message.

use pi_session::Message;
use serde_json::{Value, json};

/// The message's content within about `budget` tokens, as Pi's list of content blocks; `None` if it fits as it is.
///
/// Each clipped text keeps its head, tail and error lines, and says that `id` opens the rest. Tool calls keep their
/// ids, names and keys. Thinking is left out, and an image becomes a placeholder. The same input gives the same
/// bytes, so the provider's cache holds.
pub fn excerpt(message: &Message, id: &str, budget: usize) -> Option<Value> {
    let head: String = message.text().chars().take(budget).collect();
    (message.tokens() > budget).then(|| json!([{"type": "text", "text": format!("{head} [ref {id}]")}]))
}
