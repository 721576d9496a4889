//! Pi's own summary, on the chosen model.

use testkit::{Draft, Gate, Model, Pi, Reply, Setup, generate, json};

use crate::scene::*;

fn prompts(pi: &Pi) -> Vec<String> {
    pi.provider.requests().iter().filter(|request| request.is_summary()).map(|request| request.text()).collect()
}

/// The same session compacts the same way with and without us, but for who is asked.
fn check_parity(open: impl Fn(Setup) -> Setup) {
    let large = |name| Model::new(name).window(400_000);
    let manual = |pi: &Pi| drop(pi.compact_with("keep the SQL").unwrap());
    let threshold = |pi: &Pi| {
        pi.provider.script(|request| Reply::usual(request).usage(if request.is_summary() { 10 } else { 390_000 }, 5));
        pi.prompt("Go on.");
    };
    let overflow = |pi: &Pi| {
        pi.provider.script(|request| {
            if request.index == 0 && !request.is_summary() { Reply::overflow() } else { Reply::usual(request) }
        });
        assert_eq!(pi.prompt("Go on.").answer().unwrap(), "Done.");
    };
    for (reason, cause) in [("manual", &manual as &dyn Fn(&Pi)), ("threshold", &threshold), ("overflow", &overflow)] {
        let [ours, stock] =
            [standard(), Pi::stock()].map(|setup| open(setup).model(large(CHAT)).model(large(CHEAP)).start());
        [&ours, &stock].into_iter().for_each(cause);
        assert_eq!(ours.since(0).of("compaction_end")[0]["reason"], reason);
        assert!(!prompts(&ours).is_empty() && prompts(&ours) == prompts(&stock), "{reason}: the prompts differ");
        assert!(summarisers(&ours).iter().all(|model| model == CHEAP));
        let [ours, stock] = [&ours, &stock].map(|pi| pi.compactions().pop().unwrap());
        for key in ["/summary", "/tokensBefore", "/usage", "/details/readFiles", "/details/modifiedFiles"] {
            assert_eq!(ours.pointer(key), stock.pointer(key), "{reason}: {key}");
        }
        assert_eq!(ours["details"]["source"], "pi-compaction-model");
    }
}

#[test]
fn a_generated_session_compacts_as_in_stock_pi() {
    check_parity(|setup| setup.session(&generate::session(1, 400_000)));
}

#[testkit::needs(sessions)]
#[test]
fn real_sessions_compact_as_in_stock_pi() {
    // Pi sees nothing before a damaged line, so it may send a result without its call, which is refused.
    let mut sessions = sessions_to_compact();
    sessions.retain(|path| {
        let pi = Pi::stock().model(Model::new(CHAT).window(400_000)).session_file(path).start();
        pi.prompt("Go on.");
        pi.provider.last().refusal.is_none()
    });
    assert!(!sessions.is_empty());
    sessions.iter().for_each(|path| check_parity(|setup| setup.session_file(path)));
}

#[test]
fn unconfigured_it_changes_nothing() {
    let pi = installed().session(&whole_turns(8)).start();
    assert_eq!(pi.tools(), Pi::stock().start().tools());
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHAT]);
    assert_eq!(pi.entries().pop().unwrap()["fromHook"], false);
    assert_eq!(saved(&pi), json!(null));
}

#[test]
fn with_only_a_model_it_adds_no_tool_and_no_entry_of_its_own() {
    let pi = standard().session(&whole_turns(8)).start();
    let before = pi.entries().len();
    let compaction = pi.compact().unwrap();
    assert_eq!(compaction["firstKeptEntryId"], Draft::id(12));
    assert_eq!(pi.entries().len(), before + 1);
    assert!(!pi.tools().contains(&"session_recall".into()));
    assert_eq!(pi.provider.last().authorization, "Bearer key-of-mock");
}

