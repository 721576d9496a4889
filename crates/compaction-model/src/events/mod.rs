//! Turns Pi's events into the schedule's, and carries out what it decides.

mod decide;
mod hook;
mod idle;
mod listen;
mod refusals;
mod steps;
mod tree;

pub use self::hook::Hook;
pub use self::idle::Idle;
pub use self::listen::listen;
pub use self::steps::Steps;
pub use self::tree::Tree;
