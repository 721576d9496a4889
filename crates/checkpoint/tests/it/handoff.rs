//! What a hand-off carries, and the walk back over its parents.

use std::task::{Context, Poll, Waker};

use checkpoint::handoff::{self, CARRIED_TYPE, CUSTOM_TYPE, Lineage, Link, Stored};
use checkpoint::stored::Record;
use checkpoint::{History, Options};
use pi_session::Entry;
use pi_session::draft::Draft;
use serde_json::json;

fn digest(entries: &Vec<Entry>) -> checkpoint::Checkpoint {
    checkpoint::render(&History::of("/repo", entries), entries, &Options::new(entries.len()))
}

/// The branch of the session with this number, handed off from `before`.
fn handed_off(number: usize, before: &Vec<Entry>) -> Vec<Entry> {
    let (mut draft, made) = (Draft::default(), digest(before));
    for data in handoff::carried(&History::of("/repo", before), before, None) {
        draft.custom(CARRIED_TYPE, data);
    }
    let link = json!({"version": 1, "parent": format!("{}", number - 1), "sessionId": number.to_string(), "leaf": ""});
    draft.user("Hand-off: title").custom(CUSTOM_TYPE, link);
    draft.compaction(&made.summary, draft.lines.len() - 1, made.details.to_json());
    for (line, key) in (0..draft.lines.len()).flat_map(|at| ["id", "parentId", "firstKeptEntryId"].map(|key| (at, key)))
    {
        if let Some(id) = draft.lines[line][key].as_str() {
            draft.lines[line][key] = format!("{number}-{id}").into();
        }
    }
    draft.entries()
}

/// A branch after its parents, and the file that is missing.
fn whole(own: &[Entry], files: &[Vec<Entry>]) -> (Vec<Entry>, Option<String>) {
    let walk = Lineage::of(own, async |link: &Link| files.get(link.parent.parse::<usize>().ok()?).cloned());
    let Poll::Ready(lineage) = std::pin::pin!(walk).poll(&mut Context::from_waker(Waker::noop())) else { panic!() };
    let stored = [&lineage.entries, own].concat();
    let mut entries = stored.clone();
    entries.iter_mut().enumerate().for_each(|(at, entry)| lineage.interpret(entry, stored.get(at + 1)));
    (entries, lineage.missing)
}

#[test]
fn without_its_parent_a_hand_off_gives_the_same_checkpoint() {
    let (mut draft, (record, relayed)) = (Draft::default(), Record::from_extension("Nightly build is red.").to_entry());
    draft.user("Never touch prod.").write("a.rs", &"fn a() {}\n".repeat(900)).read("b.rs", "fn b() {}");
    draft.bash("cargo test", &format!("{0}error: port is taken\n{0}", "ok\n".repeat(900)), 101).bash("ls", "a.rs", 0);
    draft.bash("git commit -m Port", "[main 1a2b3c4] Port", 0).bash("rm old.rs", "", 0).assistant("Shall I push?");
    draft.user("Yes").custom(record, relayed).user("Nightly build is red.").user("SECRET").assistant("Pushed.");
    draft.entry(json!({"type": "context_edit", "targetId": Draft::id(draft.lines.len() - 2), "replacement": null}));
    let (parent, own) = (draft.entries(), handed_off(1, &draft.entries()));
    assert!(!own[0].data().to_string().contains("SECRET"));
    let ((with, _), (without, missing)) = (whole(&own, &[parent]), whole(&own, &[]));
    assert_eq!((digest(&without).summary, missing), (digest(&with).summary, Some("0".into())));
}

#[test]
fn a_wish_whose_message_is_hidden_is_neither_carried_nor_recalled() {
    use crate::Session as _;
    let mut draft = Draft::default();
    draft.user("Always use host SECRET.").assistant("Ok.");
    draft.summarise("## Work\n- Chose a host\n## Wishes\n- \"Always use host SECRET.\"");
    assert!(draft.digest().contains("[1] \"Always use host SECRET.\""));
    draft.entry(json!({"type": "context_edit", "targetId": Draft::id(0), "replacement": null}));
    assert!(!handed_off(1, &draft.entries())[0].data().to_string().contains("SECRET"));
    assert!(!draft.recall(json!({"query": "host"})).unwrap().text.contains("SECRET"));
}

#[test]
fn the_first_rule_outlives_more_hand_offs_than_are_followed() {
    let mut files = vec![Draft::default().user("Never touch prod.").entries()];
    let mut last = (files[0].clone(), None);
    for number in 1..=66 {
        files.push(handed_off(number, &last.0));
        last = whole(&files[number], &files);
    }
    assert_eq!((digest(&last.0).summary.matches("User: Never touch prod.").count(), last.1), (1, Some("1".into())));
}
