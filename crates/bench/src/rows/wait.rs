//! Wait: the longest pause between two steps of a run that crosses Pi's threshold, less the usual pause.

use std::time::Duration;

use testkit::{Model, Pi, Reply, Setup, generate, json};

use crate::Bench;
use crate::sample::{assert_compacted_by, median, millis, verified};
use crate::table::{Line, ms};

const SUMMARISER: Duration = Duration::from_secs(10);
/// A step takes this long and adds 2,000 tokens, which is faster than real agents fill their context.
const STEP: Duration = Duration::from_millis(1500);
const STEPS: usize = 32;

pub fn measure(_: &Bench) -> Vec<Line> {
    let (stock, ours) = (longest_pause(&run(Pi::stock())), run(verified()));
    assert_compacted_by(&ours, "verified");
    let ours = longest_pause(&ours);
    vec![Line::new("Wait: with a 10 s summariser", ms(stock), ms(ours)).target("1/100 of stock", ours <= stock / 100.0)]
}

fn run(setup: Setup) -> Pi {
    let file = |step: usize| format!("src/part_{step}.rs");
    let setup =
        (0..STEPS).fold(setup, |setup, step| setup.project_file(&file(step), generate::source(step as u64, 8000)));
    let setup = setup.model(Model::new("mock/chat").window(128_000)).session(&generate::session(4, 300_000));
    let mut steps = (0..STEPS).map(move |step| Reply::tool("read", json!({"path": file(step)})));
    let script = move |request: &testkit::Request| match request.is_summary() {
        true => Reply::usual(request).after(SUMMARISER),
        false => steps.next().unwrap_or_else(|| Reply::usual(request)).after(STEP),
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
