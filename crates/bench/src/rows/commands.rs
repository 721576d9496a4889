//! Commands: what the user waits for after typing, with 2,000 models in the catalog and a 25 MB session.

use testkit::{Model, generate, json};

use crate::inside::number;
use crate::sample::{Bench, MB, verified};
use crate::table::{Line, ms};

const MODELS: usize = 2_000;

/// `picker` opens the terminal's picker on a stand-in for the screen, draws it, and times `keys` with a draw after each.
const SET_UP: &str = r#"
    const command = runner.getCommand("compaction-model");
    const timed = async (work) => { const start = performance.now(); await work(); return performance.now() - start; };
    globalThis.run = (words) => timed(() => command.handler(words, ctx));
    globalThis.complete = (typed) => timed(async () => (await command.getArgumentCompletions(typed)).length);
    globalThis.picker = async (keys) => {
        let time;
        const start = performance.now();
        const custom = async (make) => {
            const screen = make({ terminal: { rows: 40 }, requestRender() {} }, { fg: (_, text) => text }, { matches: () => false }, () => {});
            screen.render(80);
            time = keys ? await timed(() => [...keys].forEach((key) => (screen.handleInput(key), screen.render(80)))) / keys.length : performance.now() - start;
            screen.dispose();
        };
        await command.handler("", Object.create(ctx, { mode: { value: "tui" }, ui: { value: { custom } } }));
        return time;
    };"#;

pub fn measure(bench: &Bench) -> Vec<Line> {
    let model = |index| Model::new(&format!("provider{}/model-{index}-large", index % 20));
    let pi = (0..MODELS).map(model).fold(verified(), |setup, model| setup.model(model));
    let mut session = generate::session(1, 25 * MB);
    let cut = session.lines.len() - session.lines.len() / 50;
    let pi = pi.session(session.compaction("The work so far.", cut, json!({}))).start();
    pi.eval(SET_UP);
    let cases = [
        ("show", "run('show')"),
        ("status", "run('status')"),
        ("a save", "run('ahead on')"),
        ("preview", "run('preview')"),
        ("completing a model", "complete('session mod1')"),
        ("opening the picker", "picker('')"),
        ("a key in the picker", "picker('mod12')"),
    ];
    let line = |(name, code)| {
        let [time] = bench.medians(|| [number(&pi, &format!("return {code}"))]);
        Line::new(format!("Command: {name}"), "", ms(time)).target("50 ms at most", time <= 50.0)
    };
    cases.map(line).into()
}
