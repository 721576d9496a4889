//! Start: from the launch of Pi to its first answer, with our packages and with one empty extension.

use testkit::{Pi, Setup, generate};

use crate::sample::{Bench, MB, millis, verified};
use crate::table::{Line, ms};

pub fn measure(bench: &Bench) -> Vec<Line> {
    let empty = || Pi::stock().extension("export default () => {};");
    let largest = bench.sessions.iter().max_by_key(|path| path.metadata().map_or(0, |file| file.len()));
    let largest = largest.filter(|path| path.metadata().is_ok_and(|file| file.len() >= MB as u64));
    let resume = |setup: Setup| match largest {
        Some(path) => setup.session_file(path),
        None => setup.session(&generate::session(1, MB)),
    };
    let line = |name: &str, setups| {
        let [empty, added] = compare(bench, setups);
        let share = 100.0 * added / empty;
        let line = Line::new(
            format!("Start: {name}"),
            format!("{} (empty extension)", ms(empty)),
            format!("{added:+.0} ms ({share:+.1}%)"),
        );
        line.target("+10% at most", share <= 10.0)
    };
    let session = if largest.is_some() { "the largest real session" } else { "1 MB" };
    vec![
        line("every package", [empty(), Pi::with(&testkit::packed())]),
        line(&format!("configured, resuming {session}"), [resume(empty()), resume(verified())]),
    ]
}

/// The first Pi's time, and what the second adds to it.
fn compare(bench: &Bench, setups: [Setup; 2]) -> [f64; 2] {
    // Restarted in place, as a user's Pi is: an extension at a new path would be compiled anew.
    let mut pis = setups.map(|setup| setup.without_probe().start());
    bench.medians(|| {
        let [empty, ours] = pis.each_mut().map(|pi| {
            pi.restart();
            let time = millis(pi.start_time());
            // Else its work after the start would slow the other down.
            pi.quit();
            time
        });
        [empty, ours - empty]
    })
}
