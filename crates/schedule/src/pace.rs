//! How fast the context grows, and so how early notes must start.

use crate::size::ContextSize;
use crate::tokens::Reported;

/// How long a model is taken to need for its notes until it has been timed.
const USUAL_NOTES_MS: u64 = 30_000;
/// One time tells little about the next.
const TIME_MARGIN: f64 = 1.25;
/// The weight of the newest step in the averages.
const NEWEST_WEIGHT: f64 = 0.3;

/// The growth and duration of recent steps.
#[derive(Debug, Default)]
pub struct Pace {
    /// The size and time of the last reply in this run.
    last: Option<(Reported, f64)>,
    /// Tokens and milliseconds a step.
    average: Option<(f64, f64)>,
}

/// What the start of notes depends on, apart from the pace.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bounds {
    tail: Reported,
    longest_tail: Reported,
    is_small: bool,
    notes_ms: f64,
}

impl Bounds {
    pub fn of(measured: &ContextSize) -> Self {
        Self {
            tail: measured.tail(),
            longest_tail: measured.longest_tail(),
            is_small: measured.is_small(),
            notes_ms: notes_ms(measured),
        }
    }
}

impl Pace {
    pub fn note_reply(&mut self, size: Reported, at_ms: f64) {
        let Some((before, then)) = self.last.replace((size, at_ms)).filter(|&(before, _)| before <= size) else {
            return;
        };
        let (tokens, ms) = ((size - before).0 as f64, at_ms - then);
        let blend = |old: f64, new: f64| old + (new - old) * NEWEST_WEIGHT;
        self.average = Some(self.average.map_or((tokens, ms), |old| (blend(old.0, tokens), blend(old.1, ms))));
    }

    /// The pause until the next run is no step.
    pub fn end_run(&mut self) {
        self.last = None;
    }

    /// How far below the trigger notes must start to be ready in time: the kept tail, or more if steps are large.
    pub fn lead(&self, bounds: Bounds) -> Reported {
        // In a small window a wait is better than a compaction that frees too little.
        let least = if bounds.is_small { Reported(0) } else { bounds.tail };
        let Some((tokens, ms)) = self.average else { return least };
        // One more, since notes can start only between steps.
        let steps = bounds.notes_ms * TIME_MARGIN / ms.max(1.0) + 1.0;
        // All that follows the notes' cut is kept, with the step at the cut and the one that crosses the trigger.
        let can_be_kept = bounds.longest_tail - Reported(tokens as u64) * 2;
        let leaves_room_for_the_next = bounds.longest_tail / 3 * 2;
        Reported((tokens * steps) as u64).min(can_be_kept).min(leaves_room_for_the_next).max(least)
    }

    /// How much of the context notes should leave out, if it is time for them with `to_come` left below the trigger.
    pub fn tail_so_far(&self, bounds: Bounds, to_come: Reported) -> Option<Reported> {
        let last_step = self.average.filter(|_| bounds.is_small).map_or(0, |(tokens, _)| tokens as u64);
        (to_come <= self.lead(bounds)).then(|| bounds.tail - to_come - Reported(last_step))
    }
}

/// How long the next notes are expected to take.
pub fn notes_ms(measured: &ContextSize) -> f64 {
    measured.situation.notes_timing.and_then(|timing| timing.took_ms).unwrap_or(USUAL_NOTES_MS) as f64
}
