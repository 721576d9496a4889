//! Showing one request what entries that are not yet in the session will do.
//!
//! The `context` hook gets messages without ids, which other extensions may have changed. Their changes are kept.

use std::collections::{HashMap, HashSet};

use pi_common::host::{Context, Data, Pi};
use serde_json::{Value, json};

use super::draft::{CompactionEntry, Draft};

/// A message's role, time and tool call, and how many such came before it.
type Mark = (String, usize);

/// `messages` as they would be if `drafts` followed the branch.
pub fn apply(pi: &dyn Pi, ctx: &dyn Context, messages: Vec<Data>, drafts: &[Draft]) -> Vec<Data> {
    let before = projected(ctx, Vec::new());
    let ids: HashMap<Mark, &str> =
        marks(before.iter().map(|(_, message)| message)).zip(before.iter().map(|(id, _)| &**id)).collect();
    let after = drafts.iter().rev().find_map(|draft| match draft {
        Draft::Compaction(compaction) => Some(projected(ctx, vec![as_entry(compaction, ctx)])),
        _ => None,
    });
    let after = after.as_ref().unwrap_or(&before);
    let [had, stays] = [&before, after].map(|list| list.iter().map(|(id, _)| &**id).collect::<HashSet<_>>());

    let restored = after.iter().filter(|(id, _)| !had.contains(&**id));
    // Those are the session's own objects, and a hook's messages may be changed in place.
    let restored = restored.map(|(_, message)| message.with("role", message.get("role")));
    let kept = marks(messages.iter()).zip(&messages).filter_map(|(mark, message)| {
        let Some(id) = ids.get(&mark) else { return Some(message.clone()) };
        let edited = drafts.iter().find_map(|draft| match draft {
            Draft::ContextEdit { target_id, replacement: Some(replacement) } if target_id == id => {
                Some(message.with("content", pi.data(replacement.content.clone())))
            }
            _ => None,
        });
        stays.contains(id).then(|| edited.unwrap_or_else(|| message.clone()))
    });
    restored.chain(kept).collect()
}

/// Each message that the hook would get, with the id of its entry.
fn projected(ctx: &dyn Context, extra: Vec<Value>) -> Vec<(String, Data)> {
    let of_entry = |entry: Data| {
        let id = entry.get("sourceEntry").get("id").text().unwrap_or_default();
        let messages = entry.get("messages").items().into_iter().filter(|message| !message.has("role", "system"));
        messages.map(move |message| (id.clone(), message))
    };
    ctx.project(extra).items().into_iter().flat_map(of_entry).collect()
}

fn marks<'a>(messages: impl Iterator<Item = &'a Data>) -> impl Iterator<Item = Mark> {
    let mut seen = HashMap::new();
    messages.map(move |message| {
        let key = json!(["role", "timestamp", "toolCallId"].map(|key| message.get(key).json())).to_string();
        let count = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
        (key, count)
    })
}

fn as_entry(compaction: &CompactionEntry, ctx: &dyn Context) -> Value {
    let of_leaf = |key| ctx.leaf().map(|leaf| leaf.get(key).json());
    json!({
        "type": "compaction",
        "id": "ferropi-draft",
        "parentId": of_leaf("id"),
        "timestamp": of_leaf("timestamp"),
        "summary": compaction.summary,
        "firstKeptEntryId": compaction.first_kept_entry_id,
        "tokensBefore": 0,
    })
}
