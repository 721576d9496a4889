//! Each turn: the time inside our handlers for one step of a run when nothing is due. Empty handlers take none.

use testkit::{Reply, generate, json};

use crate::inside::{handler_time, time_handlers};
use crate::sample::{Bench, MB, verified};
use crate::table::{Line, ms};

const STEPS: usize = 20;

pub fn measure(bench: &Bench) -> Vec<Line> {
    [1, 25].map(|megabytes| line(bench, megabytes)).into()
}

fn line(bench: &Bench, megabytes: usize) -> Line {
    let mut session = generate::session(1, megabytes * MB);
    let cut = session.lines.iter().rposition(|entry| entry["message"]["role"] == "user").expect("a user message");
    session.compaction("The work so far.", cut, json!({}));
    let step = |_| Reply::tool("read", json!({"path": "note.txt"}));
    let setup = verified().session(&session).project_file("note.txt", "A short note.");
    let pi = setup.script(move |request| Reply::steps(request, STEPS - 1, step)).start();
    // Some handlers are only there once a run has begun.
    pi.prompt("Warm up");
    time_handlers(&pi);
    let [time] = bench.medians(|| {
        let before = handler_time(&pi);
        pi.prompt("Go on");
        [(handler_time(&pi) - before) / STEPS as f64]
    });
    assert_eq!(pi.compactions().len(), 1, "nothing was due");
    Line::new(format!("Each turn: {megabytes} MB session"), "", ms(time)).target("1 ms at most", time <= 1.0)
}
