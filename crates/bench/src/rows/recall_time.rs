//! Recall time: a repeated query on a 25 MB branch, beside `includes` over the same texts in JavaScript.

use testkit::{generate, json};

use crate::inside::{number, recall_time};
use crate::sample::{Bench, MB, digest};
use crate::table::{Line, ms};

pub const QUERIES: [(&str, &str); 3] = [
    ("a rare word", "migrations"),
    ("an identifier", "validate_refund_quota"),
    ("three common words", "invoice rows filter"),
];

const COLLECT: &str = r#"globalThis.texts = ctx.sessionManager.getBranch()
    .flatMap((entry) => entry.message?.content ?? [])
    .map((block) => block.text ?? JSON.stringify(block.arguments ?? ""));"#;

const SCAN: &str = r#"const words = query.split(" ");
    const start = performance.now();
    globalThis.hits = globalThis.texts.filter((text) => words.every((word) => text.includes(word)));
    return performance.now() - start;"#;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let pi = digest().session(&generate::session(4, 25 * MB)).start();
    pi.eval(COLLECT);
    let repeated = QUERIES.map(|(kind, query)| {
        let scan = format!("const query = {}; {SCAN}", json!(query));
        let [includes, ours] = bench.medians(|| [number(&pi, &scan), recall_time(&pi, query)]);
        Line::new(format!("Recall time: {kind}, repeated"), format!("{} (includes)", ms(includes)), ms(ours))
            .target("no slower", ours <= includes)
    });
    repeated.into()
}
