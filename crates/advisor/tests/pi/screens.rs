//! The terminal UI.

use testkit::{Draft, Protocol, Reply, assert_has, assert_lacks, json, needs};

use crate::scene::*;

#[needs(tmux)]
#[test]
fn advice_is_collapsed_until_it_is_expanded_and_cannot_steer_the_terminal() {
    let text: String = (1..=12).map(|line| format!("\u{1b}[2Jpoint {line}.\n")).collect();
    let terminal = configured().script(advising(move |_| Reply::text(&text))).terminal(50, 60);
    let collapsed = terminal.submit(&json!(["advisor", {"message": "Why?"}]).to_string()).wait_for("Done.");
    assert_has(&collapsed, &["advisor new", "Advisory", "turn 1", "CH0.0%", "[2Jpoint 8.", "expand"]);
    assert_lacks(&collapsed, &["point 9."]);
    assert_has(&terminal.press("C-o").wait_for("point 12."), &["wise/sage, reasoning default", "In all"]);
}

#[needs(tmux)]
#[test]
fn a_reply_streams_and_escape_ends_it_for_the_agent_and_the_user() {
    let terminal = configured()
        .script(advising(|request| Reply::text(format!("Half {}", request.index)).then_hang()))
        .terminal(80, 40);
    terminal.submit(&json!(["advisor", {"message": "Why?"}]).to_string()).wait_for("Half 0");
    terminal.press("Escape").wait_for("cancelled: ");
    terminal.submit("/advisor ask And you?").wait_for("Half 1");
    terminal
        .press("Escape")
        .wait_until(|screen| screen.matches("cancelled: ").count() == 2 && !screen.contains("esc cancel"));
    terminal.provider.script(numbered);
    assert_has(
        &terminal.submit("/advisor ask Once more?").wait_for("not shown to the agent"),
        &["Once more?", "Advice 2."],
    );
}

#[needs(tmux)]
#[test]
fn the_user_picks_reviews_and_shares_in_a_wide_and_a_narrow_terminal() {
    for columns in [100, 60] {
        let setup = installed().on(Protocol::Anthropic).session(Draft::default().user("Port it.").assistant("Ported."));
        let terminal = setup.terminal(columns, 50);
        terminal.submit("/advisor help").see("this list");
        assert_has(&terminal.submit("/advisor").see("Who advises?"), &["$10/$50  1.0M"]);
        terminal.type_text("wise sage").wait_for("1/1 ");
        terminal.press("Enter").wait_for("Saved");
        terminal.submit("/advisor review").wait_for("Session review");
        assert_has(
            &terminal.submit("/advisor share").see("Shared."),
            &["Sending wise/sage a digest", "The user shares"],
        );
    }
}

#[needs(tmux)]
#[test]
fn each_kind_of_failure_says_what_to_do() {
    let terminal = configured().agent_file(FILE, json!({"model": sage(), "timeoutMs": 3_000})).terminal(60, 60);
    let failures = [
        (Reply::error(401, ""), "/login"),
        (Reply::error(429, ""), "minute,"),
        (Reply::error(429, "insufficient_quota"), "reset,"),
        (Reply::error(529, ""), "overloaded"),
        (Reply::error(404, ""), "offer"),
        (Reply::error(400, ""), "rejected"),
        (Reply::text("Hal").then_disconnect(), "network"),
        (Reply::default().then_keep_alive(), "Allow"),
    ];
    for (reply, word) in failures {
        terminal.provider.script(advising(move |_| reply.clone()));
        terminal
            .submit("/advisor ask Why?")
            .wait_until(|screen| screen.contains(word) && !screen.contains("esc cancel"));
    }
    terminal.provider.script(advising(|_| Reply::error(401, "")));
    assert_lacks(&terminal.submit(&json!(["advisor", {"message": "Why?"}]).to_string()).see("Done."), &["the user"]);
}
