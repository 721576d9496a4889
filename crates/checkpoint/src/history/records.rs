//! What our own entries on the branch add up to: pins, corrections, and markers on other entries.

use crate::corrections::Corrections;
use crate::stored::{Pin, Record};

#[derive(Default)]
pub struct Records(Vec<Placed>);

struct Placed {
    position: usize,
    id: String,
    record: Record,
    /// The entry that a marker turned out to be about.
    claimed_by: Option<usize>,
}

impl Records {
    pub fn push(&mut self, position: usize, id: &str, record: Record) {
        self.0.push(Placed { position, id: id.to_owned(), record, claimed_by: None });
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.retain(|placed| placed.position < len);
        for placed in &mut self.0 {
            placed.claimed_by.take_if(|position| *position >= len);
        }
    }

    pub fn pins(&self) -> Vec<Pin> {
        let mut pins = Vec::new();
        for placed in &self.0 {
            match &placed.record {
                Record::Pin { text } => pins.push(Pin { id: placed.id.clone(), text: text.clone() }),
                Record::Unpin { id } => pins.retain(|pin| pin.id != *id),
                _ => {}
            }
        }
        pins
    }

    pub fn corrections(&self) -> Corrections {
        let mut all = Corrections::default();
        for placed in &self.0 {
            if let Record::Correction(correction) = &placed.record {
                all.push(placed.position, correction);
            }
        }
        all
    }

    /// Uses up the newest free marker that is about the entry at `position`.
    pub fn claim(&mut self, position: usize, is_about: impl Fn(&Record) -> bool) -> bool {
        let marker = self.0.iter_mut().rev().find(|placed| placed.claimed_by.is_none() && is_about(&placed.record));
        marker.map(|placed| placed.claimed_by = Some(position)).is_some()
    }
}
