//! The part of a checkpoint that a model makes, from its start until it is used, stored or dropped.
//!
//! [`NextNotes`] owns it. A [`Span`] says what it is to cover, and packs that as a [`NotesRequest`] for each model of
//! the chain. An [`Attempt`] asks them in turn, and ends in a [`NotesResult`].

mod attempt;
mod next;
mod request;
mod span;
mod stored;

pub use self::attempt::{NotesResult, Written};
pub use self::next::NextNotes;
pub use self::request::{NotesRequest, Text};
pub use self::span::{Span, budget};
