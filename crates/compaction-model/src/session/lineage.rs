//! The sessions that this one was handed off from. Their entries stand before its own in our index, so that recall
//! and the ledger reach back into them.

use std::collections::HashMap;

pub use checkpoint::handoff::Link as Handoff;
use checkpoint::handoff::{self, MOST_PARENTS};
use pi_common::host::{Data, Pi};

use super::draft::OwnEntry;

impl OwnEntry for Handoff {
    const CUSTOM_TYPE: &str = handoff::CUSTOM_TYPE;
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

/// The link of a branch that starts with a hand-off.
pub fn link_of(branch: &[Data]) -> Option<Handoff> {
    let is_opening = |entry: &&Data| !entry.has("type", "compaction") && !entry.get("message").has("role", "assistant");
    let entry = branch.iter().take_while(is_opening).find(|entry| entry.has("customType", Handoff::CUSTOM_TYPE))?;
    Handoff::from_data(&entry.get("data").json())
}

async fn parent_branch(link: &Handoff, pi: &dyn Pi) -> Option<Vec<Data>> {
    let lines = pi.read_json_lines(&link.parent).await.ok()?;
    lines.first().filter(|header| header.has("id", &link.session_id))?;
    let mut by_id: HashMap<_, _> = lines.into_iter().filter_map(|line| Some((line.get("id").text()?, line))).collect();
    let leaf = by_id.remove(&link.leaf)?;
    let parent = |entry: &Data| by_id.remove(&entry.get("parentId").text()?);
    let mut branch: Vec<_> = std::iter::successors(Some(leaf), parent).collect();
    branch.reverse();
    Some(branch)
}

impl Lineage {
    pub async fn read(pi: &dyn Pi, link: Option<Handoff>) -> Self {
        let (mut next, mut seen) = (link.clone(), Vec::new());
        let mut lineage = Self { link, ..Self::default() };
        while let Some(handoff) = next.take().filter(|it| !seen.contains(&it.session_id) && seen.len() < MOST_PARENTS) {
            let Some(branch) = parent_branch(&handoff, pi).await else {
                return Self { missing: Some(handoff.parent), ..lineage };
            };
            next = link_of(&branch);
            lineage.entries.splice(..0, branch);
            seen.push(handoff.session_id);
        }
        lineage
    }
}