#[test]
fn file_lists_carry_over_from_pi_the_originals_and_us_but_not_from_strangers() {
    let marks = [
        ("source", "pi-compaction-model"),
        ("owner", "@pinet/model-aware-compaction"),
        ("namespace", "felan.session-compaction"),
        ("source", "stranger"),
    ];
    for (key, mark) in marks {
        let mut session = whole_turns(1);
        let details = json!({key: mark, "readFiles": ["old.md"], "modifiedFiles": ["old.rs"]});
        session.entry(json!({"type": "compaction", "summary": "Earlier story.", "firstKeptEntryId": Draft::id(0), "tokensBefore": 1, "details": details, "fromHook": true}));
        work(session.user("More."), 12);
        let pi = standard().session(&session).start();
        let details = pi.compact().unwrap()["details"].clone();
        assert_eq!(details["modifiedFiles"] == json!(["old.rs"]), mark != "stranger");
        assert_eq!(details["readFiles"].to_string().contains("old.md"), mark != "stranger");
        assert_has(&prompts(&pi)[0], &["Earlier story."]);
    }
}

#[test]
fn only_the_saved_level_is_sent_never_the_conversations() {
    let pi = standard()
        .model(Model::new(CHAT).reasoning())
        .model(Model::new(CHEAP).reasoning())
        .args(&["--thinking", "high"]);
    let pi = pi.session(&split_turn()).script(|_| Reply::error(500, "")).start();
    for (level, sent) in
        [("default", None), ("off", None), ("minimal", Some("minimal")), ("low", Some("low")), ("high", Some("high"))]
    {
        pi.command(&format!("/compaction-model reasoning {level}"));
        pi.compact().unwrap_err();
        assert_eq!(pi.provider.last().reasoning.as_deref(), sent);
    }
    assert_eq!(pi.state()["thinkingLevel"], "high");
}

#[test]
fn a_split_turn_keeps_its_model_and_level_when_the_settings_change() {
    let (gate, mut model) = (Gate::new(), named(CHEAP));
    model["reasoning"] = "low".into();
    let held = gate.clone();
    let pi = configured(json!({"model": model})).model(Model::new(CHEAP).reasoning()).session(&split_turn());
    let pi = pi.script(move |_| Reply::text("Half.").usage(100, 10).held(&held)).start();
    let mark = pi.send(json!({"type": "compact"}));
    pi.provider.wait_for(|_| true);
    pi.home.write_agent(FILE, json!({"model": named(CHAT)}));
    gate.open();
    assert_eq!(pi.response(mark).unwrap()["usage"]["totalTokens"], 220);
    assert_eq!(summarisers(&pi), [CHEAP, CHEAP]);
    assert!(pi.provider.requests().iter().all(|request| request.reasoning.as_deref() == Some("low")));
}

#[test]
fn standing_instructions_reach_automatic_rounds_and_join_a_focus() {
    let pi =
        configured(json!({"instructions": "Keep every port."})).model(window(50_000)).session(&whole_turns(7)).start();
    pi.prompt("Go on.");
    assert_has(&prompts(&pi)[0], &["Additional focus: Keep every port."]);
    pi.set_model(CHEAP);
    pi.prompt(&bulk(9, 8_000));
    pi.compact_with("And the SQL.").unwrap();
    assert_has(prompts(&pi).last().unwrap(), &["Keep every port.\n\nAnd the SQL."]);
}

#[test]
fn compact_at_waits_for_the_run_to_settle() {
    let setup = configured(json!({"model": named(CHEAP), "compactAt": 30_000}));
    let pi = with_files(setup, 8, 6_000).script(reader(8, Reply::usual)).start();
    let mark = pi.begin("Read them.");
    pi.wait_for(mark, |event| event.is("compaction_end"));
    assert_eq!(pi.provider.requests_to(CHAT).len(), 9);
    assert_eq!(pi.compactions().len(), 1);
}

#[test]
fn compact_at_finishes_before_print_mode_exits() {
    let run = configured(json!({"model": named(CHEAP), "compactAt": 30_000}))
        .session(&whole_turns(8))
        .print(&["Go on.", "And on."]);
    assert!(run.success, "{}", run.stderr);
    assert_eq!(run.entries.iter().filter(|entry| entry["type"] == "compaction").count(), 1);
}

#[test]
fn compact_at_does_not_repeat_a_failed_request() {
    let setup = configured(json!({"model": named(CHEAP), "compactAt": 30_000})).session(&whole_turns(8));
    let pi =
        setup.script(|request| if request.is_summary() { Reply::error(500, "") } else { Reply::text("Done.") }).start();
    let mark = pi.begin("Go on.");
    assert_eq!(pi.settle(mark).of("compaction_end").len(), 1);
    pi.prompt("And on.");
    pi.prompt("And on.");
    assert_eq!(summarisers(&pi), [CHEAP]);
}
