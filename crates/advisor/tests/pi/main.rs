//! The packed advisor package in the real Pi.

mod commands;
mod consultations;
mod faults;
mod release;
mod scene;
mod screens;
mod settings;
