//! What the user and the agent see: commands, the receipt, labels, the footer and the recall tool.

pub mod commands;
mod footer;
pub mod label;
pub mod recall;
mod receipt;

pub use self::footer::Footer;
pub use self::recall::Recall;
