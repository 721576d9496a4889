//! `/compaction-model` and its subcommands. Only `handoff` calls a model.

mod choose;
mod command;
mod handoff;
mod outlook;
mod overrides;
mod pins;
mod preview;
mod revise;
mod show;
mod table;

pub use self::table::{MODEL_AWARE, NAME, complete, parse_change, run};
