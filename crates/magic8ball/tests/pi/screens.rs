//! The terminal UI. `--nocapture` prints each screen.

use testkit::{Gate, Model, Reply, assert_has, assert_lacks, json, needs};

use crate::scene::*;

#[needs(tmux)]
#[test]
fn odds_are_bars_that_expand_to_the_facts_and_the_transcript_scrolls() {
    for columns in [80, 40] {
        let terminal = configured().terminal(columns, 44);
        let see = |text| terminal.see(text);
        let prompt = json!(["magic8ball", question()]).to_string();
        terminal.submit("/magic8ball transcripts on").wait_for("are on");
        terminal.submit(&prompt);
        let collapsed = see("Done.");
        assert_has(&collapsed, &["postgres: A server", "Advisory: sqlite", "75.0% ██", "both orders"]);
        assert_lacks(&collapsed, &["40 users"]);
        terminal.press("C-o");
        assert_has(&see("Sources"), &["There are 40 users. [e1]", "wise/scout"]);

        terminal.submit("/magic8ball transcripts show");
        see("transcript: completed");
        terminal.press("Down").wait_for("2-42/");
        terminal.press("NPage").wait_for("43-83/");
        terminal.press("End");
        see("\"confidence\"");
        terminal.press("Home").wait_for("1-41/");
        terminal.press("Escape").wait_until(|screen| !screen.contains("esc close"));

        terminal.provider.script(playing(vec![brief("conversation")], |_| Reply::error(429, "")));
        terminal.press("C-o").submit(&prompt);
        assert_has(&see("The facts were kept"), &["classifier-failed"]);
    }
}

#[needs(tmux)]
#[test]
fn progress_an_order_warning_and_an_abstention_each_say_what_they_are() {
    for columns in [80, 40] {
        let (gate, search) = (Gate::new(), Reply::tool("magic8ball_search", json!({"path": ".", "text": "USERS"})));
        let replies = vec![search.and_tool("magic8ball_read", json!({"path": ".env"})), brief("e1").held(&gate)];
        let terminal = configured().script(playing(replies, first_wins)).terminal(columns, 44);
        let prompt = json!(["magic8ball", question()]).to_string();
        terminal.submit(&prompt).provider.wait_for(|request| request.model == SCOUT && request.messages.len() > 2);
        terminal.see("Gathering facts…");
        gate.open();
        assert_has(&terminal.see("Done."), &["The order matters"]);

        terminal.provider.script(playing(vec![brief("conversation")], |it| favour(it, "insufficient_evidence")));
        terminal.submit(&prompt);
        terminal.see("Advisory: abstained");

        terminal.wait_until(|screen| !screen.contains("Working"));
        terminal.provider.script(playing(vec![brief("conversation")], |_| Reply::hang()));
        terminal.submit(&prompt);
        terminal.see("Weighing the choices…");
        terminal.press("Escape").see("cancelled in classification");
    }
}

#[needs(tmux)]
#[test]
fn the_picker_takes_the_page_keys() {
    let setup = (0..12).fold(installed(), |setup, n| setup.model(Model::new(&format!("many/m{n}"))));
    let terminal = setup.terminal(80, 30);
    terminal.submit("/magic8ball").wait_for("Who gathers");
    terminal.type_text("many").wait_for("1/12");
    terminal.press("NPage").wait_for("11/12");
    terminal.press("Down").press("PPage").wait_for("\n2/12");
}

#[needs(tmux)]
#[test]
fn the_user_sets_it_up_and_asks_in_a_wide_and_a_narrow_terminal() {
    for columns in [100, 60] {
        let gate = Gate::new();
        let replies = vec![read("src/auth.rs").held(&gate), brief("e1")];
        let terminal = installed().script(playing(replies, steady)).terminal(columns, 56);
        assert_has(&terminal.submit("/magic8ball help").see("this list"), &["ask <question? one | other>"]);
        terminal.submit("/magic8ball").wait_for("Who gathers");
        terminal.type_text("scout").wait_for("1/1");
        terminal.press("Enter").see("Who weighs");
        terminal.type_text("judge").wait_for("1/1");
        terminal.press("Enter").wait_for("Saved");
        terminal.submit("/magic8ball ask Which store? SQLite | Postgres").see("Let the builder read");
        assert_has(&terminal.press("Enter").see("Gathering facts…"), &["esc cancel"]);
        gate.open();
        assert_has(&terminal.see("Not shown to the agent"), &["Advisory: sqlite", "75.0% ██"]);

        terminal.provider.script(|_| Reply::hang());
        terminal.submit("/magic8ball ask And now? SQLite | Postgres").wait_for("Gathering facts…");
        terminal.press("Escape").wait_for("cancelled in collection");
    }
}

#[needs(tmux)]
#[test]
fn a_stored_answer_of_the_first_format_is_drawn() {
    let mut session = testkit::Draft::default();
    session.user("Hello.").assistant("Hello.");
    session.custom("ferropi.magic8ball", include_str!("../stored/entry-1.json").parse().unwrap());
    assert_has(&installed().session(&session).terminal(60, 40).see("Not shown"), &[" Advisory: sqlite", "75.0% █"]);
}
