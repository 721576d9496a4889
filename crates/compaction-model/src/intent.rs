//! An undo or an edit that waits for a turn boundary, since a command cannot append a compaction entry.

use pi_common::host::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::CompactionModel;
use crate::branch::Branch;
use crate::label::{Label, Maker};

pub const CUSTOM_TYPE: &str = "ferropi.intent";
const VERSION: u64 = 1;
/// An intent is committed in the next step, so only settings changes and notices can follow one that waits.
const MOST_ENTRIES_AFTER: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct Intent {
    version: u64,
    /// The id of the compaction entry that it changes. Any later compaction, its own included, ends the intent.
    replaces: String,
    /// The draft of a compaction entry.
    pub compaction: Value,
}

impl Intent {
    /// The entries that carry it out.
    pub fn drafts(self) -> Vec<Value> {
        let label = Label { method: if self.is_undo() { Maker::Undo } else { Maker::Edit }, ..Label::default() };
        vec![self.compaction, label.draft()]
    }

    pub fn is_undo(&self) -> bool {
        self.compaction["details"]["undo"] == true
    }
}

impl Branch {
    pub fn intent(&self) -> Option<Intent> {
        let position = *self.intents.last().filter(|&&position| Some(position) > self.history.context().compaction)?;
        let intent: Intent = self.raw(position).get("data").parse()?;
        (intent.version == VERSION && Some(&*intent.replaces) == self.compaction_id()).then_some(intent)
    }
}

impl CompactionModel {
    pub(crate) fn intend(
        &self,
        summary: &str,
        first_kept: &str,
        details: Value,
        ctx: &dyn Context,
    ) -> Result<(), String> {
        let replaces = self.synced(ctx).compaction_id().unwrap_or_default().into();
        let compaction =
            json!({"type": "compaction", "summary": summary, "firstKeptEntryId": first_kept, "details": details});
        self.drop_job();
        self.append(CUSTOM_TYPE, json!(Intent { version: VERSION, replaces, compaction }))
    }

    /// Whether an intent waits. It indexes nothing unless one is near the leaf.
    pub(crate) fn has_intent(&self, ctx: &dyn Context) -> bool {
        let entries = std::iter::successors(ctx.leaf(), |entry| ctx.entry(&entry.get("parentId").text()?));
        let mut recent = entries.take(MOST_ENTRIES_AFTER).take_while(|entry| !entry.has("type", "compaction"));
        recent.any(|entry| entry.has("customType", CUSTOM_TYPE)) && self.synced(ctx).intent().is_some()
    }
}
