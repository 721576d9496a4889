//! Each run's figures, their means, and the ratios to the baselines.

use std::path::PathBuf;

use replay::{CLAUDE, Played};
use serde::{Deserialize, Serialize};

use crate::System;

const BASELINES: [System; 2] = [System::None, System::Stock];

/// The figures of a finished run.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    passed: usize,
    failed: usize,
    steps: usize,
    compactions: usize,
    recalls: usize,
    /// The tokens of each request of the agent's that was smaller than the one before.
    context_left: Vec<usize>,
    dollars: f64,
    /// Where the agent's work is.
    project: PathBuf,
}

impl Outcome {
    pub fn new(played: &Played, (passed, failed): (usize, usize), recalls: usize, project: PathBuf) -> Self {
        let sizes: Vec<_> = played.steps().map(|step| step.input).collect();
        let context_left = sizes.windows(2).filter(|pair| pair[1] < pair[0]).map(|pair| pair[1]).collect();
        let (compactions, dollars) = (played.checkpoints.len(), CLAUDE.dollars(&played.charges));
        Self { passed, failed, steps: sizes.len(), compactions, recalls, context_left, dollars, project }
    }
}

/// Each system comes with its runs, by name.
pub fn render(systems: &[(System, Vec<(String, Outcome)>)]) -> String {
    let all = |system: System| -> Vec<&Outcome> {
        systems.iter().filter(|it| it.0 == system).flat_map(|it| &it.1).map(|run| &run.1).collect()
    };
    let mut text =
        line("", ["Tests passed", "Steps", "Compactions", "Recall calls", "Context left", "Cost"].map(Into::into));
    for (system, runs) in systems.iter().filter(|it| !it.1.is_empty()) {
        text.extend(runs.iter().map(|(name, run)| line(&format!("{} {name}", system.name()), means(&[run]))));
        if runs.len() > 1 {
            text += &line(&format!("  mean of {}", runs.len()), means(&all(*system)));
        }
        for baseline in BASELINES.into_iter().take_while(|it| it != system).filter(|&it| !all(it).is_empty()) {
            let ratio = |of: fn(&Outcome) -> f64| format!("{:.2}", mean(&all(*system), of) / mean(&all(baseline), of));
            let mut cells: [String; 6] = Default::default();
            (cells[1], cells[5]) = (ratio(|it| it.steps as f64), ratio(|it| it.dollars));
            text += &line(&format!("  over {}", baseline.name()), cells);
        }
    }
    text
}

fn line(name: &str, cells: [String; 6]) -> String {
    format!("{name:20}{}\n", cells.map(|cell| format!("{cell:>16}")).concat())
}

fn means(runs: &[&Outcome]) -> [String; 6] {
    let count = |of: fn(&Outcome) -> usize| ((mean(runs, |run| of(run) as f64) * 10.0).round() / 10.0).to_string();
    let left = || runs.iter().flat_map(|run| &run.context_left).map(|tokens| (tokens + 500) / 1_000);
    [
        format!("{} of {}", count(|it| it.passed), count(|it| it.passed + it.failed)),
        count(|it| it.steps),
        count(|it| it.compactions),
        count(|it| it.recalls),
        left().min().zip(left().max()).map_or(String::new(), |(least, most)| format!("{least}k to {most}k")),
        format!("${:.2}", mean(runs, |it| it.dollars)),
    ]
}

fn mean(runs: &[&Outcome], of: impl Fn(&Outcome) -> f64) -> f64 {
    runs.iter().map(|run| of(run)).sum::<f64>() / runs.len() as f64
}
