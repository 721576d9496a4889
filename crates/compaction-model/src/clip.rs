//! Choosing the messages that become an excerpt and a reference.

use checkpoint::fair_cap;
use checkpoint::stored::Record;
use pi_session::{Message, Role};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::branch::Branch;
use crate::room::{Room, first_unseen};

/// Enough for a reference and a few lines.
const SMALLEST_EXCERPT: usize = 80;
/// So soon after a compaction, old bulk is clipped rather than compacted again.
const QUIET_STEPS: usize = 3;

pub struct Clip {
    pub id: String,
    pub content: Value,
    /// The estimated tokens that it saves.
    pub saved: usize,
}

impl Clip {
    /// The entries that persist it. The marker lets recall open the original.
    pub fn drafts(&self) -> [Value; 2] {
        let (custom_type, data) = Record::OwnEdit { target: self.id.clone() }.to_entry();
        [
            json!({"type": "custom", "customType": custom_type, "data": data}),
            json!({"type": "context_edit", "targetId": self.id, "replacement": {"content": self.content}}),
        ]
    }
}

/// Clips for the messages that the model has yet to see, if no compaction could make room for them whole.
pub fn oversized(branch: &Branch, room: &Room) -> Vec<Clip> {
    let (history, context) = (&branch.history, branch.history.context());
    let unseen = first_unseen(history)..history.len();
    let before = context.summary_tokens + history.tokens(context.first_kept..unseen.start);
    if room.size <= room.limit || room.fits_after_compaction(history.tokens(unseen.clone()), before) {
        return Vec::new();
    }
    let sizes = history.outlines()[unseen.clone()].iter().map(|outline| outline.tokens);
    let cap = fair_cap(sizes, room.estimated(room.limit.saturating_sub(room.overhead) / 2));
    unseen.filter_map(|position| clip(branch, position, cap.max(SMALLEST_EXCERPT))).collect()
}

/// Clips for bulky results that the model has already read, if that puts off a second compaction in a row.
///
/// On a small window two results can fill it, and each step would otherwise compact.
pub fn stale(branch: &Branch, room: &Room, size: usize) -> Vec<Clip> {
    let (outlines, context) = (branch.history.outlines(), branch.history.context());
    let replies =
        |since: usize| outlines[since..].iter().filter(|outline| outline.role == Some(Role::Assistant)).count();
    if size <= room.pressure || context.compaction.is_none_or(|position| replies(position) > QUIET_STEPS) {
        return Vec::new();
    }
    let is_bulky =
        |&at: &usize| outlines[at].role == Some(Role::ToolResult) && room.scaled(outlines[at].tokens) > room.limit / 6;
    let cap = room.estimated(room.limit / 40).max(SMALLEST_EXCERPT);
    let read = context.first_kept..first_unseen(&branch.history);
    let clips: Vec<_> = read.filter(is_bulky).filter_map(|position| clip(branch, position, cap)).collect();
    if size.saturating_sub(room.scaled(saved(&clips))) <= room.pressure { clips } else { Vec::new() }
}

pub fn saved(clips: &[Clip]) -> usize {
    clips.iter().map(|clip| clip.saved).sum()
}

fn clip(branch: &Branch, position: usize, cap: usize) -> Option<Clip> {
    let outline = &branch.history.outlines()[position];
    // Pi lets no other kind of message be edited.
    let is_editable = matches!(outline.role?, Role::User | Role::Assistant | Role::ToolResult | Role::Custom);
    if !is_editable || outline.tokens <= cap {
        return None;
    }
    let (shown, blocks) = branch.shown(position)?;
    let mut content = checkpoint::excerpt(&shown, &outline.id, cap)?;
    if shown.role == Role::Assistant {
        content = with_signatures(blocks.json(), content);
    }
    let clipped = Message::deserialize(json!({"role": "user", "content": content})).ok()?;
    let saved = outline.tokens.checked_sub(clipped.tokens()).filter(|&saved| saved > 0)?;
    Some(Clip { id: outline.id.clone(), content, saved })
}

/// A reply's own blocks with the excerpt's texts and arguments. Providers refuse a tool call that has lost its
/// signature, or the thinking that came before it.
fn with_signatures(blocks: Value, excerpt: Value) -> Value {
    let (Value::Array(mut blocks), Value::Array(shortened)) = (blocks, &excerpt) else { return excerpt };
    for (kind, key) in [("text", "text"), ("toolCall", "arguments")] {
        let pairs = blocks
            .iter_mut()
            .filter(|block| block["type"] == kind)
            .zip(shortened.iter().filter(|block| block["type"] == kind));
        pairs.for_each(|(block, short)| block[key] = short[key].clone());
    }
    blocks.into()
}
