//! Endurance: how memory grows over many compactions in one Pi. Pi itself keeps every entry.

use testkit::{Pi, Reply, Setup, generate, json};

use crate::inside::memory;
use crate::sample::{Bench, CONSTANT, MB, assert_compacted_by, verified};
use crate::table::Line;

const EARLY: usize = 20;
const LATE: usize = 200;

pub fn measure(_: &Bench) -> Vec<Line> {
    let [theirs, ours] =
        [held(Pi::stock().extension(CONSTANT), false), held(verified(), true)].map(|[early, late]| late - early);
    let measure = format!("Endurance: memory growth from compaction {EARLY} to {LATE}");
    let line = Line::new(measure, format!("{theirs:+.1} MB (constant extension)"), format!("{ours:+.1} MB"));
    vec![line.target("twice that at most", ours <= 2.0 * theirs)]
}

fn held(setup: Setup, is_ours: bool) -> [f64; 2] {
    let script = |request: &_| Reply::steps(request, 2, |_| Reply::tool("read", json!({"path": "a.rs"})));
    let setup = setup.project_file("a.rs", generate::source(1, 12_000)).script(script);
    let pi = setup.settings(json!({"compaction": {"keepRecentTokens": 1}})).start();
    [EARLY, LATE - EARLY].map(|rounds| {
        for _ in 0..rounds {
            pi.prompt("Go on.");
            pi.compact().expect("the session compacts");
        }
        if is_ours {
            assert_compacted_by(&pi, "verified");
        }
        memory(&pi) / MB as f64
    })
}
