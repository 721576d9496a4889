//! Choosing and showing settings.

use testkit::{Answer, Model, Protocol, json};

use crate::scene::*;

#[test]
fn a_picked_model_is_saved_and_outlives_a_reload() {
    let pi = installed().model(Model::new("keyless/model").without_credentials()).session(&whole_turns(8)).start();
    let events = pi.will_answer([Answer::Pick(CHEAP.into())]).command("/compaction-model");
    assert_eq!(events.dialogs()[0]["options"].as_array().unwrap()[1..], ["mock/chat · 200k", "mock/cheap · 200k"]);
    assert_has(events.dialogs()[0]["title"].as_str().unwrap(), &["gets the text of every hosted session"]);
    assert_has(&events.text(), &["Saved.", FILE, "method verified"]);
    assert_eq!(
        pi.home.read_agent(FILE).unwrap(),
        "{\n  \"model\": {\n    \"provider\": \"mock\",\n    \"model\": \"cheap\"\n  }\n}\n"
    );
    pi.reload();
    assert_has(pi.command("/compaction-model").dialogs()[0]["title"].as_str().unwrap(), &["current: mock/cheap"]);
    assert!(pi.provider.requests().is_empty());
    assert_eq!(pi.state()["model"]["id"], "chat");
    pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP]);
}

#[test]
fn bad_input_names_its_cause_and_leaves_the_bytes() {
    let text = r#"{ "model":{"provider":"mock","model":"cheap"} }"#;
    let pi = installed().agent_file(FILE, text).model(Model::new("keyless/model").without_credentials()).start();
    let cases = [
        ("mock", "help lists them"),
        ("mock cheap extra", "help lists them"),
        ("verified", "Did you mean /compaction-model method verified?"),
        ("metod digest", "Did you mean /compaction-model method digest?"),
        ("timeout soon", "like 90s"),
        ("show me", "Usage:"),
        ("mock gone", "no such model"),
        ("keyless model", "no credentials"),
        ("reasoning high", "does not support"),
        ("reasoning hard", "is not one of"),
        ("method fast", "standard|verified"),
        ("compactAt soon", "not a token count"),
        ("fallbacks mock/gone", "no such model"),
        ("classifier mock cheap", "no such model"),
        ("rules [{}]", "needs a pattern"),
        (&format!("instructions {}", "x".repeat(16_384)), "16384 bytes"),
    ];
    for (arguments, cause) in cases {
        let notices = pi.command(&format!("/compaction-model {arguments}")).notices();
        assert_eq!(notices[0].level, "error");
        assert_has(&notices[0].text, &[cause]);
        assert_eq!(notices[0].text.lines().count(), 1);
        assert_eq!(pi.home.read_agent(FILE).unwrap(), text);
    }
}

#[test]
fn every_key_has_a_command_and_reset_clears_them_all() {
    let pi = installed().model(Model::classifier("judge/small")).start();
    let commands = [
        "mock/cheap",
        "timeout 90s",
        "fallbacks mock/chat",
        "method classifier",
        "classifier judge small",
        "onFailure native",
        "ahead off",
        "compactAt 90k",
        "instructions Keep  SQL",
        "rules mock/* compactAt 50k",
    ];
    for arguments in commands {
        assert_has(&pi.command(&format!("/compaction-model {arguments}")).text(), &["Saved."]);
    }
    let expected = json!({
        "model": named(CHEAP), "fallbacks": [named(CHAT)], "method": "classifier", "classifier": named("judge/small"),
        "onFailure": "native", "ahead": false, "compactAt": 90_000, "timeoutMs": 90_000, "instructions": "Keep  SQL",
        "rules": [{"when": "mock/*", "compactAt": 50_000}],
    });
    assert_eq!(saved(&pi), expected);
    assert_has(
        &pi.command("/compaction-model status").text(),
        &["Compact at: 50000", "Rule mock/* (matches)", "judge/small, ready"],
    );
    assert!(pi.tools().contains(&"session_recall".into()));
    pi.command("/compaction-model reset");
    assert_eq!(saved(&pi), json!({}));
    assert!(!pi.tools().contains(&"session_recall".into()));
}

#[test]
fn a_broken_file_is_explained_and_only_reset_replaces_it() {
    let pi = installed().agent_file(FILE, "{\n\"method\": 5}").start();
    for arguments in ["show", "mock cheap"] {
        assert_has(&pi.command(&format!("/compaction-model {arguments}")).text(), &["method: ", "line 2"]);
    }
    assert_eq!(pi.home.read_agent(FILE).unwrap(), "{\n\"method\": 5}");
    pi.command("/compaction-model reset");
    assert_eq!(saved(&pi), json!({}));
}

#[test]
fn a_file_as_windows_saves_it_reads_as_the_clean_one() {
    let pi = installed().agent_file(FILE, "\u{feff}{\r\n\r\n\"method\": \"Digest\"\r\n}\r\n").start();
    assert_has(&pi.command("/compaction-model show").text(), &["Method: digest"]);
}

