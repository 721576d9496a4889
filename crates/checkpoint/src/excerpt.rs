//! Shrinks one oversized message.

use pi_session::tokens::{self, estimate};
use pi_session::{Block, Message, Role};
use serde_json::{Value, json};

use crate::notes::speech::gist;
use crate::notes::tools::strings;
use crate::notes::{output, verdict};
use crate::recall;
use crate::text::{clean, clip, fair_cap, head_within, reference};

/// For the line that says what is missing.
const NOTICE_TOKENS: usize = 40;
/// A shorter argument, such as a path, is never clipped.
const SHORT_TOKENS: usize = 64;

/// The message's content within about `budget` tokens, as Pi's list of content blocks; `None` if it fits as it is.
///
/// Each clipped text keeps its head, tail and error lines, and says that `id` opens the rest. Tool calls keep their
/// ids, names and keys. Thinking is left out, and an image becomes a placeholder. The same input gives the same
/// bytes, so the provider's cache holds.
pub fn excerpt(message: &Message, id: &str, budget: usize) -> Option<Value> {
    if message.tokens() <= budget {
        return None;
    }
    let mut sizes = Vec::new();
    let mut fixed = message.frame_tokens();
    for block in &message.content {
        match block {
            Block::Text(text) => sizes.push(estimate(text)),
            Block::ToolCall(call) => {
                sizes.extend(strings(&call.arguments).map(|(_, text)| estimate(text)));
                fixed += NOTICE_TOKENS;
            }
            Block::Image { .. } => fixed += NOTICE_TOKENS,
            Block::Thinking { .. } => {}
        }
    }
    let room = budget.saturating_sub(fixed);
    let shrink = Shrink { role: message.role, reference: reference(id), cap: fair_cap(sizes, room).max(SHORT_TOKENS) };
    let text = |text: String| json!({"type": "text", "text": text});
    let mut blocks = Vec::new();
    for block in &message.content {
        match block {
            Block::Text(whole) => blocks.push(text(shrink.text(whole))),
            Block::Image { .. } => blocks.push(text(format!("(image left out {})", shrink.reference))),
            Block::ToolCall(call) => {
                let arguments = shrink.value(&call.arguments, room);
                let mut block = json!({"type": "toolCall", "id": call.id, "name": call.name, "arguments": arguments});
                if !call.namespace.is_empty() {
                    block["namespace"] = call.namespace.as_str().into();
                }
                blocks.push(block);
            }
            Block::Thinking { .. } => {}
        }
    }
    if blocks.is_empty() {
        blocks.push(text("(reasoning left out)".to_owned()));
    }
    Some(blocks.into())
}

struct Shrink {
    role: Role,
    reference: String,
    /// The most that one text may take.
    cap: usize,
}

impl Shrink {
    fn text(&self, whole: &str) -> String {
        if head_within(whole, self.cap).len() == whole.len() {
            return whole.to_owned();
        }
        let (text, room) = (clean(whole), self.cap - NOTICE_TOKENS);
        let mut kept = match self.role {
            Role::User => clip(&gist(&text, head_within(&text, room / 2).chars().count(), 8), room).into_owned(),
            _ => clip(&text, room * 4 / 5).into_owned(),
        };
        if matches!(self.role, Role::ToolResult | Role::Bash) && verdict::shows_failure(&text) == Some(true) {
            let missing: Vec<_> = output::reasons(&text, 6).into_iter().filter(|line| !kept.contains(line)).collect();
            if !missing.is_empty() {
                kept += &format!("\n(From the middle:)\n{}", head_within(&missing.join("\n"), room / 5));
            }
        }
        format!("{kept}\n(Excerpt of {} bytes; `{}` opens all of it: {})", whole.len(), recall::NAME, self.reference)
    }

    /// Clips each string, and ends a list or object that is too large even so.
    fn value(&self, value: &Value, budget: usize) -> Value {
        let mut left = budget;
        let mut take = |item: &Value, is_list: bool| {
            let item = self.value(item, left);
            let size = tokens::of_json(&item) + 2;
            let fits = size <= left || left == budget || !is_list;
            left = left.saturating_sub(size);
            fits.then_some(item)
        };
        let omitted = || Value::from(format!("(more left out {})", self.reference));
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => {
                let mut kept: Vec<_> = items.iter().map_while(|item| take(item, true)).collect();
                kept.extend((kept.len() < items.len()).then(omitted));
                kept.into()
            }
            Value::Object(map) => {
                // An object with this many keys is data, not a tool's parameters.
                let is_list = map.len() > 32;
                let mut kept: serde_json::Map<_, _> =
                    map.iter().map_while(|(key, item)| Some((key.clone(), take(item, is_list)?))).collect();
                kept.extend((kept.len() < map.len()).then(|| ("…".to_owned(), omitted())));
                kept.into()
            }
            scalar => scalar.clone(),
        }
    }
}
