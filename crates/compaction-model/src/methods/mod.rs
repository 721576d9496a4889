//! Making a summary: by Pi's own summariser under `standard`, and as a checkpoint under the other methods.

mod checkpoint;
mod fallback;
mod outcome;
mod standard;
mod stock_price;

pub use self::checkpoint::Compaction;
pub use self::outcome::{Compacted, Outcome};
pub use self::standard::Standard;
pub use self::stock_price::stock_price;
