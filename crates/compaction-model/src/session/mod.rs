//! The session: our index of its active branch, and the typed entries that we append to it.

mod branch;
mod choices;
mod clip;
mod details;
mod draft;
mod index;
mod intent;
mod label;
mod lineage;
pub mod overlay;
mod receipt;
mod savings;
pub mod thinking;

pub use self::branch::{Branch, newest_first};
pub use self::choices::{Choices, load_tools};
pub use self::clip::Clipped;
pub use self::details::{Content, Details};
pub use self::draft::{CompactionEntry, Draft, OwnEntry};
pub use self::index::Session;
pub use self::intent::Intent;
pub use self::label::{Label, Origin};
pub use self::lineage::Handoff;
pub use self::receipt::Receipt;
pub use self::savings::{AbortedNotes, Savings};
