//! What the user and the agent see: commands, the receipt, labels and the recall tool.

pub mod commands;
pub mod label;
mod project;
pub mod recall;
mod receipt;

pub use self::recall::Recall;
