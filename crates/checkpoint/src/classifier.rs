//! The `classifier` method: a decision model says which tool results are still worth their space.
//!
//! Send all of [`Job::batches`] side by side, give each result's `answers` to [`Job::answer`], then take
//! [`Job::transcript`].

use pi_session::Entries;
use serde_json::Value;

use crate::History;

/// A transcript in the making. It owns its data, so the branch may grow meanwhile.
#[derive(Clone, Debug)]
pub struct Job {
    batches: Vec<Value>,
}

/// What was retained, for [`Options`](crate::Options).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {}

/// Not even one question fits the classifier's window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the classifier's window is too small")]
pub struct WindowTooSmall;

impl Job {
    /// Prepares the questions about the entries before `cut`, for a classifier with this `window`.
    pub fn new(
        _: &History,
        _: &dyn Entries,
        _cut: usize,
        _focus: &str,
        _window: usize,
    ) -> Result<Self, WindowTooSmall> {
        Ok(Self { batches: Vec::new() })
    }

    /// Each a `ClassifierContext` for Pi's `modelRegistry.classify`. There are none if no result is bulky.
    pub fn batches(&self) -> &[Value] {
        &self.batches
    }

    /// The estimated input of all batches.
    pub fn input_tokens(&self) -> usize {
        self.batches.iter().map(pi_session::tokens::of_json).sum()
    }

    /// Takes the `answers` object of one batch's result, in any order. A result with no answer is kept exact.
    pub fn answer(&mut self, _answers: &Value) {}

    /// The transcript within `budget` tokens. The oldest entries are shortened first, then left out.
    pub fn transcript(&self, _budget: usize) -> Transcript {
        Transcript {}
    }
}
