//! The part of a checkpoint that code writes. It states only what the session shows for certain.
//!
//! It is made afresh from the whole branch each time, so the tenth compaction knows what the first did.

pub mod acts;
pub mod checks;
pub mod conversation;
pub mod files;
pub mod focus;
pub mod pins;
pub mod references;
