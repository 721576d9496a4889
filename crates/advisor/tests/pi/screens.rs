//! The terminal UI.

use testkit::{Reply, Terminal, assert_has, assert_lacks, json};

use crate::scene::*;

#[test]
fn advice_is_collapsed_until_it_is_expanded_and_cannot_steer_the_terminal() {
    if !Terminal::is_available() {
        return;
    }
    let text: String = (1..=12).map(|line| format!("\u{1b}[2Jpoint {line}.\n")).collect();
    let terminal = configured().script(advising(move |_| Reply::text(&text))).terminal(50, 60);
    let collapsed = terminal.submit(&json!(["advisor", {"message": "Why?"}]).to_string()).wait_for("Done.");
    assert_has(&collapsed, &["advisor new", "Advisory", "turn 1", "CH0.0%", "[2Jpoint 8.", "expand"]);
    assert_lacks(&collapsed, &["point 9."]);
    assert_has(&terminal.press("C-o").wait_for("point 12."), &["wise/sage, reasoning default", "In all"]);
}

#[test]
fn a_reply_streams_and_escape_ends_it_for_the_agent_and_the_user() {
    if !Terminal::is_available() {
        return;
    }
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
