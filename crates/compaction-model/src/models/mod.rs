//! The models that the user named: checking them, sending to them, and what became of that.

mod attempts;
mod cache;
mod cached_prompt;
mod chain;
mod cooldowns;
mod failure;
mod meter;
mod prices;
mod sender;
mod state;

pub use self::attempts::{Candidate, first_success};
pub use self::cache::PromptCache;
pub use self::cached_prompt::CachedPrompt;
pub use self::chain::Summariser;
pub use self::failure::{Category, Failure, RequestSize, describe};
pub use self::meter::Meter;
pub use self::prices::{is_paid_in_dollars, prices};
pub use self::sender::Sender;
pub use self::state::Models;
