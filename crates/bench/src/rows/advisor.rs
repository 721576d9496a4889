//! Advisor: our own time in one call, early and late in a consultation. The provider answers at once, inside Pi.

use testkit::{Pi, generate, json};

use crate::inside::number;
use crate::sample::Bench;
use crate::table::{Line, ms};

const SET_UP: &str = r#"
    const usage = { input: 900, output: 500, cacheRead: 0, cacheWrite: 0, totalTokens: 1400, cost: { total: 0 } };
    const reply = { stopReason: "stop", content: [{ type: "text", text }], usage };
    ctx.modelRegistry.streamSimple = () => ({ async *[Symbol.asyncIterator]() {}, result: async () => reply });
    globalThis.timeTurn = async (turn) => {
        let session, time;
        for (let taken = 0; taken < turn; taken++) {
            const start = performance.now();
            const input = session ? { message: text, session } : { message: text };
            const { details } = await runner.getToolDefinition("advisor").execute("bench", input, undefined, () => {}, ctx);
            time = performance.now() - start;
            if (!details.ok) throw new Error(JSON.stringify(details));
            session = details.session;
        }
        return time;
    };"#;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let settings = json!({"model": {"provider": "mock", "model": "cheap"}});
    let pi =
        Pi::with(&["advisor"]).agent_file("advisor.json", settings).session(&generate::session(1, 1_000_000)).start();
    pi.eval(&format!("const text = {}; {SET_UP}", json!(generate::source(1, 2_000))));
    let line = |turn| {
        let [time] = bench.medians(|| [number(&pi, &format!("return timeTurn({turn})"))]);
        Line::new(format!("Advisor: a call at turn {turn}"), "", ms(time)).target("under 5 ms", time < 5.0)
    };
    [1, 100].map(line).into()
}
