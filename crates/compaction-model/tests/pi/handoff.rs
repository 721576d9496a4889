//! `handoff`.

use testkit::{Answer, Draft, Model, Pi, Reply, Request, Setup, json};

use crate::scene::*;

fn worked(setup: Setup) -> Pi {
    let mut session = Draft::default();
    session.user("Use port 8080.").read("notes.txt", &format!("{0}\nthe walrus clause\n{0}", bulk(0, 3_000)));
    let pi = with_files(setup, 9, 3_000).session(work(&mut session, 4).assistant("All read.")).start();
    say(&pi, "pin Never touch prod.");
    pi
}

fn file(pi: &Pi) -> String {
    pi.state()["sessionFile"].as_str().unwrap().into()
}

fn compact_again(pi: &Pi) -> String {
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Read on.");
    summary(&pi.compact().unwrap()).into()
}

#[test]
fn the_new_session_starts_from_a_checkpoint_and_quitting_at_once_loses_nothing() {
    let mut pi = worked(verified());
    let parent = file(&pi);
    say(&pi, "handoff Write the docs");
    assert_has(&pi.provider.last().text(), &["Write the docs"]);
    assert!(pi.since(0).iter().any(|event| event["method"] == "set_editor_text" && event["text"] == "Write the docs"));
    pi.restart();
    let header = std::fs::read_to_string(file(&pi)).unwrap().lines().next().unwrap().to_owned();
    assert!(file(&pi) != parent && header.contains(&json!(parent).to_string()));

    pi.prompt("Write the docs");
    let request = pi.provider.last();
    assert_has(&request.text(), &["Never touch prod.", "Use port 8080.", "A scripted summary"]);
    assert!(request.messages.len() == 2 && request.tokens < 5_000);
    assert_eq!(say(&pi, "pins"), "1. Never touch prod.");
    assert_has(&say(&pi, "undo"), &["/resume"]);
}

#[test]
fn recall_and_later_checkpoints_reach_back_over_several_hand_offs_and_no_further_than_the_leaf() {
    let pi = worked(verified());
    let parent = file(&pi);
    say(&pi, "handoff");
    pi.prompt("Call it zebra.");
    say(&pi, "handoff");
    let later = json!({"type": "message", "id": "later", "parentId": Draft::id(0), "message": {"role": "user", "content": "walrus later"}});
    std::fs::write(&parent, format!("{}{later}\n", std::fs::read_to_string(&parent).unwrap())).unwrap();
    pi.reload();
    let found = recall(&pi, json!({"query": "walrus zebra"}));
    assert_has(&found, &["the walrus clause", "Call it zebra."]);
    assert_lacks(&found, &["walrus later"]);
    assert_has(&recall(&pi, json!({"expand": [Draft::id(0)]})), &["Use port 8080."]);

    let summary = compact_again(&pi);
    assert_has(&summary, &["Use port 8080.", "Call it zebra."]);
    assert!(summary.matches("Never touch prod.").count() == 1 && !summary.contains("Hand-off:"), "{summary}");
    assert_has(&say(&pi, "undo"), &["Undone."]);
    pi.prompt("Now?");
    assert_eq!(pi.provider.requests_to(CHAT).pop().unwrap().text().matches("This checkpoint replaces").count(), 1);
}

#[test]
fn the_new_session_keeps_the_model_its_level_and_the_sessions_summariser_until_they_are_changed() {
    let pi = worked(verified().model(Model::new("local/private").reasoning()));
    pi.set_model("local/private");
    pi.call(json!({"type": "set_thinking_level", "level": "high"})).unwrap();
    say(&pi, "session local/private");
    say(&pi, "handoff");
    pi.prompt("Go on.");
    assert_eq!((&*pi.provider.last().model, &pi.state()["thinkingLevel"]), ("local/private", &json!("high")));
    assert_has(&say(&pi, "receipt"), &["Handed off by local/private"]);
    say(&pi, "handoff");
    assert!(summarisers(&pi).iter().all(|model| model == "local/private"));

    pi.set_model(CHAT);
    pi.prompt("Go on.");
    assert_eq!(pi.provider.last().model, CHAT);
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Read on.");
    pi.compact().unwrap();
    assert_eq!(pi.provider.last().model, "local/private");
}

#[test]
fn going_back_to_the_start_of_a_resumed_hand_off_keeps_a_newer_choice() {
    let mut pi = worked(verified().model(Model::new("local/private")));
    say(&pi, "handoff");
    let start = pi.branch().pop().unwrap()["id"].as_str().unwrap().to_owned();
    pi.prompt("Go on.");
    pi.restart();
    say(&pi, "session local/private");
    pi.navigate(&start);
    compact_again(&pi);
    assert_eq!(pi.provider.last().model, "local/private");
}

#[test]
fn a_missing_parent_is_named_and_what_the_checkpoint_held_stays() {
    let mut pi = worked(digest());
    let parent = file(&pi);
    say(&pi, "handoff");
    std::fs::remove_file(&parent).unwrap();
    pi.restart();
    pi.wait_for(0, |event| event["message"].as_str().is_some_and(|text| text.contains(&parent)));
    assert_has(&recall(&pi, json!({"query": "walrus"})), &["earlier session is missing"]);
    assert_has(&compact_again(&pi), &["Use port 8080.", "Never touch prod."]);
}

#[test]
fn a_failure_or_a_refusal_leaves_the_user_where_they_were() {
    let refuse = r#"export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }))"#;
    let cases = [(verified().script(|_| Reply::error(401, "")), "/login"), (verified().extension(refuse), "refused")];
    for (setup, cause) in cases {
        let pi = worked(setup);
        let (parent, messages) = (file(&pi), pi.messages());
        assert_has(&say(&pi, "handoff"), &["No hand-off was made", cause]);
        assert_eq!((file(&pi), pi.messages()), (parent, messages));
    }
    assert_has(&say(&verified().start(), "handoff"), &["nothing to hand off"]);
    assert_has(&say(&standard().start(), "handoff"), &["method verified"]);
}

