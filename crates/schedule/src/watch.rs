//! A rough upper bound of the context's size, so that a step far from any threshold costs next to nothing.

use crate::early::Outlook;
use crate::pace::{Bounds, Pace};
use crate::size::ContextSize;
use crate::tokens::Reported;

/// Pi's estimate of a Chinese or Japanese text can be this many times too low.
const WORST_UNDERESTIMATE: u64 = 4;
/// Growth may quicken at any time, so a forecast is made again after this many steps, or half-way.
const FORECAST_STEPS: usize = 8;

/// Set by each exact measurement, and raised by each message since.
#[derive(Debug, Default)]
pub struct Watch {
    size: Reported,
    trigger: Option<Reported>,
    bounds: Bounds,
    /// The steps until the next exact measurement is due. None once the plan or the branch may have changed.
    quiet_steps: usize,
    /// Whether an early compaction may be made at the next boundary.
    is_early_due: bool,
}

impl Watch {
    pub fn set(&mut self, measured: &ContextSize, outlook: Option<Outlook>) {
        let steps_left = outlook.map(|outlook| outlook.due_in.map_or(usize::MAX, |(steps, _)| steps));
        *self = Self {
            size: measured.size,
            trigger: measured.trigger(),
            bounds: Bounds::of(measured),
            quiet_steps: steps_left.map_or(usize::MAX, |steps| (steps / 2).min(FORECAST_STEPS)),
            is_early_due: steps_left.is_some_and(|steps| steps <= 1),
        };
    }

    pub fn reset(&mut self) {
        self.quiet_steps = 0;
    }

    pub fn note_reply(&mut self, size: Reported) {
        self.size = self.size.max(size);
        self.quiet_steps = self.quiet_steps.saturating_sub(1);
    }

    pub fn note_message(&mut self, pi_estimate: u64) {
        self.size = self.size + Reported(pi_estimate) * WORST_UNDERESTIMATE;
    }

    pub fn is_quiet(&self, pace: &Pace) -> bool {
        self.quiet_steps > 0 && self.trigger.is_none_or(|trigger| self.size + pace.lead(self.bounds) < trigger)
    }

    pub fn may_be_due(&self) -> bool {
        self.is_early_due || self.trigger.is_some_and(|trigger| self.size > trigger)
    }
}
