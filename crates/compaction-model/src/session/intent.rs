//! An undo or an edit that waits for a turn boundary, since a command cannot append a compaction entry.

use serde::{Deserialize, Serialize};

use super::branch::Branch;
use super::draft::{CompactionEntry, Draft, OwnEntry};
use super::label::{Label, Origin};

#[derive(Serialize, Deserialize)]
pub struct Intent {
    /// The id of the compaction entry that it changes. Any later compaction, its own included, ends the intent.
    replaces: String,
    pub compaction: CompactionEntry,
}

impl OwnEntry for Intent {
    const CUSTOM_TYPE: &str = "ferropi.intent";
}

impl Intent {
    pub fn new(branch: &Branch, compaction: CompactionEntry) -> Self {
        Self { replaces: branch.compaction_id().unwrap_or_default().into(), compaction }
    }

    /// The one that waits on this branch.
    pub fn waiting(branch: &Branch) -> Option<Self> {
        branch.since_compaction::<Self>().next().filter(|intent| Some(&*intent.replaces) == branch.compaction_id())
    }

    pub fn is_undo(&self) -> bool {
        self.compaction.details.is_undo()
    }

    /// The entries that carry it out.
    pub fn drafts(self) -> [Draft; 2] {
        let label = Label::new(if self.is_undo() { Origin::Undo } else { Origin::Edit });
        [self.compaction.into(), label.draft()]
    }
}
