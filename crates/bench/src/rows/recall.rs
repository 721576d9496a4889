//! Recall: a line from anywhere in a real session, asked for by three of its words.

use crate::quality::{Score, Session, questions};
use crate::sample::Bench;
use crate::table::Line;

pub fn measure(bench: &Bench) -> Vec<Line> {
    if bench.sessions.is_empty() {
        return Vec::new();
    }
    let mut meant = Score::default();
    bench.sessions.iter().for_each(|path| meant += questions::ask(&Session::read(path)));
    let line = Line::new("Recall, real: the line is in the first 3 hits", "has none", meant);
    vec![line.target("95%", meant.percent() >= 95.0)]
}
