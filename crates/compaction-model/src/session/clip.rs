//! A message as an excerpt and a reference.

use checkpoint::Excerpt;
use checkpoint::stored::Record;
use pi_session::{Message, Role};
use schedule::{Clip, Estimated, Scale};
use serde::Deserialize;
use serde_json::{Value, json};

use super::branch::Branch;
use super::draft::{Draft, Replacement};
use super::label::{Label, Origin};

pub struct Clipped {
    pub clip: Clip,
    id: String,
    content: Value,
    /// The lines and the images that are left out.
    left_out: [usize; 2],
    pub before: Estimated,
    pub after: Estimated,
}

impl Clipped {
    /// `None` if the message cannot be made smaller.
    pub fn new(branch: &Branch, clip: Clip) -> Option<Self> {
        let Clip { position, cap, .. } = clip;
        let outline = &branch.history.outlines()[position];
        let (shown, blocks) = branch.shown(position)?;
        let Excerpt { mut content, lines_left_out, images_left_out, .. } =
            checkpoint::excerpt(&shown, &outline.id, cap.into())?;
        let images: Vec<_> = blocks.items().into_iter().filter(|block| block.has("type", "image")).collect();
        for block in content.as_array_mut().into_iter().flatten().filter(|block| block["type"] == "image") {
            *block = images.get(block["index"].as_u64()? as usize)?.json();
        }
        if shown.role == Role::Assistant {
            content = with_signatures(blocks.json(), content);
        }
        let after = Message::deserialize(json!({"role": "user", "content": content})).ok()?.tokens();
        let (id, before) = (outline.id.clone(), outline.tokens.into());
        (after < outline.tokens).then(|| Self {
            clip,
            id,
            content,
            left_out: [lines_left_out, images_left_out],
            before,
            after: after.into(),
        })
    }

    /// Tells the user of what the model never saw whole.
    pub fn label(all: &[Self], scale: Scale) -> Option<Label> {
        let unseen: Vec<_> = all.iter().filter(|clipped| clipped.clip.is_unseen).collect();
        let sum = |of: fn(&Self) -> Estimated| scale.reported(unseen.iter().copied().map(of).sum()).0;
        let missing = ["lines", "images"].into_iter().enumerate().filter_map(|(kind, name)| {
            let count: usize = unseen.iter().map(|clipped| clipped.left_out[kind]).sum();
            (count > 0).then(|| format!("{count} {name}"))
        });
        let missing = Some(missing.collect::<Vec<_>>().join(" and ")).filter(|it| !it.is_empty());
        let missing = missing.unwrap_or_else(|| "some text".into());
        let warnings = vec![format!("Not sent: {missing}. The model can open the rest with session_recall.")];
        let (tokens_before, tokens_after) = (sum(|clipped| clipped.before), Some(sum(|clipped| clipped.after)));
        (!unseen.is_empty()).then(|| Label { tokens_before, tokens_after, warnings, ..Label::new(Origin::Clip) })
    }

    /// The entries that persist it. The marker lets recall open the original.
    pub fn drafts(self) -> [Draft; 2] {
        let replacement = Some(Replacement { content: self.content });
        [Record::OwnEdit { target: self.id.clone() }.into(), Draft::ContextEdit { target_id: self.id, replacement }]
    }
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
