//! The compaction-model extension: settings → plan → method → result, and when to do it.
//!
//! | Step | Modules |
//! |---|---|
//! | What the user asked for | [`settings`], `plan`, `overrides`, `commands` |
//! | Who may be asked | `chain`, `tier`, `attempts`, `sender`, `meter`, `failure` |
//! | Making a summary | `standard`, `job`, `compose`, `receipt` |
//! | When | `hook` (Pi's own compactions), `ahead`, `steps` (between requests), `watch`, `proactive` |
//! | Fitting the window | `branch`, `room`, `clip`, `relief`, `overlay` |
//!
//! Only [`settings`] is public, for the command line:
//!
//! ```
//! use compaction_model::settings::{Change, Method};
//!
//! assert_eq!(Change::parse("config", "method digest"), Ok(Change::Method(Some(Method::Digest))));
//! ```

mod ahead;
mod attempts;
mod branch;
mod chain;
mod clip;
mod commands;
mod compose;
mod extension;
mod failure;
mod hook;
mod intent;
mod job;
mod label;
mod meter;
mod overlay;
mod overrides;
mod plan;
mod proactive;
mod recall;
mod receipt;
mod relief;
mod report;
mod room;
mod sender;
pub mod settings;
mod standard;
mod steps;
mod tier;
mod watch;

pub use extension::CompactionModel;

#[cfg(target_family = "wasm")]
pi_bridge::export!(CompactionModel);
