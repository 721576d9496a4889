//! Shrinks one oversized message.

use std::cell::Cell;

use pi_session::tokens::{self, estimate};
use pi_session::{Block, Message};
use serde_json::{Value, json};

use crate::facts::tools::strings;
use crate::shrink;
use crate::text::{RECALL, counted, fair_cap, head_within, reference};

/// For the line that says what is missing.
const NOTICE_TOKENS: usize = 40;
/// A shorter argument, such as a path, is never clipped.
const SHORT_TOKENS: usize = 64;

/// What stands in for an oversized message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// Pi's list of content blocks. An image that stays is `{"type": "image", "index": n}`, where `n` counts the
    /// message's images from 0: the caller puts the original block in its place.
    pub content: Value,
    /// About how many lines of text are missing.
    pub lines_left_out: usize,
    /// The number of images that stay.
    pub images_kept: usize,
    /// The number of images that do not.
    pub images_left_out: usize,
}

/// The message within about `budget` tokens; `None` if it fits as it is.
///
/// Each clipped text keeps its head, tail and error lines, and says that `id` opens the rest. Tool calls keep their
/// ids, names and keys. Thinking is left out, and the first images stay while they fit. The same input gives the
/// same bytes, so the provider's cache holds.
pub fn excerpt(message: &Message, id: &str, budget: usize) -> Option<Excerpt> {
    if message.tokens() <= budget {
        return None;
    }
    let (mut sizes, mut fixed, mut image_tokens) = (Vec::new(), message.frame_tokens(), None);
    for block in &message.content {
        match block {
            Block::Text(text) => sizes.push(estimate(text)),
            Block::ToolCall(call) => {
                sizes.extend(strings(&call.arguments).map(|(_, text)| estimate(text)));
                fixed += NOTICE_TOKENS;
            }
            Block::Image { .. } => image_tokens = Some(block.tokens()),
            Block::Thinking { .. } => {}
        }
    }
    let room = budget.saturating_sub(fixed + image_tokens.map_or(0, |_| NOTICE_TOKENS));
    let for_images = room - sizes.iter().sum::<usize>().min(room / 2);
    let images_kept = image_tokens.map_or(0, |each| (for_images / each).min(message.images()));
    let room = room - images_kept * image_tokens.unwrap_or(0);
    let cap = fair_cap(sizes, room).max(SHORT_TOKENS);
    let shrink = Shrink { reference: reference(id), cap, lines_left_out: Cell::new(0) };
    let text = |text: String| json!({"type": "text", "text": text});
    let (mut blocks, mut images) = (Vec::new(), 0..images_kept);
    for block in &message.content {
        match block {
            Block::Text(whole) => blocks.push(text(shrink.text(whole))),
            Block::Image { .. } => blocks.extend(images.next().map(|index| json!({"type": "image", "index": index}))),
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
    let images_left_out = message.images() - images_kept;
    if images_left_out > 0 {
        blocks.push(text(format!("({} left out {})", counted(images_left_out, "image"), shrink.reference)));
    } else if blocks.is_empty() {
        blocks.push(text("(reasoning left out)".to_owned()));
    }
    Some(Excerpt { content: blocks.into(), lines_left_out: shrink.lines_left_out.get(), images_kept, images_left_out })
}

struct Shrink {
    reference: String,
    /// The most that one text may take.
    cap: usize,
    lines_left_out: Cell<usize>,
}

impl Shrink {
    fn text(&self, whole: &str) -> String {
        if head_within(whole, self.cap).len() == whole.len() {
            return whole.to_owned();
        }
        let (kept, _) = shrink::with_errors(whole, self.cap - NOTICE_TOKENS);
        let missing = whole.lines().count().saturating_sub(kept.lines().count()).max(1);
        self.lines_left_out.set(self.lines_left_out.get() + missing);
        format!("{kept}\n(Excerpt of {} bytes; `{RECALL}` opens all of it: {})", whole.len(), self.reference)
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
