//! `compactAt` where only Pi can compact. Asking it to would abort a run, so that waits for the run to settle.

use crate::tokens::Reported;

/// Whether to ask Pi for a compaction, under settings of type `S`.
#[derive(Debug)]
pub struct BetweenRuns<S> {
    is_running: bool,
    /// The settings and the size at which the last request failed. It is not repeated until one of them has moved.
    failed: Option<(S, Reported)>,
}

impl<S> Default for BetweenRuns<S> {
    fn default() -> Self {
        Self { is_running: false, failed: None }
    }
}

impl<S: PartialEq> BetweenRuns<S> {
    /// Whether to ask now. If so, call [`end`](Self::end) when Pi is done.
    pub fn begin(&mut self, settings: &S, size: Reported, compact_at: Reported) -> bool {
        let is_repeat = |(failed, at): &(S, Reported)| failed == settings && (*at..*at + *at / 10).contains(&size);
        let is_due = size > compact_at && !self.is_running && !self.failed.as_ref().is_some_and(is_repeat);
        self.is_running |= is_due;
        is_due
    }

    /// Notes how the compaction ended.
    pub fn end(&mut self, settings: S, size: Reported, succeeded: bool) {
        *self = Self { is_running: false, failed: (!succeeded).then_some((settings, size)) };
    }
}
