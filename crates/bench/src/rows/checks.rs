//! Checks: whether the summariser is shown what the ledger counts, and whether honest summaries pass.

use checkpoint::History;
use checkpoint::verified::{self, Job, Limits};
use pi_session::{Body, Role};

use crate::Bench;
use crate::quality::{Score, Session};
use crate::table::Line;

const LIMITS: Limits = Limits { window: 200_000, output: 13_000, narrative: 4000 };

pub fn measure(bench: &Bench) -> Vec<Line> {
    let mut lines = Vec::new();
    for (set, sessions) in Session::sets(bench) {
        let (mut shown, mut struck) = (Score::default(), Score::default());
        for stop in sessions.iter().flat_map(Session::stops) {
            let job = Job::new(&stop.history, &stop.entries, stop.cut, "", LIMITS).expect("the window is large");
            shown += Score::of(&[stop.user_messages(), stop.open_failures()].concat(), &job.request().user);
        }
        sessions.iter().for_each(|session| struck += alarms(session));
        let line = Line::new(format!("Evidence, {set}: user messages and open failures sent"), "", shown);
        lines.push(line.target("100%", shown.0 == shown.1));
        let struck = format!("{} of {}", struck.0, struck.1);
        lines.push(Line::new(format!("Checks, {set}: replies and summaries with a claim struck"), "", struck));
    }
    lines
}

/// Each reply and summary is checked against what came before it.
fn alarms(session: &Session) -> Score {
    let (history, mut score) = (History::of(&session.cwd, &session.entries), Score::default());
    for (position, entry) in session.entries.iter().enumerate() {
        let text = match &entry.body {
            Body::Compaction(compaction) => compaction.summary.as_str().into(),
            Body::Message(message) if message.role == Role::Assistant => message.text(),
            _ => continue,
        };
        let is_struck = !verified::unsupported(&history, position, &text).is_empty();
        score += Score(usize::from(is_struck), usize::from(!text.trim().is_empty()));
    }
    score
}
