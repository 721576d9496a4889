//! Project recall: a search of 200 MB of other sessions, beside ripgrep on the same files.

use std::process::Command;
use std::time::Instant;

use replay::ours;
use testkit::{generate, json};

use super::recall_time::QUERIES;
use crate::inside::{TAKE, WATCH, memory, number, recall_time_in};
use crate::sample::{Bench, MB, millis};
use crate::table::{Line, ms};

const SESSIONS: u64 = 100;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let pi = ours(json!({"method": "digest", "recall": "project"})).start();
    let (folder, cwd) = (pi.home.session().with_file_name(""), pi.home.project.to_string_lossy());
    let write = |seed| {
        let (path, session) = (folder.join(format!("{seed}.jsonl")), generate::session(seed, 2 * MB));
        std::fs::write(&path, session.file(&cwd)).expect("a writable folder");
        path
    };
    let paths: Vec<_> = (0..SESSIONS).map(write).collect();
    let ripgrep = |query: &str| {
        let (mut command, start) = (Command::new("rg"), Instant::now());
        command.args(["--ignore-case", "--count"]).args(query.split(' ').flat_map(|word| ["-e", word])).args(&paths);
        assert!(command.output().expect("this measure needs ripgrep on PATH").status.success());
        millis(start.elapsed())
    };
    let (before, mut longest) = (memory(&pi), 0.0_f64);
    pi.eval(WATCH);
    let mut lines = Vec::from(QUERIES.map(|(kind, query)| {
        let [theirs, ours, stall] = bench.medians(|| {
            let theirs = ripgrep(query);
            number(&pi, TAKE);
            [theirs, recall_time_in(&pi, "project", query), number(&pi, TAKE)]
        });
        longest = longest.max(stall);
        Line::new(format!("Project recall, 200 MB: {kind}"), format!("{} (ripgrep)", ms(theirs)), ms(ours))
            .target("3 times at most", ours <= 3.0 * theirs)
    }));
    let grown = (memory(&pi) - before) / MB as f64;
    lines.extend([
        Line::new("Project recall, 200 MB: stall", "", ms(longest)).target("50 ms at most", longest <= 50.0),
        Line::new("Project recall, 200 MB: memory", "", format!("{grown:.0} MB more"))
            .target("under 50 MB", grown < 50.0),
    ]);
    lines
}
