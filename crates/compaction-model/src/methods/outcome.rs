//! What became of a compaction.

use std::rc::Rc;

use crate::config::settings::Method;
use crate::models::Meter;
use crate::session::{CompactionEntry, Label, Origin};

pub enum Outcome {
    Done(Box<Compacted>),
    Cancelled,
    /// Pi compacts on the conversation model, for these reasons.
    Native(Vec<String>),
}

/// A result that is not in the session yet.
pub struct Compacted {
    pub entry: CompactionEntry,
    pub meter: Rc<Meter>,
    pub label: Option<Label>,
}

impl Compacted {
    pub fn is_digest(&self) -> bool {
        self.label.as_ref().is_some_and(|label| label.origin == Origin::Method(Method::Digest))
    }

    /// Notes that it is in the session, and gives the label that should follow it.
    pub fn commit(self) -> Option<Label> {
        self.meter.settle();
        self.label
    }
}
