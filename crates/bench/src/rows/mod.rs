//! The measures, in the order of the table.

mod advisor;
mod cost;
mod digest_time;
mod each_turn;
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
    ("digest-time", digest_time::measure),
    ("recall-time", recall_time::measure),
    ("start", start::measure),
    ("each-turn", each_turn::measure),
    ("scale", scale::measure),
    ("advisor", advisor::measure),
];
