//! The sessions that this one was handed off from. Their entries stand before its own in our index, so that recall
//! and the ledger reach back into them.

use std::collections::HashMap;

use pi_common::host::{Data, Pi};
use serde::{Deserialize, Serialize};

use super::draft::OwnEntry;

/// The most hand-offs that are followed back.
const MOST_PARENTS: usize = 64;

/// The entry that links a session to its parent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Handoff {
    /// The parent's file.
    pub parent: String,
    /// Its id, so that no other file can stand in for it.
    pub session_id: String,
    /// Its last entry at the time.
    pub leaf: String,
}

impl OwnEntry for Handoff {
    const CUSTOM_TYPE: &str = "ferropi.handoff";
}

#[derive(Default)]
pub struct Lineage {
    /// The link that was followed.
    pub link: Option<Handoff>,
    /// The parents' branches, oldest first.
    pub entries: Vec<Data>,
    /// The file at which the line breaks off, if one could not be read.
    pub missing: Option<String>,
}

impl Handoff {
    /// The link of a branch that starts with a hand-off.
    pub fn of(branch: &[Data]) -> Option<Self> {
        let is_opening =
            |entry: &&Data| !entry.has("type", "compaction") && !entry.get("message").has("role", "assistant");
        let entry = branch.iter().take_while(is_opening).find(|entry| entry.has("customType", Self::CUSTOM_TYPE))?;
        Self::from_data(&entry.get("data").json())
    }

    async fn parent_branch(&self, pi: &dyn Pi) -> Option<Vec<Data>> {
        let lines = pi.read_json_lines(&self.parent).await.ok()?;
        lines.first().filter(|header| header.has("id", &self.session_id))?;
        let mut by_id: HashMap<_, _> =
            lines.into_iter().filter_map(|line| Some((line.get("id").text()?, line))).collect();
        let leaf = by_id.remove(&self.leaf)?;
        let parent = |entry: &Data| by_id.remove(&entry.get("parentId").text()?);
        let mut branch: Vec<_> = std::iter::successors(Some(leaf), parent).collect();
        branch.reverse();
        Some(branch)
    }
}

impl Lineage {
    pub async fn read(pi: &dyn Pi, link: Option<Handoff>) -> Self {
        let (mut next, mut seen) = (link.clone(), Vec::new());
        let mut lineage = Self { link, ..Self::default() };
        while let Some(handoff) = next.take().filter(|it| !seen.contains(&it.session_id) && seen.len() < MOST_PARENTS) {
            let Some(branch) = handoff.parent_branch(pi).await else {
                return Self { missing: Some(handoff.parent), ..lineage };
            };
            next = Handoff::of(&branch);
            lineage.entries.splice(..0, branch);
            seen.push(handoff.session_id);
        }
        lineage
    }
}
