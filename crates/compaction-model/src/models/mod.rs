//! The models that the user named: checking them, sending to them, and what became of that.

mod attempts;
mod cached_prompt;
mod chain;
mod failure;
mod meter;
mod rests;
mod sender;
mod state;

pub use self::attempts::{Candidate, first_success};
pub use self::cached_prompt::{CachedPrompt, cache_lifetime_ms};
pub use self::chain::Summariser;
pub use self::failure::{Category, Failure, RequestSize, describe};
pub use self::meter::Meter;
pub use self::sender::Sender;
pub use self::state::Models;
