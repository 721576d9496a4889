//! `recall project`.

use std::path::PathBuf;

use checkpoint::stored::Record;
use testkit::{Draft, Model, Pi, Reply, Value, json};

use crate::scene::*;

const TOKEN: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";

fn start() -> Pi {
    configured(json!({"method": "verified", "recall": "project"})).model(Model::new("other/chat")).start()
}

/// In Pi's own folder of sessions.
fn begin_session(pi: &Pi) {
    pi.call(json!({"type": "new_session"})).unwrap();
}

fn beside(pi: &Pi, name: &str) -> PathBuf {
    pi.home.session().with_file_name(format!("{name}.jsonl"))
}

fn text_of(pi: &Pi, name: &str, draft: &Draft) -> String {
    draft.file(&pi.home.project.to_string_lossy()).replacen("\"draft\"", &json!(name).to_string(), 1)
}

fn save(pi: &Pi, name: &str, draft: &Draft) {
    std::fs::write(beside(pi, name), text_of(pi, name, draft)).unwrap();
}

fn search(pi: &Pi, query: &str) -> String {
    recall(pi, json!({"scope": "project", "query": query, "limit": 32}))
}

/// All that the tool gives of a session: by a search, in the list, and by each reference.
fn everything(pi: &Pi, name: &str, entries: usize) -> String {
    let open = |at| recall(pi, json!({"expand": [format!("{name}:{}", Draft::id(at))]}));
    [search(pi, "walrus"), search(pi, "")].into_iter().chain((0..entries).map(open)).collect()
}

fn reply_of<'a>(draft: &'a mut Draft, provider: &str, stop: &str) -> &'a mut Draft {
    draft.reply(json!([{"type": "text", "text": "Noted."}]), stop);
    draft.lines.last_mut().unwrap()["message"]["provider"] = provider.into();
    draft
}

fn hide(draft: &mut Draft, at: usize) -> &mut Draft {
    draft.entry(json!({"type": "context_edit", "targetId": Draft::id(at), "replacement": null}))
}

#[test]
fn a_hit_says_which_session_and_when_prefers_the_users_words_and_opens() {
    let pi = start();
    let long = format!("{0}\nthe walrus port\n{0}", bulk(0, 6_000));
    save(
        &pi,
        "friday",
        Draft::default().user("The walrus port is 8080, as we agreed.").read("a.txt", &long).assistant("Ok."),
    );
    let found = search(&pi, "walrus port");
    let hits: Vec<_> = found.lines().filter(|line| line.starts_with("- [ref")).collect();
    assert_eq!(hits[0], format!("- [ref friday:{}] 2026-01-01 00:00 UTC, user", Draft::id(0)));
    assert_has(hits[1], &["result of", "a.txt"]);
    let opened = recall(&pi, json!({"expand": [format!("[ref friday:{}]", Draft::id(2))]}));
    assert_has(&opened, &["the walrus port", &format!("After it: [ref friday:{}]", Draft::id(3))]);
    assert_has(&recall(&pi, json!({"cursor": format!("friday:{}@0", Draft::id(2))})), &["more bytes"]);

    let first = recall(&pi, json!({"scope": "project", "query": "walrus port", "limit": 1}));
    let cursor = first.split("cursor \"").nth(1).unwrap().split('"').next().unwrap();
    let second = recall(&pi, json!({"query": "walrus port", "cursor": cursor}));
    assert!(second.contains("a.txt") && !second.contains("8080"), "{second}");
}

#[test]
fn a_new_session_finds_the_last_ones_notes_and_where_it_stood() {
    let pi = with_files(configured(json!({"method": "verified", "recall": "project"})), 9, 3_000).start();
    begin_session(&pi);
    pi.provider.script(reader(9, Reply::usual));
    pi.prompt("Import the invoices.");
    pi.compact().unwrap();
    pi.prompt("Now the refunds.");
    begin_session(&pi);
    let listed = search(&pi, "");
    assert_has(
        &listed,
        &["Import the invoices.", "Next steps in the last notes", "Now the refunds.", "Done.", "1 other session"],
    );
    assert_has(&search(&pi, "scripted summary"), &["UTC, summary", "A scripted summary"]);
}

#[test]
fn a_provider_is_shown_only_the_branch_that_ends_in_its_last_reply() {
    let pi = start();
    let mut draft = Draft::default();
    draft.user("walrus seen").assistant("Ok.").user("walrus SECRET on a side branch");
    reply_of(&mut draft, "other", "stop").user("walrus seen too");
    draft.lines[4]["parentId"] = Draft::id(1).into();
    draft.assistant("Ok.").user("walrus SECRET after the switch");
    reply_of(&mut draft, "other", "stop").compaction("walrus SECRET in a summary", 6, json!({}));
    reply_of(reply_of(&mut draft, "mock", "error"), "mock", "aborted");
    let claim = json!([{"type": "toolCall", "id": "c", "name": "x", "arguments": {"provider": "mock"}}]);
    draft.reply(claim, "toolUse").lines[11]["message"]["provider"] = "mock-eu".into();
    save(&pi, "switch", &draft);
    save(&pi, "closed", reply_of(Draft::default().user("walrus SECRET elsewhere"), "other", "stop"));
    let shown = everything(&pi, "switch", 12) + &everything(&pi, "closed", 2);
    assert_has(&shown, &["walrus seen", "walrus seen too", "never replied there: 1."]);
    assert_lacks(&shown, &["SECRET"]);
}

