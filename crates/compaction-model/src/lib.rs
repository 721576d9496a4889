//! The compaction-model extension: settings → plan → method → result, and when to do it.
//!
//! Each part owns its state, and imports only those above it:
//!
//! | Part | Job |
//! |---|---|
//! | `report` | Telling the user |
//! | `config` | What the user asked for, as one `Plan` |
//! | `models` | Who may be asked, sending, failures and usage |
//! | `session` | The index of the branch, and the entries that we append |
//! | `notes` | The one owner of what a model writes for the next compaction |
//! | `footer` | The words in Pi's footer |
//! | `state`, `timing` | Holding all of these, and describing them to the `schedule` crate |
//! | `methods` | Making a summary or a checkpoint |
//! | `ui` | Commands, the receipt, labels and the recall tool |
//! | `events` | Carrying out what the schedule decides, at each of Pi's events |
//! | `extension` | What we listen to, and where each event goes |
//!
//! [`settings`] and [`parse_change`] are public for the command line:
//!
//! ```
//! use compaction_model::parse_change;
//! use compaction_model::settings::{Change, Method};
//!
//! assert_eq!(parse_change("config", "method digest"), Ok(Change::Method(Some(Method::Digest))));
//! ```

mod config;
mod events;
mod extension;
mod footer;
mod methods;
mod models;
mod notes;
mod report;
mod session;
mod state;
mod timing;
mod ui;

pub use config::settings;
pub use extension::CompactionModel;
pub use ui::commands::parse_change;

#[cfg(target_family = "wasm")]
pi_bridge::export!(CompactionModel);
