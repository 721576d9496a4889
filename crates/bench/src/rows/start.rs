//! Start: from the launch of Pi to its first answer, with all our packages and with one empty extension.

use testkit::{Pi, Setup};

use crate::Bench;
use crate::sample::millis;
use crate::table::{Line, ms};

pub fn measure(bench: &Bench) -> Vec<Line> {
    let time = |setup: Setup| millis(setup.without_probe().start().start_time());
    let packages = testkit::packed();
    let [empty, all] =
        bench.medians(|| [time(Pi::stock().extension("export default () => {};")), time(Pi::with(&packages))]);
    let added = 100.0 * (all / empty - 1.0);
    let measure = format!("Start: {} of our packages", packages.len());
    let line = Line::new(measure, format!("{} (empty extension)", ms(empty)), format!("{} ({added:+.1}%)", ms(all)));
    vec![line.target("+10% at most", added <= 10.0)]
}
