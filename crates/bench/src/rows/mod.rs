//! The measures, in the order of the table.

mod advisor;
mod bill;
mod commands;
mod each_turn;
mod endurance;
mod estimate;
mod magic8ball;
mod memory;
mod project_recall;
mod recall;
mod recall_time;
mod scale;
mod stall;
mod start;
mod wait;

use crate::sample::Bench;
use crate::table::Line;

type Measure = fn(&Bench) -> Vec<Line>;

pub const ALL: &[(&str, Measure)] = &[
    ("bill", bill::measure),
    ("wait", wait::measure),
    ("memory", memory::measure),
    ("recall", recall::measure),
    ("recall-time", recall_time::measure),
    ("project-recall", project_recall::measure),
    ("start", start::measure),
    ("stall", stall::measure),
    ("each-turn", each_turn::measure),
    ("scale", scale::measure),
    ("estimate", estimate::measure),
    ("endurance", endurance::measure),
    ("commands", commands::measure),
    ("advisor", advisor::measure),
    ("magic8ball", magic8ball::measure),
];
