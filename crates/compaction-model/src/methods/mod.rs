//! Making a summary: by Pi's own summariser under `standard`, and as a checkpoint under the other methods.

mod assemble;
mod background;
mod basis;
mod compaction;
mod fallback;
mod job;
mod order;
mod outcome;
mod parts;
mod standard;
mod stock_price;
mod work;

pub use self::compaction::Compaction;
pub use self::order::Order;
pub use self::outcome::{Compacted, Outcome};
pub use self::parts::Parts;
pub use self::standard::Standard;
pub use self::stock_price::stock_price;
pub use self::work::Work;
