//! The packed compaction-model package in the real Pi.

mod ahead;
mod auto;
mod beside;
mod cached;
mod chains;
mod classifier;
mod commands;
mod controls;
mod crashes;
mod failures;
mod handoff;
mod ledger;
mod local;
mod providers;
mod random;
mod real_model;
mod recovery;
mod release;
mod scene;
mod screens;
mod standard;
mod stored;
mod stuck;
mod switching;
mod tree;
mod verified;
