//! Gives the walk over hand-offs Pi's entries. The sessions that this one came from stand before its own in our index,
//! so that recall and the ledger reach back into them.

use std::collections::HashMap;
use std::rc::Rc;

pub use checkpoint::handoff::Link as Handoff;
use checkpoint::handoff::{self, Stored};
use pi_common::host::{Data, Pi};
use serde_json::Value;

use super::draft::OwnEntry;

impl OwnEntry for Handoff {
    const CUSTOM_TYPE: &str = handoff::CUSTOM_TYPE;
}

pub type Lineage = handoff::Lineage<PiEntry>;

/// An entry whose text stays on Pi's side.
#[derive(Clone)]
pub struct PiEntry(pub Data);

impl Stored for PiEntry {
    fn from_json(entry: Value) -> Self {
        Self(Rc::new(entry))
    }

    fn id(&self) -> String {
        self.0.get("id").text().unwrap_or_default()
    }

    fn parent_id(&self) -> Option<String> {
        self.0.get("parentId").text()
    }

    fn ends_opening(&self) -> bool {
        self.0.has("type", "compaction") || self.0.get("message").has("role", "assistant")
    }

    fn is_custom(&self, custom_type: &str) -> bool {
        self.0.has("customType", custom_type)
    }

    fn data(&self) -> Value {
        self.0.get("data").json()
    }
}

pub async fn read(pi: &dyn Pi, own: &[PiEntry]) -> Lineage {
    Lineage::of(own, async |link: &Handoff| parent_branch(link, pi).await).await
}

async fn parent_branch(link: &Handoff, pi: &dyn Pi) -> Option<Vec<PiEntry>> {
    let lines = pi.read_json_lines(&link.parent).await.ok()?;
    lines.first().filter(|header| header.has("id", &link.session_id))?;
    let mut by_id: HashMap<_, _> = lines.into_iter().map(PiEntry).map(|line| (line.id(), line)).collect();
    let leaf = by_id.remove(&link.leaf)?;
    let mut branch: Vec<_> = std::iter::successors(Some(leaf), |entry| by_id.remove(&entry.parent_id()?)).collect();
    branch.reverse();
    Some(branch)
}
