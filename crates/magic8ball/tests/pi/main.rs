//! The packed magic8ball package in the real Pi.

mod commands;
mod decisions;
mod faults;
mod providers;
mod real_model;
mod release;
mod scene;
mod screens;
mod set_up;
mod settings;
mod votes;
mod workspace;