#[test]
fn a_torn_line_does_not_join_another_branch_to_the_providers() {
    let pi = start();
    let mut draft = Draft::default();
    reply_of(draft.user("walrus SECRET"), "other", "stop").user("Torn.").user("walrus seen").assistant("Ok.");
    let text = text_of(&pi, "torn", &draft);
    let (before, after) = text.split_once("Torn.").unwrap();
    std::fs::write(beside(&pi, "torn"), format!("{before}\n{}", after.split_once('\n').unwrap().1)).unwrap();
    let shown = everything(&pi, "torn", 5);
    assert!(shown.contains("walrus seen") && !shown.contains("SECRET"), "{shown}");
}

#[test]
fn what_is_hidden_or_masked_stays_so_in_every_fork() {
    let pi = start();
    let mut draft = Draft::default();
    draft.user("walrus SECRET hidden here").user("walrus SECRET hidden in the fork").user(&format!("walrus {TOKEN}"));
    draft.message(
        json!({"role": "bashExecution", "command": "env", "output": "walrus SECRET", "excludeFromContext": true}),
    );
    draft
        .tool("session_recall", json!({"query": "x"}), "walrus SECRET recalled", false)
        .read("a", "walrus clipped by us");
    draft.reply(json!([{"type": "thinking", "thinking": "walrus SECRET"}]), "stop");
    let (mut fork, own_edit) = (draft.clone(), Record::OwnEdit { target: Draft::id(7) }.to_entry());
    save(&pi, "fork", hide(&mut fork, 1));
    save(&pi, "origin", hide(hide(&mut draft, 0).custom(own_edit.0, own_edit.1), 7));
    let shown = everything(&pi, "origin", 9) + &everything(&pi, "fork", 9);
    assert_has(&shown, &["walrus clipped by us"]);
    assert_lacks(&shown, &["SECRET", TOKEN]);
    assert_eq!(search(&pi, "clipped").matches("walrus clipped by us").count(), 1);
}

#[test]
fn neither_a_later_replacement_nor_a_hand_offs_summary_shows_more() {
    let pi = start();
    let edit = json!({"type": "context_edit", "targetId": Draft::id(0), "replacement": {"content": "walrus SECRET"}});
    save(&pi, "edited", Draft::default().user("walrus").assistant("walrus seen").entry(edit));
    let chapters = [json!({"text": "walrus notes", "through": "gone"})];
    let notes = json!({"version": 2, "chapters": chapters, "state": "Half done"});
    let details = json!({"ferropi": 3, "method": "verified", "buildsOn": "gone", "notes": notes});
    save(&pi, "child", Draft::default().user("Go").compaction("User: walrus SECRET", 0, details).assistant("Ok."));
    let shown = everything(&pi, "edited", 3) + &everything(&pi, "child", 3);
    assert_has(&shown, &["walrus seen", "walrus notes", "Half done"]);
    assert_lacks(&shown, &["SECRET"]);
}

#[test]
fn a_hand_off_to_another_provider_opens_neither_session_to_the_other() {
    let pi = start();
    begin_session(&pi);
    pi.prompt("walrus before");
    say(&pi, "handoff");
    pi.set_model("other/chat");
    pi.prompt("walrus after");
    for (model, seen, unseen) in [(CHAT, "walrus before", "walrus after"), ("other/chat", "walrus after", "Hand-off:")]
    {
        begin_session(&pi);
        pi.set_model(model);
        let shown = search(&pi, "walrus") + &search(&pi, "");
        assert!(shown.contains(seen) && !shown.contains(unseen), "{shown}");
    }
}

#[test]
fn worktrees_and_subagents_are_not_the_project_and_a_bad_file_costs_a_warning() {
    let pi = start();
    let mut secret = Draft::default();
    secret.user("walrus SECRET").assistant("Ok.");
    for (name, folder) in
        [("worktree", pi.home.project.join("tree")), ("sibling", pi.home.project.with_file_name("project2"))]
    {
        std::fs::write(beside(&pi, name), secret.file(&folder.to_string_lossy())).unwrap();
    }
    std::fs::create_dir(beside(&pi, "good").with_extension("")).unwrap();
    save(&pi, "good/subagent", &secret);
    std::fs::write(beside(&pi, "headless"), text_of(&pi, "headless", &secret).split_once('\n').unwrap().1).unwrap();
    std::fs::File::create(beside(&pi, "huge")).unwrap().set_len(3 << 30).unwrap();
    let good =
        text_of(&pi, "good", Draft::default().user("walrus seen").read("big", &"x".repeat(5 << 20)).assistant("Ok."));
    std::fs::write(beside(&pi, "good"), format!("\u{feff}{}", good.replace('\n', "\r\n\r\n"))).unwrap();
    let shown = everything(&pi, "draft", 1);
    assert_has(
        &shown,
        &["walrus seen", "huge.jsonl is left out", "headless.jsonl is left out", "1 message over 4 MiB"],
    );
    assert_lacks(&shown, &["SECRET", "Closed"]);
}

#[test]
fn without_the_key_the_tool_is_as_it_was_and_other_sessions_are_closed() {
    let pi = verified().start();
    save(&pi, "friday", Draft::default().user("walrus seen").assistant("Ok."));
    let tools = || -> Vec<Value> {
        pi.prompt("Hello.");
        pi.provider.last().json["tools"].as_array().unwrap().clone()
    };
    let before = tools();
    assert_lacks(&json!(before).to_string(), &["scope"]);
    assert_lacks(&everything(&pi, "friday", 1), &["walrus seen"]);
    assert_has(&say(&pi, "recall project"), &["Recall: project"]);
    assert_has(&search(&pi, "walrus"), &["walrus seen"]);
    assert_has(&json!(tools()).to_string(), &["scope"]);
    say(&pi, "recall default");
    assert_eq!(tools(), before);
    assert_has(&search(&pi, "walrus"), &["recall project"]);
}
