//! Digest time: the first `compact` over RPC, less what Pi takes with an extension that returns a constant.

use std::time::Instant;

use testkit::{Pi, Setup, generate};

use crate::Bench;
use crate::sample::{CONSTANT, MB, assert_compacted_by, digest, millis, unindexed};
use crate::table::{Line, ms};

pub fn measure(bench: &Bench) -> Vec<Line> {
    let session = generate::session(1, MB);
    let open = |setup: Setup| setup.session(&session).model(testkit::Model::new("mock/chat").window(1_000_000)).start();
    let time = |pi: Pi, method: Option<&str>| {
        let start = Instant::now();
        pi.compact().expect("the session compacts");
        let time = millis(start.elapsed());
        method.inspect(|method| assert_compacted_by(&pi, method));
        time
    };
    let [constant, stock, ours, cold] = bench.medians(|| {
        let [constant, stock] = [Pi::stock().extension(CONSTANT), Pi::stock()].map(|setup| time(open(setup), None));
        [constant, stock, time(open(digest()), Some("digest")), time(unindexed(&session), Some("digest"))]
    });
    let [stock, ours, cold] = [stock, ours, cold].map(|time| time - constant);
    vec![
        Line::new(format!("Digest time: 1 MB, less Pi's own {}", ms(constant)), ms(stock), ms(ours))
            .target("1/10 of stock", ours <= stock / 10.0),
        Line::new("Digest time: with nothing indexed at the start", ms(stock), ms(cold)),
    ]
}
