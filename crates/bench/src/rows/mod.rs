//! The measures, in the order of the table.

mod advisor;
mod checks;
mod commands;
mod cost;
mod digest_time;
mod each_turn;
mod endurance;
mod estimate;
mod huge;
mod magic8ball;
mod memory;
mod recall;
mod recall_time;
mod scale;
mod start;
mod wait;

use crate::Bench;
use crate::table::Line;

type Measure = fn(&Bench) -> Vec<Line>;

pub const ALL: &[(&str, Measure)] = &[
    ("wait", wait::measure),
    ("cost", cost::measure),
    ("checks", checks::measure),
    ("memory", memory::measure),
    ("recall", recall::measure),
    ("digest-time", digest_time::measure),
    ("recall-time", recall_time::measure),
    ("start", start::measure),
    ("each-turn", each_turn::measure),
    ("scale", scale::measure),
    ("estimate", estimate::measure),
    ("huge", huge::measure),
    ("endurance", endurance::measure),
    ("commands", commands::measure),
    ("advisor", advisor::measure),
    ("magic8ball", magic8ball::measure),
];
