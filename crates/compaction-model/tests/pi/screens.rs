//! The terminal UI.

use testkit::{Model, Reply, Terminal, json};

use crate::scene::*;

#[test]
fn the_picker_searches_marks_the_current_model_and_fits_any_width() {
    if !Terminal::is_available() {
        return;
    }
    let long = "other/a-model-with-a-very-long-name-that-no-narrow-terminal-can-show";
    let terminal = standard().model(Model::new(long)).terminal(80, 24);
    assert_has(&terminal.submit("/compaction-model").wait_for("Who summarises?"), &["→ ✓ cheap [mock]", "chat [mock]"]);
    terminal.press("Escape").wait_until(|screen| !screen.contains("Who summarises?"));
    assert_has(&terminal.home.read_agent(FILE).unwrap(), &["cheap"]);

    terminal.submit("/compaction-model").wait_for("Who summarises?");
    terminal.type_text("vrylong").wait_for("→   a-model");
    terminal.resize(30, 12).wait_for("…");
    terminal.press("Enter").wait_until(|_| terminal.home.read_agent(FILE).unwrap().contains(&long[6..]));
}

#[test]
fn the_transcript_shows_the_label_the_receipt_and_a_recall() {
    if !Terminal::is_available() {
        return;
    }
    let script =
        |request: &_| Reply::steps(request, 1, |_| Reply::tool("session_recall", json!({"query": "long job"})));
    let terminal = verified().session(&split_turn()).script(script).terminal(40, 50);
    terminal.submit("/compact").wait_for("Summary · ");
    assert_has(&terminal.submit("/compaction-model receipt").wait_for("Waited"), &["before after █ kept ░ gone"]);
    assert_has(&terminal.submit("Look.").wait_for("Done."), &["recall long job"]);
}
