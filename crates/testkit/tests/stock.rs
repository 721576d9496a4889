//! The testkit does what it says, on a Pi with none of our packages.

use testkit::{Answer, Gate, Model, Pi, Reply, SUMMARY, Setup, generate, json, needs, real_sessions};

const ASKS: &str = r#"export default (pi) => pi.registerCommand("ask", {
  getArgumentCompletions: (typed) => [{ value: `${typed}!`, label: "loud" }],
  handler: async (_, ctx) => ctx.ui.notify(`got ${await ctx.ui.select("Which fruit?", ["an apple", "a pear"])}`),
});"#;

#[test]
fn a_scripted_model_calls_real_tools() {
    let pi = Pi::stock()
        .project_file("note.txt", "from the disk")
        .script(|request| Reply::steps(request, 2, |_| Reply::tool("read", json!({"path": "note.txt"}))))
        .start();
    let run = pi.prompt("Read it");
    assert_eq!(run.tool_results(), ["from the disk", "from the disk"]);
    assert_eq!(run.answer().unwrap(), "Done.");
    assert_eq!(pi.provider.last().index, 2);
    assert!(pi.tools().contains(&"read".to_owned()));
}

fn check_compacts(setup: Setup) {
    let pi = setup.start();
    // Pi refuses to compact twice in a row.
    if pi.entries().iter().rfind(|it| it["type"] == "message" || it["type"] == "compaction").unwrap()["type"]
        != "message"
    {
        (0..2).for_each(|_| _ = pi.prompt(&"More to read. ".repeat(4_000)));
    }
    let before = pi.compactions().len();
    assert!(pi.compact().unwrap()["summary"].as_str().unwrap().contains(SUMMARY));
    assert_eq!(pi.compactions().len(), before + 1);
    assert!(pi.provider.last().is_summary());
}

#[test]
fn a_generated_session_compacts() {
    check_compacts(Pi::stock().session(&generate::session(1, 300_000)));
}

#[needs(sessions)]
#[test]
fn real_sessions_compact() {
    real_sessions().iter().for_each(|path| check_compacts(Pi::stock().session_file(path)));
}

#[test]
fn pi_takes_a_refusal_of_dense_text_for_an_overflow() {
    let session = generate::session(1, 200_000);
    let pi = Pi::stock().model(Model::new("mock/chat").window(80_000)).session(&session).start();
    let run = pi.prompt(&"漢".repeat(60_000));
    assert!(pi.provider.requests()[0].overflowed);
    assert_eq!(run.of("compaction_start")[0]["reason"], "overflow");
}

#[test]
fn a_held_reply_comes_when_released_and_a_hanging_one_is_abandoned() {
    let gate = Gate::new();
    let held = Reply::thinking("Hm.").and_text("At last.").held(&gate);
    let pi = Pi::stock().script(move |request| if request.index == 0 { held.clone() } else { Reply::hang() }).start();
    let mark = pi.begin("One");
    let first = pi.provider.wait_for(|_| true);
    assert_eq!(pi.state()["isStreaming"], true);
    gate.open();
    assert_eq!(pi.settle(mark).answer().unwrap(), "At last.");
    assert!(!first.was_abandoned());

    pi.begin("Two");
    let second = pi.provider.wait_for(|request| request.index == 1);
    pi.abort();
    assert!(second.was_abandoned());
}

#[test]
fn models_differ_in_reasoning_credentials_and_errors() {
    let pi = Pi::stock()
        .model(Model::new("other/deep").reasoning())
        .model(Model::new("locked/out").without_credentials())
        .script(|_| Reply::error(429, "Slow down"))
        .args(&["--thinking", "high"])
        .conversation("other/deep")
        .start();
    assert!(pi.prompt("Hi").answer().unwrap_err().contains("Slow down"));
    assert_eq!(pi.provider.last().reasoning.as_deref(), Some("high"));
    assert!(pi.call(json!({"type": "set_model", "provider": "locked", "modelId": "out"})).is_err());
}

#[test]
fn a_classifier_answers_through_pis_registry() {
    let pi = Pi::stock()
        .model(Model::classifier("mock/judge"))
        .script(|request| Reply::classify(request, |_, _| json!("keep")))
        .start();
    let result = pi.eval(
        r#"const model = ctx.modelRegistry.findOfType("classifier", "mock", "judge");
        const fate = { type: "choice", instructions: "Keep it?", criteria: { keep: "yes", drop: "no" } };
        return ctx.modelRegistry.classify(model, { state: { text: "a log" }, questions: { fate } });"#,
    );
    assert_eq!(result["answers"]["fate"]["choice"], "keep", "{result}");
}

#[test]
fn commands_complete_and_ask_before_and_after_a_reload() {
    let pi = Pi::stock().extension(ASKS).start();
    assert_eq!(pi.commands(), ["ask"]);
    assert_eq!(pi.will_answer([Answer::Pick("pear".into())]).command("/ask").text(), "got a pear");
    pi.reload();
    assert_eq!(pi.completions("ask", "hey"), ["hey!"]);
    assert_eq!(pi.command("/ask").text(), "got undefined");
}

#[test]
fn the_branch_follows_navigation_forks_and_restarts() {
    let mut pi = Pi::stock().start();
    let said = |pi: &Pi| -> Vec<String> {
        let users = pi.branch().into_iter().filter(|entry| entry["message"]["role"] == "user");
        users.map(|entry| entry["id"].as_str().unwrap().to_owned()).collect()
    };
    for text in ["One", "Two", "Three"] {
        pi.prompt(text);
    }
    let all = said(&pi);
    pi.navigate(&all[2]);
    assert_eq!(said(&pi), all[..2]);
    pi.fork(&all[1]);
    pi.restart();
    assert_eq!(said(&pi), all[..1]);
}

#[test]
fn print_mode_runs_to_its_end() {
    let printed = Pi::stock().print(&["Hi"]);
    assert_eq!((printed.success, printed.stdout.trim()), (true, "Done."));
    assert!(printed.entries.iter().any(|entry| entry["message"]["role"] == "assistant"));
}

#[needs(tmux)]
#[test]
fn the_terminal_shows_a_dialog_and_takes_keys() {
    let terminal = Pi::stock().extension(ASKS).terminal(60, 20);
    terminal.submit("/ask").wait_for("Which fruit?");
    terminal.press("Down").press("Enter").wait_for("got a pear");
}

#[test]
#[should_panic = "script panicked"]
fn a_panic_in_the_script_fails_the_test() {
    Pi::stock().script(|_| panic!("on purpose")).start().prompt("Hi");
}
