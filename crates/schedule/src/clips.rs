//! Choosing the messages that become an excerpt and a reference.

use crate::entries::Kind;
use crate::situation::Moment;
use crate::size::ContextSize;
use crate::tokens::{Estimated, Reported};

/// Enough for a reference and a few lines.
const SMALLEST_EXCERPT: Estimated = Estimated(80);
/// So soon after a compaction, old bulk is clipped rather than compacted again.
const QUIET_STEPS: usize = 3;

/// A message to shorten.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clip {
    /// Which.
    pub position: usize,
    /// The most that may be left of it.
    pub cap: Estimated,
    /// Whether the model has yet to see it.
    pub is_unseen: bool,
}

impl ContextSize {
    /// What to clip before anything else is decided, since a compaction cannot shrink the newest messages.
    pub fn clips(&self, moment: Moment) -> Vec<Clip> {
        if !self.situation.pi.enabled || matches!(moment, Moment::Prompt | Moment::Idle) {
            return Vec::new();
        }
        let mut clips = self.oversized();
        let size = self.size - self.saved_by(&clips);
        let is_due = size > self.pressure && (moment == Moment::Boundary || size > self.limit);
        let stale = if is_due { self.stale() } else { Vec::new() };
        if size - self.saved_by(&stale) <= self.pressure {
            clips.extend(stale);
        }
        clips
    }

    /// The messages that the model has yet to see, if no compaction could make room for them whole.
    fn oversized(&self) -> Vec<Clip> {
        let (entries, first) = (self.entries(), self.entries().first_unseen());
        if self.size <= self.limit || self.fits_after_compaction(entries.tail(first), entries.replaced(first)) {
            return Vec::new();
        }
        let sizes = (first..entries.end()).map(|at| entries.item(at).tokens).collect();
        let cap = level(sizes, self.scale.cautious().estimated((self.limit - self.overhead) / 2));
        (first..entries.end()).filter_map(|at| self.clip(at, cap, true)).collect()
    }

    /// Bulky results that the model has read, if the last compaction was a moment ago. On a small window two results
    /// can fill it, and each step would otherwise compact.
    fn stale(&self) -> Vec<Clip> {
        let entries = self.entries();
        if entries.head.compaction.is_none() || entries.steps().count() > QUIET_STEPS {
            return Vec::new();
        }
        let is_bulky = |&at: &usize| {
            let item = entries.item(at);
            item.kind == Kind::Result && self.scale.reported(item.tokens) > self.limit / 6
        };
        let read = entries.head.first_kept..entries.first_unseen();
        read.filter(is_bulky).filter_map(|at| self.clip(at, self.scale.estimated(self.limit / 40), false)).collect()
    }

    fn clip(&self, position: usize, cap: Estimated, is_unseen: bool) -> Option<Clip> {
        let (item, cap) = (self.entries().item(position), cap.max(SMALLEST_EXCERPT));
        (item.kind != Kind::Fixed && item.tokens > cap).then_some(Clip { position, cap, is_unseen })
    }

    fn saved_by(&self, clips: &[Clip]) -> Reported {
        clips.iter().map(|clip| self.saving(clip.position, self.entries().item(clip.position).tokens - clip.cap)).sum()
    }
}

/// The highest cap under which `sizes` add up to no more than `room`.
fn level(mut sizes: Vec<Estimated>, mut room: Estimated) -> Estimated {
    sizes.sort_unstable();
    for (size, left) in sizes.iter().zip((1..=sizes.len() as u64).rev()) {
        if *size * left > room {
            return room / left;
        }
        room = room - *size;
    }
    Estimated(u64::MAX)
}
