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
fn a_builder_that_was_picked_is_kept_when_there_is_no_classifier() {
    let pi = Pi::with(&["magic8ball"]).model(Model::new(SCOUT)).start();
    let told = pi.will_answer([Answer::Pick(SCOUT.into())]).command("/magic8ball").text();
    assert_has(&told, &["Saved ", "The builder is kept", "/login"]);
    assert_has(&pi.home.read_agent(FILE).unwrap(), &["scout"]);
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
