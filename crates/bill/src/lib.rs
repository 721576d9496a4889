//! Where a session's money went, and what another schedule would have cost. No I/O, no clock, no catalog: the usage
//! that Pi recorded gives the sizes, the cache's misses and the prices.
//!
//! ```
//! use pi_session::{Amounts, Entry, Usage};
//!
//! let cost = Amounts { output: 0.25, ..Amounts::default() };
//! let usage = Usage { cost, total_cost: 0.25, ..Usage::default() };
//! let mut recording = bill::Recording::default();
//! recording.push(&Entry { usage: Some(Box::new(usage)), ..Entry::default() });
//! assert_eq!(recording.spent().output, 0.25);
//! ```

mod cache;
mod payments;
mod prices;
mod recording;
mod replay;
mod spent;
mod steps;

pub use cache::CacheHistory;
pub use payments::{MissCause, Payment};
pub use recording::Recording;
pub use replay::{Alternative, Replay};
pub use spent::Spent;
