//! Digest time: the first `compact` over RPC, less what Pi takes with an extension that returns a constant.

use std::time::Instant;

use testkit::{Pi, Setup, generate};

use crate::Bench;
use crate::sample::{CONSTANT, MB, assert_compacted_by, digest, millis};
use crate::table::{Line, ms};

pub fn measure(bench: &Bench) -> Vec<Line> {
    let session = generate::session(1, MB);
    let time = |setup: Setup, method: Option<&str>| {
        let pi = setup.session(&session).model(testkit::Model::new("mock/chat").window(1_000_000)).start();
        let start = Instant::now();
        pi.compact().expect("the session compacts");
        let time = millis(start.elapsed());
        method.inspect(|method| assert_compacted_by(&pi, method));
        time
    };
    let [constant, stock, ours] = bench.medians(|| {
        [time(Pi::stock().extension(CONSTANT), None), time(Pi::stock(), None), time(digest(), Some("digest"))]
    });
    let (stock, ours) = (stock - constant, ours - constant);
    let measure = format!("Digest time: 1 MB, less Pi's own {}", ms(constant));
    vec![Line::new(measure, ms(stock), ms(ours)).target("1/10 of stock", ours <= stock / 10.0)]
}