#[test]
fn a_foreign_lock_is_named_and_left() {
    let pi = installed().agent_file("compaction-model.json.lock", "theirs").start();
    assert_has(
        &pi.command("/compaction-model mock cheap").text(),
        &["Nothing was saved", "compaction-model.json.lock"],
    );
    assert_eq!(pi.home.read_agent("compaction-model.json.lock").unwrap(), "theirs");
    assert_eq!(saved(&pi), json!(null));
}

#[cfg(unix)]
#[test]
fn a_symlinked_file_is_neither_read_nor_reset() {
    let setup = installed().agent_file("real.json", json!({"model": named(CHEAP)})).session(&whole_turns(8));
    std::os::unix::fs::symlink("real.json", setup.home.agent.join(FILE)).unwrap();
    let pi = setup.start();
    assert_has(&compact(&pi).1, &["[settings]"]);
    for arguments in ["show", "reset"] {
        assert_has(&pi.command(&format!("/compaction-model {arguments}")).text(), &["symbolic link"]);
    }
    assert_eq!(saved(&pi), json!({"model": named(CHEAP)}));
}

#[test]
fn reasoning_offers_the_models_levels_and_goes_with_the_model() {
    let pi = installed().model(Model::new("mock/thinker").reasoning()).start();
    for arguments in ["reasoning", "reasoning low"] {
        assert_eq!(pi.command(&format!("/compaction-model {arguments}")).notices()[0].level, "error");
    }
    assert_eq!(saved(&pi), json!(null));
    pi.command("/compaction-model mock thinker");
    let dialog =
        pi.will_answer([Answer::Pick("low".into())]).command("/compaction-model reasoning").dialogs().remove(0);
    assert_eq!(dialog["options"], json!(["default", "off", "minimal", "low", "medium", "high"]));
    let cancelled = pi.command("/compaction-model reasoning").dialogs().remove(0);
    assert_has(cancelled["title"].as_str().unwrap(), &["current: low"]);
    assert_eq!(saved(&pi)["model"]["reasoning"], "low");
    pi.command("/compaction-model mock cheap");
    assert_eq!(saved(&pi), json!({"model": named(CHEAP)}));
    assert_eq!(pi.command("/compaction-model reasoning").dialogs()[0]["options"], json!(["default", "off"]));
}

#[test]
fn in_print_mode_commands_print_and_leave_the_conversation_alone() {
    let session = whole_turns(1);
    let run = standard().session(&session).print(&["/compaction-model", "/compaction-model reasoning"]);
    assert_has(&run.stdout, &["mock/cheap", "Usage:", "current: default", "default, off"]);
    assert!(run.entries.iter().all(|entry| entry["type"] != "custom_message") && run.provider.requests().is_empty());
}

#[test]
fn one_command_sets_up_any_of_three_ways_and_suggests_the_conversations_own_model() {
    let protocol = Protocol::Anthropic;
    let pi = installed().on(protocol).conversation(protocol.large()).agent_file(FILE, json!({"ahead": false})).start();
    let ways = [
        ("when it pays", json!({"method": "verified", "compactAt": "auto", "recall": "project"})),
        ("window is full", json!({"method": "verified"})),
        ("Pi's own", json!({})),
    ];
    for (way, mut expected) in ways {
        let events =
            pi.will_answer([Answer::Pick("suggested".into()), Answer::Pick(way.into())]).command("/compaction-model");
        assert_has(events.dialogs()[0]["options"][0].as_str().unwrap(), &["own model", "nowhere new"]);
        (expected["model"], expected["ahead"]) = ("inherit".into(), false.into());
        assert_eq!(saved(&pi), expected);
    }
}

#[test]
fn the_help_has_the_daily_commands_on_one_screen_and_the_settings_behind_it() {
    let pi = installed().start();
    let [help, settings] = ["help", "help settings"].map(|words| say(&pi, words));
    assert!(help.lines().chain(settings.lines()).all(|line| line.chars().count() <= 58), "{help}{settings}");
    assert!(help.lines().count() <= 20 && help.contains("help settings") && settings.contains("fallbacks"), "{help}");
    assert_eq!(help.lines().nth(2), Some("Every day"));
}

#[test]
fn after_a_stock_compaction_one_line_names_the_command_unless_there_are_settings() {
    for (setup, lines) in [(installed(), 1), (configured(json!({})), 0)] {
        let told = compact(&setup.session(&whole_turns(8)).start()).1;
        assert!(told.lines().count() == lines && told.matches("/compaction-model").count() == lines, "{told}");
    }
}

#[test]
fn completion_follows_the_grammar() {
    let pi = standard().start();
    let complete = |typed| pi.completions("compaction-model", typed);
    assert_eq!(complete("pi"), ["pin ", "pins "]);
    assert!(complete("o").contains(&"on ".to_owned()), "also what the help only mentions");
    assert_eq!(complete("MO"), ["mock "]);
    assert_eq!(complete("mock  chp"), ["mock  cheap "]);
    assert_eq!(complete("method v"), ["method verified "]);
    assert_eq!(complete("reasoning "), ["reasoning default ", "reasoning off "]);
    assert_eq!(complete("session chp"), ["session mock/cheap "]);
    assert!(complete("show ").is_empty());
}
