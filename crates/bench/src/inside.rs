//! Measurements that are taken inside Pi's process.

use testkit::{Pi, json};

/// From now on, notes the longest that the event loop stands still.
pub const WATCH: &str = r#"let last = performance.now();
    globalThis.longest = 0;
    setInterval(() => {
        globalThis.longest = Math.max(globalThis.longest, performance.now() - last);
        last = performance.now();
    }, 1).unref();"#;
/// Gives that in milliseconds, and starts anew.
pub const TAKE: &str = r#"await new Promise((resolve) => setTimeout(resolve, 20));
    const longest = globalThis.longest;
    globalThis.longest = 0;
    return longest;"#;

/// From now on, adds up the time that the extensions' event handlers take.
pub fn time_handlers(pi: &Pi) {
    pi.eval(
        r#"globalThis.spent = 0;
        for (const handlers of runner.extensions.filter((it) => it.path.includes("ferropi")).flatMap((it) => [...it.handlers.values()])) {
            handlers.forEach((handler, index) => handlers[index] = async (...args) => {
                const start = performance.now();
                try { return await handler(...args); } finally { globalThis.spent += performance.now() - start; }
            });
        }"#,
    );
}

/// The milliseconds since [`time_handlers`].
pub fn handler_time(pi: &Pi) -> f64 {
    number(pi, "return globalThis.spent")
}

/// The milliseconds that one call of `session_recall` takes. It must find something.
pub fn recall_time(pi: &Pi, query: &str) -> f64 {
    recall_time_in(pi, "session", query)
}

pub fn recall_time_in(pi: &Pi, scope: &str, query: &str) -> f64 {
    let code = r#"const tool = runner.getToolDefinition("session_recall");
        const start = performance.now();
        const result = await tool.execute("bench", { query, scope }, undefined, undefined, ctx);
        const time = performance.now() - start;
        if (result.isError || result.content[0].text.length < 300) throw new Error(JSON.stringify(result));
        return time;"#;
    number(pi, &format!("const [query, scope] = {}; {code}", json!([query, scope])))
}

/// The bytes that JavaScript and wasm hold after a garbage collection. Wasm memory never shrinks, so its peak counts.
pub fn memory(pi: &Pi) -> f64 {
    number(
        pi,
        r#"process.getBuiltinModule("v8").setFlagsFromString("--expose-gc");
        const collect = process.getBuiltinModule("vm").runInNewContext("gc");
        collect();
        collect();
        return process.memoryUsage().heapUsed + process.memoryUsage().external;"#,
    )
}

pub fn number(pi: &Pi, code: &str) -> f64 {
    pi.eval(code).as_f64().expect("a number")
}
