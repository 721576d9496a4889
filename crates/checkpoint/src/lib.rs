//! Session in, text out. No I/O, no clock, no host.
//!
//! - [`History`] indexes the active branch, one entry at a time.
//! - [`render`] writes a checkpoint from it: the ledger, which code reads off the session, beside the narrative,
//!   which a model wrote.
//! - [`verified`] and [`classifier`] say what to ask a model, and judge its answers.
//! - [`recall`] searches and opens what a checkpoint left out, and [`excerpt`] shrinks one oversized message.
//! - [`stored`] is what we write into a session.
//!
//! Positions are indexes into the branch. A *cut* is the position of the first entry that stays in the context.
//! Whatever takes a history and [`Entries`](pi_session::Entries) needs both to be of the same branch.
//!
//! ```
//! use checkpoint::{History, Options};
//! use pi_session::draft::Draft;
//!
//! let entries = Draft::default().user("Never touch prod.").assistant("Understood.").entries();
//! let history = History::of("/repo", &entries);
//! let digest = checkpoint::render(&history, &entries, &Options::new(history.len()));
//! assert!(digest.summary.contains("Never touch prod."));
//! ```

pub mod classifier;
mod document;
mod excerpt;
mod history;
mod ledger;
mod notes;
pub mod recall;
pub mod stored;
mod text;
pub mod verified;
mod vocabulary;
mod words;

pub use excerpt::excerpt;
pub use history::{Context, Edit, History, Kinds, Outline, Restored};
pub use ledger::{Budget, Checkpoint, Fate, Options, PinTooLarge, Tally, check_pin, render};
pub use mask::{mask, mask_in_place};
pub use text::fair_cap;
