//! The largest session that we are tried on, once.

use testkit::{Pi, generate};

use crate::Bench;
use crate::inside::{handler_time, memory, recall_time, time_handlers};
use crate::sample::{CONSTANT, MB, unindexed};
use crate::table::{Line, ms};

pub fn measure(_: &Bench) -> Vec<Line> {
    let session = generate::session(5, 250 * MB);
    let without_us = memory(&Pi::stock().extension(CONSTANT).session(&session).start());
    let pi = unindexed(&session);
    time_handlers(&pi);
    pi.compact().expect("the session compacts");
    let digest = handler_time(&pi);
    pi.command("/compaction-model on");
    let [first, again] = [(); 2].map(|()| ms(recall_time(&pi, "migrations")));
    vec![
        Line::new("250 MB: indexing and a digest", "", ms(digest)),
        Line::new("250 MB: the first search, and the next", "", format!("{first}, {again}")),
        Line::new("250 MB: extra memory", "", format!("{:.0} MB", (memory(&pi) - without_us) / MB as f64)),
    ]
}
