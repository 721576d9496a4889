//! Wait: the longest pause between two steps of a run that crosses Pi's threshold, less the usual pause.

use std::time::Duration;

use testkit::{Model, Pi, Reply, Setup, generate, json};

use crate::sample::{Bench, assert_compacted_by, median, millis, verified};
use crate::table::{Line, ms};

const SUMMARISER: Duration = Duration::from_secs(10);

/// How a run grows.
struct Pace {
    name: &'static str,
    steps: usize,
    /// The size of the file that each step reads.
    bytes: usize,
    time: Duration,
    /// Our pause may be stock Pi's divided by this.
    target: f64,
}

/// Both fill the context faster than real agents do.
const PACES: [Pace; 2] = [
    Pace { name: "2k", steps: 32, bytes: 8000, time: Duration::from_millis(1500), target: 100.0 },
    Pace { name: "10k", steps: 12, bytes: 40_000, time: Duration::from_secs(2), target: 10.0 },
];

pub fn measure(_: &Bench) -> Vec<Line> {
    let line = |pace: &Pace| {
        let (stock, ours) = (longest_pause(&run(Pi::stock(), pace)), run(verified(), pace));
        assert_compacted_by(&ours, "verified");
        let ours = longest_pause(&ours);
        Line::new(format!("Wait: steps of {} tokens, a 10 s summariser", pace.name), ms(stock), ms(ours))
            .target(&format!("1/{} of stock", pace.target), ours <= stock / pace.target)
    };
    PACES.iter().map(line).collect()
}

fn run(setup: Setup, &Pace { steps, bytes, time, .. }: &Pace) -> Pi {
    let file = |step: usize| format!("src/part_{step}.rs");
    let setup =
        (0..steps).fold(setup, |setup, step| setup.project_file(&file(step), generate::source(step as u64, bytes)));
    // The run reaches the threshold after about two thirds of its steps.
    let earlier = generate::session(4, 480_000 - steps * bytes * 7 / 10);
    let setup = setup.model(Model::new("mock/chat").window(128_000)).session(&earlier);
    let mut steps = (0..steps).map(move |step| Reply::tool("read", json!({"path": file(step)})));
    let script = move |request: &testkit::Request| match request.is_summary() {
        true => Reply::usual(request).after(SUMMARISER),
        false => steps.next().unwrap_or_else(|| Reply::usual(request)).after(time),
    };
    let pi = setup.script(script).start();
    let mark = pi.begin("Review every part.");
    // In two waits, since the whole run may outlast the testkit's patience for one.
    pi.provider.wait_for(|request| request.is_summary());
    pi.settle(mark);
    pi
}

fn longest_pause(pi: &Pi) -> f64 {
    let steps: Vec<_> = pi.provider.requests().into_iter().filter(|request| !request.is_summary()).collect();
    assert!(steps.windows(2).any(|pair| pair[1].tokens < pair[0].tokens), "no compaction fell between two steps");
    let gaps: Vec<_> = steps.windows(2).map(|pair| millis(pair[1].at - pair[0].at)).collect();
    gaps.iter().copied().fold(0.0, f64::max) - median(gaps)
}