/// Notes with a wish and a lesson at first, and then with neither.
fn with_a_list(request: &Request) -> Reply {
    let list = "## Wishes\n- \"Use port 8080.\"\n\n## Lessons\n- The linter hangs on symlinks.\n\n";
    let work =
        "## Work\n- The agent read the notes and four source files, ran the tests, and changed nothing else at all.\n";
    let is_first = request.is_summary() && !request.text().contains("linter hangs");
    if is_first {
        Reply::text(format!("{work}\n{list}## State\nAll is read.\n\n## Next steps\n1. Carry on."))
    } else {
        Reply::usual(request)
    }
}

#[test]
fn a_torn_parent_or_a_deleted_grandparent_costs_only_recall() {
    let tear = |path: &str| {
        let text = std::fs::read_to_string(path).unwrap();
        let torn = text.lines().enumerate().map(|(at, line)| if at == 8 { &line[..40] } else { line });
        std::fs::write(path, torn.map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    };
    for (is_torn, handoffs) in [(true, 1), (false, 1), (false, 2)] {
        let mut session = Draft::default();
        session.user("Use port 8080.").write("src/port.rs", "8080").bash("cargo test", "test port ... FAILED", 101);
        let setup = with_files(verified(), 9, 3_000).script(with_a_list);
        let mut pi = setup.session(work(&mut session, 4).assistant("All read.")).start();
        let oldest = file(&pi);
        for _ in 0..handoffs {
            say(&pi, "handoff");
            pi.prompt("Call it zebra.");
        }
        if is_torn {
            tear(&oldest)
        } else {
            std::fs::remove_file(&oldest).unwrap()
        }
        pi.restart();
        pi.wait_for(0, |event| event["message"].as_str().is_some_and(|text| text.contains(&oldest)));
        let summary = compact_again(&pi);
        let list = ["- [1] \"Use port 8080.\"", "- [2] The linter hangs on symlinks."];
        assert_has(&summary, &[list[0], list[1], "- User: Use port 8080.", "`cargo test`: exit 101", "src/port.rs"]);
        assert_eq!(summary.matches("This checkpoint replaces").count(), 1, "{summary}");
    }
}

#[test]
fn plan_mode_the_name_and_a_loaded_tool_go_along() {
    let deferred = r#"export default (pi) => {
        pi.registerTool({ name: "late", label: "", description: "Late", exposure: "deferred",
            parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });
        pi.registerCommand("load", { handler: async () => pi.setActiveTools([...pi.getActiveTools(), "late"]) });
    }"#;
    let pi = worked(digest().example("plan-mode").extension(deferred));
    pi.call(json!({"type": "set_session_name", "name": "The importer"})).unwrap();
    pi.command("/plan");
    pi.command("/load");
    assert_has(&say(&pi, "handoff"), &["came along: plan-mode."]);
    pi.on_dialog(|_| Answer::Cancel).prompt("Go on.");
    let tools = &pi.provider.last().tools;
    assert!(tools.contains(&"late".into()) && !tools.contains(&"write".into()), "{tools:?}");
    assert_eq!(pi.state()["sessionName"], "The importer");
}

#[test]
fn the_title_is_masked_and_a_todo_list_is_to_be_added_again() {
    let pi = with_files(digest().example("todo.ts"), 9, 3_000).start();
    pi.provider.script(|it| Reply::steps(it, 1, |_| Reply::tool("todo", json!({"action": "add", "text": "Refunds"}))));
    pi.prompt("Log in with password: hunter2hunter2");
    say(&pi, "handoff");
    let text = std::fs::read_to_string(file(&pi)).unwrap();
    assert!(text.contains("Hand-off: Log in") && !text.contains("hunter2"), "{text}");
    assert_has(summary(&pi.compactions()[0]), &["add the open items again)\n- [ ] Refunds"]);
    assert_has(&compact_again(&pi), &["add the open items again)\n- [ ] Refunds"]);
}

#[test]
fn undone_notes_do_not_seed_the_new_session() {
    let pi = worked(verified().settings(keeping(1_000)).script(with_a_list));
    assert_has(summary(&pi.compact().unwrap()), &["linter hangs"]);
    pi.provider.script(Reply::usual);
    say(&pi, "undo");
    assert_has(&say(&pi, "handoff"), &["No hand-off was made", "your next message"]);
    pi.prompt("Go on.");
    say(&pi, "handoff");
    assert_lacks(&std::fs::read_to_string(file(&pi)).unwrap(), &["linter hangs"]);
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_the_user_stays_where_they_were() {
    // Past the limit on a file's size, a write then fails as it does on a full disk.
    let full = r#"export default (pi) => {
        process.on("SIGXFSZ", () => {});
        globalThis.limit = (size) => void process.getBuiltinModule("child_process").execFileSync("prlimit", [`--pid=${process.pid}`, `--fsize=${size}:`]);
        pi.on("session_before_switch", () => limit(300));
    }"#;
    for fills_early in [true, false] {
        let pi = worked(digest().extension(full));
        let parent = file(&pi);
        pi.eval(if fills_early { "limit(300)" } else { "" });
        assert_has(&say(&pi, "handoff"), &["No hand-off was made", "disk may be full"]);
        pi.eval("limit('unlimited')");
        pi.prompt("Go on.");
        assert!(file(&pi) == parent && pi.provider.last().text().contains("the walrus clause"));
    }
}
