//! The user's own questions.

use testkit::{Answer, Draft, Model, Pi, Reply, assert_has, assert_lacks};

use crate::scene::*;

const ASK: &str = "/magic8ball ask Which store? SQLite | Postgres";

#[test]
fn the_user_asks_unseen_by_the_agent_and_allows_reading_once() {
    let pi = configured().start();
    let first = pi.will_answer([Answer::Confirm(true)]).command(ASK);
    assert_has(&first.text(), &["Which store?", "Advisory: sqlite", "75.0%"]);
    assert_has(&results(&pi)[0].to_string(), &["const USERS"]);
    assert_eq!((first.dialogs().len(), pi.command(ASK).dialogs().len()), (1, 0));
    assert_eq!(pi.entries().iter().filter(|entry| entry["type"] == "usage").count(), pi.provider.requests().len());
    pi.prompt("Hello.");
    assert_lacks(&pi.provider.last().text(), &["Which store?"]);
}

#[test]
fn without_leave_to_read_the_builder_has_only_the_conversation() {
    let setup = configured().session(Draft::default().user("We have 40 users.").assistant("Noted."));
    let run = setup.script(playing(vec![brief("conversation")], steady)).print(&[ASK]);
    assert_has(&run.stdout, &["Advisory: sqlite"]);
    let request = run.provider.requests_to(SCOUT).remove(0);
    assert_has(&request.text(), &["We have 40 users."]);
    assert_lacks(&request.tools.join(" "), &["magic8ball_read"]);
}

#[test]
fn a_mistake_or_a_failure_is_told_in_words_for_a_person() {
    let pi = installed().script(|_| Reply::error(401, "")).start();
    assert_has(&pi.command("/magic8ball ask Is it good?").text(), &["two or more choices"]);
    assert_has(&pi.command(ASK).text(), &["Choose them with /magic8ball."]);
    pi.home.write_agent(FILE, settings());
    assert_has(&pi.command(ASK).text(), &["(HTTP 401). Log in again"]);
}

#[test]
fn a_question_with_two_readings_costs_nothing_until_the_user_agrees() {
    const UNCLEAR: &str = "/magic8ball ask Which store?\nWe have 40 users.\nSQLite\nPostgres";
    let pi = configured().start();
    let asked = pi.command(UNCLEAR);
    assert_has(&asked.dialogs()[0].to_string(), &["1. We have 40 users."]);
    assert_has(&asked.text(), &["Nothing was asked"]);
    assert!(pi.provider.requests().is_empty());
    pi.will_answer([Answer::Confirm(true), Answer::Confirm(true)]).command(UNCLEAR);
    assert_has(&pi.provider.requests()[0].text(), &["We have 40 users."]);
}

#[test]
fn share_gives_the_agent_the_last_answer_and_starts_no_turn() {
    let mut pi = configured().session(Draft::default().user("Hello.").assistant("Hello.")).start();
    assert_has(&pi.command("/magic8ball share").text(), &["no answer to share"]);
    pi.will_answer([Answer::Confirm(true)]).command("/magic8ball ask Private? SQLite | Postgres");
    pi.command(ASK);
    pi.restart();
    assert_has(&pi.command("/magic8ball share").text(), &["Shared."]);
    assert!(pi.provider.requests_to("mock/chat").is_empty());
    pi.prompt("Go on.");
    assert_has(&pi.provider.last().text(), &["Which store?", "sqlite (75.0%): SQLite", "not an instruction"]);
    assert_lacks(&pi.provider.last().text(), &["Private?"]);
}

#[test]
fn a_stored_answer_of_either_format_is_shared() {
    for (entry, expected) in [
        (include_str!("../stored/entry-1.json"), ["sqlite (75.0%): SQLite", "Confidence 60.0%"]),
        (include_str!("../stored/entry-2.json"), ["sqlite (2 of 4): SQLite", "abstained, the votes are tied"]),
    ] {
        let mut session = Draft::default();
        session.user("Hello.").assistant("Hello.").custom("ferropi.magic8ball", entry.parse().unwrap());
        let pi = installed().session(&session).start();
        pi.command("/magic8ball share");
        assert_has(&pi.messages().pop().unwrap().to_string(), &expected);
    }
}

#[test]
fn unconfigured_it_adds_nothing_to_a_request_even_under_codemode() {
    let sent = |setup: testkit::Setup| {
        let pi =
            setup.settings(testkit::json!({"defaultTools": ["+codemode"]})).model(Model::classifier(JUDGE)).start();
        pi.prompt("Hello.");
        pi.provider.last().json.to_string().replace(pi.home.agent.parent().unwrap().to_str().unwrap(), "")
    };
    assert_eq!(sent(installed()), sent(Pi::stock()));
}
