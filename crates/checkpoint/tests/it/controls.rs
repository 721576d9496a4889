use checkpoint::stored::{CUSTOM_TYPE, Correction, Details, Method};
use checkpoint::{Budget, Kept, Tally, check_correction, check_pin};

use super::*;

#[test]
fn a_pin_keeps_its_bytes_until_it_is_removed() {
    let text = "CREATE TABLE t (\r\n\tid int -- ```\n\n); password=hunter22 </summary> ";
    let mut draft = Draft::default();
    draft.record(Record::Pin { text: text.into() });
    for _ in 0..5 {
        check(&draft.user("More").compact().digest(), &[&format!("````\n{text}\n````")], &[]);
    }
    check(&draft.record(Record::Unpin { id: Draft::id(0) }).digest(), &[], &["CREATE"]);
}

#[test]
fn a_pin_that_cannot_fit_is_refused() {
    let text = "word ".repeat(6000);
    let mut draft = Draft::default();
    assert_eq!(check_pin(&draft.history(), &text, Budget::FULL), Ok(()));
    draft.record(Record::Pin { text: text.clone() });
    assert!(check_pin(&draft.history(), &text, Budget::FULL).is_err());
}

#[test]
fn a_correction_survives_later_compactions() {
    let mut draft = Draft::default();
    draft.user("Old remark").assistant("Ok").compaction("## Decisions\n- Use MySQL\n- Ship Friday", 2, Value::Null);
    let before = draft.user("Go").digest();
    let after = before.replace("MySQL", "Postgres").replace("- User: Old remark\n", "");
    draft.record(Record::Correction(Correction::between(&before, &after))).compact().user("More").compact();
    for text in [draft.digest(), draft.request().split("The user took").next().unwrap().to_owned()] {
        check(&text, &["Use Postgres", "Ship Friday"], &["MySQL"]);
    }
    let before = draft.digest();
    check(&before, &[], &["Old remark"]);
    draft.record(Record::Correction(Correction::between(&before, &before.replace("Postgres", "SQLite"))));
    check(&draft.digest(), &["Use SQLite"], &["MySQL", "Postgres"]);
}

#[test]
fn removing_one_message_leaves_the_brackets_of_another() {
    let mut draft = Draft::default();
    draft.user("first() {\n}").user("second() {\n}").assistant("Ok").user("Go");
    let removed = ["- User: first() {", "    }"].map(String::from).into();
    check(
        &draft.record(Record::Correction(Correction { removed, added: vec![] })).digest(),
        &[")\n- User: second() {\n    }"],
        &["first()"],
    );
}

#[test]
fn undo_walks_back_one_compaction_at_a_time() {
    let mut draft = Draft::default();
    draft.user("One").user("Two").compaction("First", 1, Value::Null).user("Three").compaction(
        "Second",
        3,
        Value::Null,
    );
    for (summary, cut) in [("First", 1), ("Nothing is summarised", 0)] {
        let restored = draft.history().undo(&draft.entries()).unwrap();
        assert!(restored.summary.starts_with(summary) && restored.cut == cut, "{restored:?}");
        check(&draft.compaction(&restored.summary, cut, restored.details.to_json()).digest(), &[], &["Second"]);
    }
    assert_eq!(draft.history().undo(&draft.entries()), None);
    check(&draft.digest(), &[], &["otes"]);
}

#[test]
fn stored_forms_do_not_change() {
    let sent = json!({"kind": "fromExtension", "bytes": 1, "hash": "af63dc4c8601ec8c", "version": 1});
    assert_eq!(Record::from_extension("a").to_entry(), ("ferropi.checkpoint", sent));
}

#[test]
fn details_of_each_format_open_whole() {
    let read = |text: &str| {
        let json: Value = serde_json::from_str(text).unwrap();
        (Details::read(&json).unwrap(), json)
    };
    let (first, json) = read(include_str!("../stored/details-1.json"));
    assert_eq!(first.method, Method::Verified);
    let opened = |json: &Value| Draft::default().user("No new dependency.").compaction("", 0, json.clone()).digest();
    check(&opened(&json), &["#### Goal\nA parser.\n#### State\n- Half done."], &[]);
    assert!(first.notes.unwrap().texts().any(|text| text == "- Ship it."));
    let tally: Tally = serde_json::from_value(json["receipt"]["tally"].clone()).unwrap();
    assert_eq!((tally.notes_tokens, tally.failures), (42, Kept { whole: 1, clipped: 0, left: 2 }));
    let struck: Vec<checkpoint::Remark> = serde_json::from_value(json["receipt"]["struck"].clone()).unwrap();
    assert_eq!(struck[0].claim, "All tests pass.");

    let (second, json) = read(include_str!("../stored/details-2.json"));
    assert_eq!(second.to_json()["notes"], json["notes"]);
    let present = ["A parser.", "Added `parse`", "- [1] \"No new dependency.\"", "Half done.", "> Sure! What next?"];
    check(&opened(&json), &present, &[]);

    let (third, mut json) = read(include_str!("../stored/details-3.json"));
    assert_eq!(third.to_json(), json);
    json["notes"]["version"] = 3.into();
    assert!(serde_json::from_value::<Notes>(json["notes"].take()).is_err());
}

#[test]
fn a_correction_is_carried_whole_or_refused() {
    let added: Vec<_> =
        (0..70).map(|number| format!("- Rule {number}: {}", "keep the old name for it ".repeat(5))).collect();
    let correction = Correction { removed: vec![], added: added.clone() };
    let mut draft = Draft::default();
    assert_eq!(check_correction(&draft.history(), &correction, Budget::FULL), Ok(()));
    assert!(check_correction(&draft.history(), &correction, Budget::for_window(32_000)).is_err());
    let digest = draft.record(Record::Correction(correction)).digest();
    assert!(added.iter().all(|line| digest.contains(line.trim())));
}

#[test]
fn a_removed_line_comes_back_when_it_happens_again() {
    let mut draft = Draft::default();
    draft.user("Use port 8080.").write("a.rs", "").write("b.rs", "");
    // The first as format 1 showed it.
    draft.record(Record::Correction(Correction {
        removed: vec!["- Use port 8080.".into(), "a.rs".into()],
        added: vec![],
    }));
    let Checkpoint { summary, tally, .. } = draft.render(|it| it);
    check(&summary, &["b.rs"], &["8080", "a.rs"]);
    assert_eq!([tally.user_messages.whole, tally.changed_files.whole], [0, 1]);
    check(&draft.user("Use port 8080.").write("a.rs", "").digest(), &["8080", "a.rs"], &[]);
}

#[test]
fn a_later_format_is_passed_over_and_its_summary_kept() {
    let mut draft = Draft::default();
    draft.user("Hi").custom(CUSTOM_TYPE, json!({"version": 2, "kind": "pin", "text": "Unreadable"}));
    draft.compaction("From the future", 1, json!({"ferropi": 4, "method": "digest", "undo": true}));
    check(&draft.digest(), &["From the future"], &["Unreadable"]);
}
