//! The packed compaction-model package in the real Pi.

mod ahead;
mod chains;
mod classifier;
mod commands;
mod controls;
mod crashes;
mod failures;
mod ledger;
mod random;
mod real_model;
mod recovery;
mod release;
mod scene;
mod screens;
mod standard;
mod stored;
mod switching;
mod verified;
