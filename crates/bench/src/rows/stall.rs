//! Stall: the longest that Pi's event loop stands still on a 25 MB session, which is when typing would lag.

use std::time::Duration;

use testkit::{Model, Pi, Setup, generate, json};

use crate::inside::{TAKE, WATCH, number, recall_time};
use crate::sample::{Bench, CONSTANT, MB, assert_compacted_by, verified};
use crate::table::{Line, ms};

/// Each with its limit in milliseconds. A compaction is rare, so it may take longer.
const PHASES: [(&str, f64); 3] =
    [("after the start", 50.0), ("the first search", 50.0), ("a compaction of 150k tokens", 100.0)];
const CONTEXT_BYTES: usize = 700_000;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let mut session = generate::session(4, 25 * MB);
    let earliest = session.lines.len() - session.lines.len() * CONTEXT_BYTES / (25 * MB);
    let cut = session.lines[..earliest].iter().rposition(|entry| entry["message"]["role"] == "user");
    session.compaction("The work so far.", cut.expect("a user message"), json!({})).user("Go on").assistant("Done.");
    let start = |setup: Setup| setup.model(Model::new("mock/chat").window(1_000_000)).session(&session).start();
    let figures = bench.medians::<6>(|| {
        let both = [stalls(&start(Pi::stock().extension(CONSTANT)), false), stalls(&start(verified()), true)];
        both.as_flattened().try_into().expect("three figures each")
    });
    let line = |(phase, &(name, limit)): (usize, &(&str, f64))| {
        let (theirs, ours) = (figures[phase], figures[PHASES.len() + phase]);
        Line::new(format!("Stall, 25 MB: {name}"), format!("{} (constant extension)", ms(theirs)), ms(ours))
            .target(&format!("{limit} ms at most"), ours <= limit)
    };
    PHASES.iter().enumerate().map(line).collect()
}

fn stalls(pi: &Pi, is_ours: bool) -> [f64; 3] {
    pi.eval(WATCH);
    std::thread::sleep(Duration::from_millis(500));
    let idle = number(pi, TAKE);
    if is_ours {
        recall_time(pi, "migrations");
    }
    let search = number(pi, TAKE);
    pi.compact().expect("the session compacts");
    let compaction = number(pi, TAKE);
    if is_ours {
        assert_compacted_by(pi, "verified");
    }
    [idle, search, compaction]
}
