//! `<agentDir>/compaction-model.json`, and the changes that the slash command and the command line make to it.

mod change;
mod file;
mod values;

pub use checkpoint::stored::Method;

pub(crate) use self::change::mistyped;
pub use self::change::{Change, Check, FORMS, MakeChange};
pub use self::file::{Keys, LONGEST_CHAIN, Settings, file};
pub use self::values::{Choice, CompactAt, OnFailure, RecallScope, Tier, named};
