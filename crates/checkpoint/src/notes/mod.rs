//! The notes of the `verified` method: what a model is asked, and how its answers stand in a checkpoint.
//!
//! Make a [`Writer`], send its [`request`](Writer::request), give the reply to [`answer`](Writer::answer), and repeat
//! until that returns the notes.

mod answer;
pub(crate) mod book;
mod list;
mod merge;
pub(crate) mod parts;
mod prompt;
pub(crate) mod quotes;
mod record;
mod remark;
mod section;
mod view;
mod writer;

pub use answer::Rejection;
pub(crate) use section::section;
pub use writer::{Limits, Request, Writer};
