//! A rough upper bound of the context's size, so that a step far from any threshold costs next to nothing.

use std::cell::Cell;

use crate::room::Room;

/// Pi's estimate of a Chinese or Japanese text can be this many times too low.
pub const WORST_UNDERESTIMATE: usize = 4;

/// Set by each exact measurement, and raised by each message since.
#[derive(Default)]
pub struct Watch {
    size: Cell<usize>,
    /// Below this size no request needs us. Zero once the plan or the branch may have changed.
    quiet_below: Cell<usize>,
    trigger: Cell<Option<usize>>,
}

impl Watch {
    pub fn set(&self, room: &Room) {
        self.size.set(room.size);
        self.trigger.set(room.trigger());
        self.quiet_below.set(room.trigger().map_or(usize::MAX, |trigger| trigger.saturating_sub(room.tail())));
    }

    pub fn reset(&self) {
        self.quiet_below.set(0);
    }

    /// Notes the provider's own count.
    pub fn count(&self, tokens: usize) {
        self.size.set(self.size.get().max(tokens));
    }

    /// Notes a message by Pi's estimate.
    pub fn add(&self, estimate: usize) {
        self.size.set(self.size.get().saturating_add(estimate.saturating_mul(WORST_UNDERESTIMATE)));
    }

    pub fn is_quiet(&self) -> bool {
        self.size.get() < self.quiet_below.get()
    }

    pub fn may_be_due(&self) -> bool {
        self.trigger.get().is_some_and(|trigger| self.size.get() > trigger)
    }
}
