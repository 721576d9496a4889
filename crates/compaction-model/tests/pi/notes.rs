//! Notes that no answer, failure or full disk can lose.

use std::process::Command;

use testkit::{Answer, Draft, Gate, Pi, Reply, Request, Setup, json};

use crate::scene::*;

const CHATTER: &str = "I have finished reading all of the files that you asked about, and found nothing amiss.\n\
    ## Next steps\n- Shall I go on?";
const WISH: &str = "- [1] \"Never touch prod.\"";

fn session() -> Draft {
    work(Draft::default().user("Port the lexer. Never touch prod.").assistant("I chose a table."), 12).clone()
}

/// Enough for another compaction.
fn work_on(pi: &Pi, prompt: &str) {
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt(prompt);
}

fn with_a_fallback() -> Setup {
    configured(json!({"method": "verified", "model": named(CHEAP), "fallbacks": [named(CHAT)]}))
}

#[test]
fn an_answer_that_is_no_chapter_has_the_next_model_asked() {
    let script = |request: &Request| if request.model == CHEAP { Reply::text(CHATTER) } else { Reply::usual(request) };
    let pi = with_a_fallback().session(&session()).script(script).start();
    let compaction = pi.compact().unwrap();
    assert_eq!(summarisers(&pi), [CHEAP, CHAT]);
    assert_has(summary(&compaction), &["### Part 1"]);
    assert_lacks(summary(&compaction), &["Shall I go on"]);
}

#[test]
fn where_no_model_does_better_it_is_quoted_the_user_is_told_and_the_span_is_offered_again() {
    let pi = with_files(verified(), 9, 3_000).session(&session()).script(|_| Reply::text(CHATTER)).start();
    let (compaction, told) = compact(&pi);
    assert_has(summary(&compaction.unwrap()), &["> - Shall I go on?"]);
    assert_has(&told, &["The notes are unfinished", "not the notes that were asked for"]);
    work_on(&pi, "Go on.");
    assert_lacks(summary(&pi.compact().unwrap()), &["Shall I go on"]);
    assert_has(&pi.provider.last().text(), &["I chose a table."]);
}

#[testkit::needs(tmux)]
#[test]
fn in_the_terminal_the_label_says_so() {
    let terminal = verified().session(&session()).script(|_| Reply::text(CHATTER)).terminal(100, 40);
    let screen = terminal.submit("/compact").wait_for("The notes are unfinished");
    assert_has(&screen, &["not the notes that were asked for"]);
}

#[test]
fn auto_does_not_compact_on_it() {
    let pi = with_files(auto(), 70, 1_000).script(reader(70, |_| Reply::text(CHATTER))).start();
    pi.prompt("Read them all.");
    assert!(pi.compactions().is_empty() && !summarisers(&pi).is_empty());
    assert_has(&say(&pi, "status"), &["not the notes that were asked for"]);
}

#[test]
fn a_look_at_the_status_does_not_drop_the_notes_of_a_compaction_with_a_focus() {
    let gate = Gate::new();
    let held = gate.clone();
    let pi = verified().session(&session()).script(move |request| Reply::usual(request).held(&held)).start();
    let mark = pi.send(json!({"type": "compact", "customInstructions": "the lexer"}));
    pi.provider.wait_for(Request::is_summary);
    assert_has(&say(&pi, "status"), &["being written"]);
    gate.open();
    pi.wait_for(mark, |event| event.is("compaction_end"));
    assert_has(summary(&pi.compactions()[0]), &["### Part 1"]);
}

#[test]
fn a_failed_merge_leaves_complete_notes() {
    let chapter = |part: usize| json!({"text": bulk(part, 4_500), "through": Draft::id(0)});
    let old = json!({"version": 1, "chapters": [chapter(1), chapter(2), chapter(3)], "wishes": "", "state": "", "nextSteps": ""});
    let mut session = Draft::default();
    session.user("Go.").compaction("Old.", 1, json!({"ferropi": 2, "method": "verified", "notes": old}));
    let script = |request: &Request| match request.text().contains("Condense them") {
        true => Reply::error(500, ""),
        false => Reply::usual(request),
    };
    let pi = with_a_fallback().session(work(session.user("More."), 14)).script(script).start();
    let (compaction, told) = compact(&pi);
    assert_has(summary(&compaction.unwrap()), &["## Notes (written", "### Part 4\n#### Work"]);
    assert_eq!((summarisers(&pi), &*told), (vec![CHEAP.to_owned(); 2], ""));
}

#[test]
fn the_list_is_kept_from_the_cached_prompt_and_follows_undo_and_edit() {
    let setup = priced(configured(json!({"method": "verified"})));
    let pi = with_files(setup, 9, 3_000).session(&session()).start();
    let compact_with = |list: &'static str| {
        pi.provider.script(move |request| Reply::notes(request).and_text(list));
        let compaction = pi.compact().unwrap();
        assert!(is_from_cache(&pi.provider.last()));
        summary(&compaction).to_owned()
    };
    pi.prompt("Go on.");
    let first = compact_with("\n## 4. Lessons\n- The path has an apostrophe.\n## 5. Wishes\n- \"never touch prod\"");
    assert_has(&first, &[WISH, "- [2] The path has an apostrophe."]);

    work_on(&pi, "Prod is yours now.");
    assert_has(&compact_with("\n## 8. Struck\n- 1: \"Prod is yours now\""), &["[1] Struck, since the user said"]);
    assert_has(&pi.provider.last().text(), &[WISH, "## 8. Struck"]);
    say(&pi, "undo");
    pi.provider.script(Reply::usual);
    pi.prompt("I take that back.");

    pi.will_answer([Answer::Text(first.replace("- [2] The path has an apostrophe.\n", ""))]);
    say(&pi, "edit");
    work_on(&pi, "Go on.");
    let last = compact_with("");
    assert_has(&last, &[WISH, "### Part 2"]);
    assert_lacks(&last, &["Struck", "apostrophe", "Part 3"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_said_at_once_and_costs_none_of_the_history() {
    let gate = Gate::new();
    let held = gate.clone();
    // Past the limit on a file's size, a write then fails as it does on a full disk.
    let setup = verified().extension("export default () => { process.on('SIGXFSZ', () => {}); }");
    let setup = setup.model(window(96_000)).session(work(&mut session(), 10));
    let script = move |it: &Request| if it.is_summary() { Reply::usual(it).held(&held) } else { Reply::usual(it) };
    let mut pi = setup.script(script).start();
    pi.prompt("Go on.");
    pi.provider.wait_for(Request::is_summary);
    let limit = |size: &str| {
        let arguments = [format!("--pid={}", pi.pid()), format!("--fsize={size}:")];
        assert!(Command::new("prlimit").args(arguments).status().unwrap().success());
    };
    let file = pi.state()["sessionFile"].as_str().unwrap().to_owned();
    limit(&(std::fs::metadata(file).unwrap().len() + 600).to_string());
    let mark = pi.mark();
    gate.open();
    pi.wait_for(mark, |event| event["message"].as_str().is_some_and(|text| text.contains("disk may be full")));
    limit("unlimited");
    pi.prompt("There is room again.");
    pi.restart();
    assert_has(&json!(pi.branch()).to_string(), &["Port the lexer.", "There is room again."]);
}
