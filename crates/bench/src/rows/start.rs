//! Start: from the launch of Pi to its first answer, with our packages and with one empty extension.

use testkit::Pi;

use crate::Bench;
use crate::sample::millis;
use crate::table::{Line, ms};

pub fn measure(bench: &Bench) -> Vec<Line> {
    let packages = testkit::packed();
    // Restarted in place, as a user's Pi is: an extension at a new path would be compiled anew.
    let mut pis = [Pi::stock().extension("export default () => {};"), Pi::with(&packages)]
        .map(|setup| setup.without_probe().start());
    let [empty, added] = bench.medians(|| {
        let [empty, ours] = pis.each_mut().map(|pi| {
            pi.restart();
            millis(pi.start_time())
        });
        [empty, ours - empty]
    });
    let share = 100.0 * added / empty;
    let measure = format!("Start: with {}", packages.join(", "));
    let line = Line::new(measure, format!("{} (empty extension)", ms(empty)), format!("{added:+.0} ms ({share:+.1}%)"));
    vec![line.target("+10% at most", share <= 10.0)]
}
