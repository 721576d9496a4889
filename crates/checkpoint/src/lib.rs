//! Session in, text out. No I/O, no clock, no host.
//!
//! - [`History`] indexes the active branch, one entry at a time.
//! - [`render`] writes a checkpoint from it: the ledger, which code reads off the session, beside the notes, which a
//!   model wrote.
//! - [`notes`] and [`classifier`] say what to ask a model, and take its answers.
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
mod corrections;
mod document;
mod excerpt;
mod facts;
pub mod handoff;
mod history;
mod ledger;
pub mod notes;
mod options;
pub mod recall;
mod render;
mod section;
mod shrink;
mod span;
pub mod stored;
mod text;
mod words;

pub use excerpt::{Excerpt, excerpt};
pub use history::{Context, Edit, History, Outline, Restored};
pub use ledger::pins::{TooLarge, check_correction, check_pin};
pub use options::{Budget, Options};
pub use render::{Checkpoint, render};
pub use stored::{Kept, Kinds, Remark, Tally};
pub use text::fair_cap;
