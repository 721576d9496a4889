//! Recall: a line from anywhere in the branch, asked for by three of its words.

use crate::quality::{Score, Session, questions};
use crate::sample::Bench;
use crate::table::Line;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let mut lines = Vec::new();
    for (set, sessions) in Session::sets(bench) {
        let mut meant = Score::default();
        sessions.iter().for_each(|session| meant += questions::ask(session));
        let line = Line::new(format!("Recall, {set}: the line is in the first 3 hits"), "has none", meant);
        lines.push(line.target("95%", meant.percent() >= 95.0));
    }
    lines
}
