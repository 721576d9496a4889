//! Plays a session through the real Pi, one request at a time, and prices it. The benchmarks, the exam and the trial
//! all run on this.
//!
//! [`Lockstep`] drives Pi on a clock of its own, so a run that gets the same answers goes the same way however long
//! they take. A [`Recording`] supplies the user, the agent and the tools from a session file.
//!
//! ```no_run
//! use replay::{CLAUDE, Recording};
//!
//! let recording = Recording::of_file("session.jsonl".as_ref())?;
//! let setup = testkit::Pi::stock().model(CLAUDE.conversation(200_000));
//! let played = recording.play(setup, &|_: &testkit::Value| "A summary.".to_owned())?;
//! println!("${:.2}", CLAUDE.dollars(&played.charges) + CLAUDE.rereads(played.checkpoints.len()));
//! # anyhow::Ok(())
//! ```

mod lockstep;
mod played;
mod prices;
mod recording;

pub use lockstep::{Agent, Lockstep, Summariser};
pub use played::{Charge, Played};
pub use prices::{CLAUDE, PRICE_LISTS, PriceList};
pub use recording::{Call, Recording, Step, Turn};

use testkit::{Pi, Setup, Value, json};

/// A Pi with compaction-model and these settings.
pub fn ours(settings: Value) -> Setup {
    Pi::with(&["compaction-model"]).agent_file("compaction-model.json", settings)
}

/// The same under the settings that we recommend, where the conversation's own model writes the notes.
pub fn recommended() -> Setup {
    ours(json!({"method": "verified", "compactAt": "auto"}))
}
