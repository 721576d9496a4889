//! What our own entries on the branch add up to: pins, corrections, and markers on other entries.

use super::History;
use crate::stored::{Correction, Pin, Record};
use crate::text::bare;

pub(super) struct Noted {
    pub position: usize,
    pub record: Record,
    /// The entry that a marker turned out to be about.
    pub claimed_by: Option<usize>,
}

impl History {
    /// The pins in force, oldest first.
    pub fn pins(&self) -> Vec<Pin> {
        let mut pins = Vec::new();
        for noted in &self.records {
            match &noted.record {
                Record::Pin { text } => pins.push(Pin { id: self.id(noted.position).to_owned(), text: text.clone() }),
                Record::Unpin { id } => pins.retain(|pin| pin.id != *id),
                _ => {}
            }
        }
        pins
    }

    /// All corrections as one, with each later one applied to the earlier.
    pub(crate) fn correction(&self) -> Correction {
        let mut all = Correction::default();
        for noted in &self.records {
            if let Record::Correction(Correction { removed, added }) = &noted.record {
                let among = |lines: &[String], line: &str| lines.iter().any(|other| bare(other) == bare(line));
                all.added.retain(|line| !among(removed, line) && !among(added, line));
                all.removed.retain(|line| !among(added, line));
                all.added.extend_from_slice(added);
                all.removed.extend_from_slice(removed);
            }
        }
        all
    }

    /// Uses up the newest free marker that is about the entry at `position`.
    pub(super) fn claim(&mut self, position: usize, is_about: impl Fn(&Record) -> bool) -> bool {
        let marker = self.records.iter_mut().rev().find(|noted| noted.claimed_by.is_none() && is_about(&noted.record));
        marker.map(|noted| noted.claimed_by = Some(position)).is_some()
    }
}
