//! The packed advisor package in the real Pi.

mod commands;
mod consultations;
mod faults;
mod offering;
mod providers;
mod real_model;
mod release;
mod scene;
mod screens;
mod settings;
