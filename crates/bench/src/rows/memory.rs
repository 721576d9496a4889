//! Memory: what the ledger keeps word for word. The exam measures what an agent knows.

use crate::quality::{Score, Session};
use crate::sample::Bench;
use crate::table::Line;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let mut lines = Vec::new();
    for (set, sessions) in Session::sets(bench) {
        let [mut messages, mut files] = [Score::default(); 2];
        for stop in sessions.iter().flat_map(Session::stops) {
            let digest = stop.digest();
            messages += Score::of(&stop.user_messages(), &digest);
            files += Score::of(&stop.changed_files(), &digest);
        }
        lines.extend([("user messages kept whole", messages, 95.0), ("changed files", files, 100.0)].map(
            |(name, score, target)| {
                let line = Line::new(format!("Memory, {set}: {name}"), "", score);
                line.target(&format!("{target}%"), score.percent() >= target)
            },
        ));
    }
    lines
}
