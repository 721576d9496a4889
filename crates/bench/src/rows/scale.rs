//! Scale: the time and memory of a digest and a first search, at 2.5 MB and at 25 MB.

use testkit::{Draft, Pi, generate};

use crate::inside::{handler_time, memory, recall_time, time_handlers};
use crate::sample::{Bench, CONSTANT, MB, unindexed};
use crate::table::{Line, ms};

const LARGE: usize = 25 * MB;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let [small, large] = [LARGE / 10, LARGE].map(|bytes| generate::session(4, bytes));
    let baseline = Pi::stock().extension(CONSTANT).session(&large).start();
    baseline.compact().expect("the session compacts");
    let without_us = memory(&baseline);
    drop(baseline);

    let [short, long, bytes] = bench.medians(|| {
        let ([short, _], [long, bytes]) = (work(&small), work(&large));
        [short, long, bytes]
    });
    let (growth, extra) = (long / short, (bytes - without_us) / MB as f64);
    vec![
        Line::new("Scale: time, from 2.5 MB to 25 MB", "", format!("{} to {} ({growth:.1}x)", ms(short), ms(long)))
            .target("12x at most", growth <= 12.0),
        Line::new("Scale: extra memory at 25 MB", "", format!("{extra:.1} MB"))
            .target("below 25 MB", extra < (LARGE / MB) as f64),
    ]
}

/// Our milliseconds, and all the bytes that Pi holds afterwards.
fn work(session: &Draft) -> [f64; 2] {
    let pi = unindexed(session);
    time_handlers(&pi);
    assert_eq!(pi.compact().expect("the session compacts")["details"]["method"], "digest");
    // The tool is offered once the settings have been seen.
    pi.command("/compaction-model on");
    [handler_time(&pi) + recall_time(&pi, "migrations"), memory(&pi)]
}
