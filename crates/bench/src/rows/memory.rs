//! Memory: what a digest keeps of the span that it replaces.

use checkpoint::Checkpoint;
use testkit::generate::{RULES, Recipe};

use crate::Bench;
use crate::quality::{Score, Session, Stop};
use crate::sample::tokens;
use crate::table::Line;

const TARGETS: [(&str, f64); 4] =
    [("user messages", 95.0), ("changed files", 100.0), ("open failures", 90.0), ("names needed later", 35.0)];

pub fn measure(bench: &Bench) -> Vec<Line> {
    let mut lines: Vec<_> = Session::sets(bench).iter().flat_map(|(set, sessions)| pooled(set, sessions)).collect();
    lines.push(early_rules());
    lines
}

fn pooled(set: &str, sessions: &[Session]) -> Vec<Line> {
    let (mut first, mut tenth, mut sizes) = ([Score::default(); 4], [Score::default(); 4], Vec::new());
    for stop in sessions.iter().flat_map(Session::stops) {
        let facts =
            [Stop::user_messages, Stop::changed_files, Stop::open_failures, Stop::names_needed].map(|it| it(&stop));
        // Only the ledger is scored and sized: a summary that the session already held is not our doing.
        let [digest, later] = [stop.digest(), stop.tenth_digest()].map(ledger);
        for (index, facts) in facts.iter().enumerate() {
            first[index] += Score::of(facts, &digest);
            tenth[index] += Score::of(facts, &later);
        }
        sizes.push(tokens(&digest));
    }
    let line = |((name, target), score): (&(&str, f64), Score)| {
        Line::new(format!("Memory, {set}: {name}"), "", score).target(&format!("{target}%"), score.percent() >= *target)
    };
    let mut lines: Vec<_> = TARGETS.iter().zip(first).map(line).collect();
    let (mean, most) = (sizes.iter().sum::<usize>() / sizes.len().max(1), sizes.iter().copied().max().unwrap_or(0));
    let size = Line::new(format!("Memory, {set}: ledger tokens"), "", format!("{mean} on average, {most} at most"));
    lines.push(size.target("3000, 4000", mean <= 3000 && most <= 4000));
    let loss = first.iter().zip(tenth).map(|(first, tenth)| first.percent() - tenth.percent()).fold(0.0, f64::max);
    let after_ten = Line::new(format!("Memory, {set}: lost after ten compactions"), "", format!("{loss:.1} points"));
    lines.push(after_ten.target("2 points", loss <= 2.0));
    lines
}

fn ledger(checkpoint: Checkpoint) -> String {
    checkpoint.details.narrative.map_or(checkpoint.summary.clone(), |it| checkpoint.summary.replace(&it.text, ""))
}

fn early_rules() -> Line {
    let mut score = Score::default();
    for seed in 0..4 {
        let session = Session::from(Recipe { steps_per_request: 1, ..Recipe::new(seed, 6_000_000) }.session());
        let stop = session.stops().find(|stop| stop.user_messages().len() >= 300).expect("300 user messages");
        score += Score::of(&RULES.map(str::to_owned), &stop.digest().summary);
    }
    Line::new("Memory: early rules among 300 user messages or more", "", score).target("100%", score.0 == score.1)
}
