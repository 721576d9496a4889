//! The terminal UI. `--nocapture` prints each screen.

use testkit::{Gate, Model, Reply, Terminal, assert_has, assert_lacks, json};

use crate::scene::*;

fn see(terminal: &Terminal, text: &str) -> String {
    let screen = terminal.wait_for(text);
    println!("{}", screen.trim_end());
    screen
}

#[test]
fn odds_are_bars_that_expand_to_the_facts_and_the_transcript_scrolls() {
    if !Terminal::is_available() {
        return;
    }
    for columns in [80, 40] {
        let terminal = configured().terminal(columns, 44);
        let see = |text| see(&terminal, text);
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

#[test]
fn progress_an_order_warning_and_an_abstention_each_say_what_they_are() {
    if !Terminal::is_available() {
        return;
    }
    for columns in [80, 40] {
        let (gate, search) = (Gate::new(), Reply::tool("magic8ball_search", json!({"path": ".", "text": "USERS"})));
        let replies = vec![search.and_tool("magic8ball_read", json!({"path": ".env"})), brief("e1").held(&gate)];
        let terminal = configured().script(playing(replies, first_wins)).terminal(columns, 44);
        let prompt = json!(["magic8ball", question()]).to_string();
        terminal.submit(&prompt).provider.wait_for(|request| request.model == SCOUT && request.messages.len() > 2);
        see(&terminal, "Gathering facts…");
        gate.open();
        assert_has(&see(&terminal, "Done."), &["The order matters"]);

        terminal.provider.script(playing(vec![brief("conversation")], |it| favour(it, "insufficient_evidence")));
        terminal.submit(&prompt);
        see(&terminal, "Advisory: abstained");

        terminal.wait_until(|screen| !screen.contains("Working"));
        terminal.provider.script(playing(vec![brief("conversation")], |_| Reply::hang()));
        terminal.submit(&prompt);
        see(&terminal, "Weighing the choices…");
        see(terminal.press("Escape"), "cancelled in classification");
    }
}

#[test]
fn the_picker_takes_the_page_keys() {
    if !Terminal::is_available() {
        return;
    }
    let setup = (0..12).fold(installed(), |setup, n| setup.model(Model::new(&format!("many/m{n}"))));
    let terminal = setup.terminal(80, 30);
    terminal.submit("/magic8ball").wait_for("Who gathers");
    terminal.type_text("many").wait_for("1/12");
    terminal.press("NPage").wait_for("11/12");
    terminal.press("Down").press("PPage").wait_for("\n2/12");
}
