//! Magic8ball: our own time in one decision, and a search of a tree beside ripgrep.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use testkit::{Model, Pi, generate, json};

use crate::inside::number;
use crate::sample::{Bench, millis};
use crate::table::{Line, ms};

const FILES: usize = 5_000;
const SOUGHT: &str = "a rare needle";

/// Both models answer at once, inside Pi, and the evidence tools are called without Pi's hooks.
const SET_UP: &str = r#"
    const usage = { input: 900, output: 500, cacheRead: 0, cacheWrite: 0, totalTokens: 1400, cost: { total: 0 } };
    const calls = (all) => Object.entries(all).map(([id, it]) => ({ type: "toolCall", id, name: `magic8ball_${id}`, arguments: it }));
    const value = ["A fact of an ordinary length, which tells the choices apart."];
    const replies = [
        calls({ list: { path: "src/0" }, read: { path: "src/0/0/0.rs" } }),
        calls({ set_goal: { value: value[0] }, set_constraints: { value }, set_observations: { value },
            set_evidence: { value: [{ fact: value[0], source: "e2" }] }, set_uncertainties: { value } }),
        [],
    ];
    ctx.modelRegistry.streamSimple = (_, { messages }) => {
        const content = replies[messages.filter((it) => it.role === "assistant").length];
        return { async *[Symbol.asyncIterator]() {}, result: async () => ({ role: "assistant", stopReason: content.length ? "toolUse" : "stop", content, usage }) };
    };
    const decision = { type: "choice", choice: "a", confidence: 1, probabilities: { a: 1, b: 0, insufficient_evidence: 0 } };
    ctx.modelRegistry.classify = async () => ({ stopReason: "stop", answers: { decision }, usage });
    const run = (name, input) => runner.getToolDefinition(name).execute("bench", input, undefined, () => {}, context);
    const context = Object.create(ctx, { executeTool: { value: async (name, input) => ({ result: await run(name, input) }) } });
    globalThis.timeTool = async (name, input, expected) => {
        const start = performance.now();
        const { text } = (await run(name, input)).content[0];
        const time = performance.now() - start;
        if (!text.includes(expected)) throw new Error(text);
        return time;
    };"#;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let model = |id| json!({"provider": "mock", "model": id});
    let pi = Pi::with(&["magic8ball"])
        .model(Model::classifier("mock/judge"))
        .agent_file("magic8ball.json", json!({"builder": model("cheap"), "classifier": model("judge")}))
        .session(&generate::session(1, 1_000_000))
        .project_file(".gitignore", "target/\n*.log\n/dist\n**/cache\n")
        .start();
    for file in 0..FILES {
        let text = generate::source(file as u64, 500 + file % 16 * 1_000) + if file % 500 == 499 { SOUGHT } else { "" };
        pi.home.write_project(&format!("src/{}/{}/{file}.rs", file / 200, file / 10 % 20), text);
    }
    pi.eval(SET_UP);
    vec![decision(bench, &pi), search(bench, &pi)]
}

fn decision(bench: &Bench, pi: &Pi) -> Line {
    let question = json!({"question": "Which?", "responses": {"a": "One", "b": "The other"}});
    let [time] =
        bench.medians(|| [number(pi, &format!("return timeTool('magic8ball', {question}, 'orderSensitive')"))]);
    Line::new("Magic8ball: a decision", "", ms(time)).target("under 10 ms", time < 10.0)
}

fn search(bench: &Bench, pi: &Pi) -> Line {
    let code = format!("return timeTool('magic8ball_search', {{ path: '.', text: '{SOUGHT}' }}, '4999.rs')");
    let [theirs, ours] = bench.medians(|| [ripgrep(&pi.home.project).unwrap_or(f64::NAN), number(pi, &code)]);
    let measure = "Magic8ball: a search of 5,000 files";
    if theirs.is_nan() {
        return Line::new(measure, "ripgrep is not installed", ms(ours));
    }
    Line::new(measure, format!("{} (ripgrep)", ms(theirs)), format!("{} ({:.1}x)", ms(ours), ours / theirs))
        .target("3x at most", ours <= 3.0 * theirs)
}

fn ripgrep(folder: &Path) -> Option<f64> {
    let start = Instant::now();
    let arguments = ["--no-config", "--no-require-git", "--fixed-strings", "--line-number", SOUGHT, "."];
    let output = Command::new("rg").args(arguments).current_dir(folder).output().ok()?;
    assert!(output.status.success(), "ripgrep found nothing");
    Some(millis(start.elapsed()))
}
