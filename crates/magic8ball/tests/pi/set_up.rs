//! The models that the set-up suggests. `--nocapture` prints each screen.

use testkit::{Answer, Model, Pi, Protocol, Reply, Value, assert_has, assert_lacks, json, needs};

use crate::scene::*;

/// What is saved when each suggestion is taken.
fn suggested(pi: &Pi) -> [String; 2] {
    pi.on_dialog(|_| Answer::Pick("suggested".into())).command("/magic8ball");
    let saved: Value = pi.home.read_agent(FILE).unwrap().parse().unwrap();
    ["builder", "classifier"].map(|role| ["provider", "model"].map(|key| saved[role][key].as_str().unwrap()).join("/"))
}

#[needs(tmux)]
#[test]
fn with_only_claude_or_codex_enter_at_each_question_ends_in_a_decision() {
    for (protocol, cheap, columns) in [(Protocol::Anthropic, "haiku", 90), (Protocol::CodexSocket, "luna", 60)] {
        let setup = Pi::with(&["magic8ball"]).only_login(protocol).project_file("notes.md", "40 users");
        let setup = setup.script(move |request| match request.messages.iter().filter(|it| it.role == "tool").count() {
            _ if request.tools.is_empty() => Reply::text("It is small.\nAnswer: sqlite"),
            _ if !request.model.contains(cheap) => Reply::as_prompted(request),
            0 => read("notes.md"),
            1 => brief("e1"),
            _ => Reply::text("Finished."),
        });
        let terminal = setup.terminal(columns, 70);
        terminal.submit("/magic8ball").see("Who gathers");
        terminal.press("Enter").see("Who weighs");
        assert_has(&terminal.press("Enter").wait_for("Saved"), &[cheap, &format!("classifier: {}", protocol.large())]);
        assert_has(&terminal.submit(&json!(["magic8ball", question()]).to_string()).see("Done."), &["4 of 4 ██"]);

        terminal.wait_until(|screen| !screen.contains("Working"));
        terminal.submit("/magic8ball ask Which? We are few. SQLite | Postgres").see("Is this what you mean?");
        terminal.press("Escape").wait_for("Nothing was asked");
        terminal.submit("/magic8ball ask Pick a store: SQLite | Postgres").wait_for("Let the builder read");
        terminal.press("Enter").wait_for("Not shown to the agent");
        terminal.type_text("/magic8ball sh").wait_for("give your last answer");
        terminal.type_text("are").wait_until(|screen| !screen.contains("give your last answer"));
        assert_has(&terminal.press("Enter").see("Shared."), &["sqlite (4 of 4): SQLite"]);
        terminal.provider.assert_none_refused();
        assert!(terminal.provider.requests().iter().all(|request| request.protocol == protocol));
    }
}

#[test]
fn a_classifier_is_suggested_where_there_is_one_but_not_a_hosted_one_for_a_local_conversation() {
    assert_eq!(suggested(&installed().conversation(SCOUT).start()), [SCOUT, JUDGE]);
    assert_eq!(suggested(&installed().start()), ["mock/chat"; 2]);
}

#[test]
fn openais_classifier_is_refused_under_a_chatgpt_login_before_anything_is_spent() {
    let login = json!({"openai": {"type": "oauth", "access": "a", "refresh": "r", "expires": 4e12}});
    let settings = with(settings(), "classifier", json!({"provider": "openai", "model": "gpt-6-luna"}));
    let setup = Pi::with(&["magic8ball"]).on(Protocol::Responses).model(Model::new(SCOUT));
    let pi = setup.agent_file("auth.json", login).agent_file(FILE, settings).script(Reply::as_prompted).start();
    let told = ask(&pi)["error"].to_string();
    assert_has(&told, &["model-unavailable", "this login does not reach it"]);
    assert_lacks(&told, &["log in again"]);
    assert!(pi.provider.requests().iter().all(|request| request.model == "mock/chat"));

    // A chat model has the same name.
    pi.set_model("openai/gpt-6-luna");
    assert_has(&suggested(&pi)[1], &["openai/", "sol"]);
}
