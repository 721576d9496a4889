//! The terminal UI.

use testkit::{Model, Reply, json};

use crate::scene::*;

#[testkit::needs(tmux)]
#[test]
fn the_picker_searches_marks_the_current_model_and_fits_any_width() {
    let long = "other/a-model-with-a-very-long-name-that-no-narrow-terminal-can-show";
    let terminal = standard().model(Model::new(long)).terminal(80, 24);
    assert_has(&terminal.submit("/compaction-model").wait_for("Who summarises?"), &["→ ✓ cheap [mock]", "chat [mock]"]);
    terminal.press("Escape").wait_until(|screen| !screen.contains("Who summarises?"));
    assert_has(&terminal.home.read_agent(FILE).unwrap(), &["cheap"]);

    terminal.submit("/compaction-model").wait_for("Who summarises?");
    terminal.type_text("vrylong").wait_for("→   a-model");
    terminal.resize(30, 12).wait_for("…");
    terminal.press("Enter").wait_for("How?");
    terminal.press("Escape").wait_until(|_| terminal.home.read_agent(FILE).unwrap().contains(&long[6..]));
}

#[testkit::needs(tmux)]
#[test]
fn the_transcript_shows_the_label_the_receipt_and_a_recall() {
    let script =
        |request: &_| Reply::steps(request, 1, |_| Reply::tool("session_recall", json!({"query": "long job"})));
    let terminal = verified().session(&split_turn()).script(script).terminal(40, 50);
    terminal.submit("/compact").wait_for("Summary · ");
    assert_has(&terminal.submit("/compaction-model receipt").wait_for("Waited"), &["before after █ kept ░ gone"]);
    assert_has(&terminal.submit("Look.").wait_for("Done."), &["recall long job", "user: Now the long job."]);
}

#[testkit::needs(tmux)]
#[test]
fn an_expired_key_stays_on_screen_with_what_to_do() {
    let terminal = verified().session(&split_turn()).script(|_| Reply::error(401, "")).terminal(100, 40);
    assert_has(&terminal.submit("/compact").wait_for("Digest · "), &["HTTP 401", "/login"]);
}

#[testkit::needs(tmux)]
#[test]
fn the_hint_outlasts_the_redraw_after_a_stock_compaction() {
    installed().session(&split_turn()).terminal(100, 40).submit("/compact").wait_for("/compaction-model sets up");
}

#[testkit::needs(tmux)]
#[test]
fn enter_twice_sets_it_up_and_the_footer_foretells_an_early_compaction() {
    let terminal = with_files(priced(installed()), 50, 1_000).script(reader(50, notes)).terminal(90, 30);
    assert_has(
        &terminal.submit("/compaction-model").see("Who summarises?"),
        &["→   The conversation's own", "nowhere new"],
    );
    terminal.press("Down").see("every hosted session");
    terminal.press("Up").press("Enter").see("How?");
    terminal.press("Enter").see("compaction at about");
    terminal.submit("Read them all.").wait_for("Done.");
    assert_has(&terminal.resize(90, 120).see("Summary · "), &["Compacted from"]);
}

#[testkit::needs(tmux)]
#[test]
fn a_subcommand_that_is_typed_out_runs_at_the_first_enter() {
    let terminal = verified().terminal(80, 30);
    terminal.type_text("/compaction-model stat").wait_for("where this session stands");
    terminal.type_text("us").wait_until(|screen| !screen.contains("where this session stands"));
    terminal.press("Enter").wait_for("This session: on");
}
