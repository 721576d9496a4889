//! Pi's session entries as plain data. No I/O, no clock, no host.
//!
//! - [`Entry`] and [`Message`] deserialise from JSON text and straight from JavaScript objects. Only the fields
//!   that matter are read, and a field of an unexpected type counts as absent.
//! - [`Entries`] is the active branch, however it is stored.
//! - [`mod@file`] reads a session file's bytes.
//! - [`tokens`] estimates what a text costs.
//!
//! ```
//! use pi_session::{Entry, Role};
//!
//! let line = r#"{"type":"message","id":"a1","message":{"role":"user","content":"Hello"}}"#;
//! let entry: Entry = serde_json::from_str(line).unwrap();
//! let message = entry.message().unwrap();
//! assert_eq!((message.role, &*message.text()), (Role::User, "Hello"));
//! ```

#[cfg(feature = "draft")]
pub mod draft;
mod entry;
pub mod file;
mod lenient;
pub mod tokens;
mod usage;
mod wire;

use std::borrow::Cow;

pub use entry::{Block, Body, Compaction, Entry, Message, NestedCall, Role, Stop, ToolCall, ToolState};
pub use usage::{Amounts, Purpose, Usage};
pub use wire::{unix_time, utc_minute};

/// The `data` of a custom entry is read only if its `customType` starts with this.
pub const OWN_TYPE_PREFIX: &str = "ferropi";

/// The active branch of a session, root first.
pub trait Entries {
    /// The number of entries.
    fn len(&self) -> usize;

    /// The entry at `index`, which is below [`len`](Self::len).
    fn get(&self, index: usize) -> Cow<'_, Entry>;

    /// Whether the branch has no entry.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Entries for &[Entry] {
    fn len(&self) -> usize {
        <[Entry]>::len(self)
    }

    fn get(&self, index: usize) -> Cow<'_, Entry> {
        Cow::Borrowed(&self[index])
    }
}

impl Entries for Vec<Entry> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn get(&self, index: usize) -> Cow<'_, Entry> {
        Cow::Borrowed(&self[index])
    }
}
