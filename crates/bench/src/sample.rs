//! What the measures share: the Pis under test, timing, and token counts.

use std::path::PathBuf;
use std::time::Duration;

use replay::ours;
use testkit::{Draft, Model, Pi, Setup, json};

pub const MB: usize = 1_000_000;

/// Takes over compaction and does no work, which leaves Pi's own share of the time.
pub const CONSTANT: &str = r#"export default (pi) => pi.on("session_before_compact", ({ preparation }) => ({
    compaction: { summary: "x", firstKeptEntryId: preparation.firstKeptEntryId, tokensBefore: preparation.tokensBefore },
}));"#;

pub fn digest() -> Setup {
    ours(json!({"method": "digest"}))
}

/// A Pi that is told to digest only after its start, so that it has indexed nothing.
pub fn unindexed(session: &Draft) -> Pi {
    let pi = ours(json!({})).session(session).model(Model::new("mock/chat").window(1_000_000)).start();
    pi.home.write_agent("compaction-model.json", json!({"method": "digest"}));
    pi
}

pub fn verified() -> Setup {
    ours(json!({"method": "verified", "model": {"provider": "mock", "model": "cheap"}}))
}

/// What to measure on, and how often.
pub struct Bench {
    pub sessions: Vec<PathBuf>,
    pub runs: u16,
}

impl Bench {
    /// The median of each figure that `round` gives, after a round that fills the caches. Every round measures all
    /// the contenders, so that a busy moment costs them alike.
    pub fn medians<const N: usize>(&self, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
        let rounds: Vec<_> = (0..=self.runs).map(|_| round()).skip(1).collect();
        std::array::from_fn(|figure| median(rounds.iter().map(|round| round[figure]).collect()))
    }
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

pub fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

/// o200k tokens.
pub fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

/// A figure for a method that fell back to another would be a figure for the wrong thing.
pub fn assert_compacted_by(pi: &Pi, method: &str) {
    let last = pi.compactions().pop().expect("the session was never compacted");
    assert_eq!(last["details"]["method"], method, "{}", pi.since(0).text());
}
