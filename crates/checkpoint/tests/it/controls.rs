use checkpoint::stored::{CUSTOM_TYPE, Correction, Details, Method, Narrative};
use checkpoint::{Budget, check_pin};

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
    let text = "word ".repeat(1200);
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
    let after = before.replace("MySQL", "Postgres").replace("- Old remark\n", "");
    draft.record(Record::Correction(Correction::between(&before, &after))).compact().user("More").compact();
    for text in [draft.digest(), draft.job(LIMITS).request().user.split("Struck from").next().unwrap().to_owned()] {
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
    let removed = ["- first() {", "    }"].map(String::from).into();
    check(
        &draft.record(Record::Correction(Correction { removed, added: vec![] })).digest(),
        &[")\n- second() {\n    }"],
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
    check(&draft.digest(), &[], &["Narrative"]);
}

#[test]
fn stored_forms_do_not_change() {
    let sent = json!({"kind": "fromExtension", "bytes": 1, "hash": "af63dc4c8601ec8c", "version": 1});
    assert_eq!(Record::from_extension("a").to_entry(), ("ferropi.checkpoint", sent));
    let stored = json!({
        "ferropi": 1, "method": "verified", "readFiles": [], "modifiedFiles": ["a"], "receipt": {},
        "narrative": {"text": "T", "through": "e1"},
    });
    let narrative = Some(Narrative { text: "T".into(), through: "e1".into() });
    let details =
        Details { method: Method::Verified, modified_files: vec!["a".into()], narrative, ..Details::default() };
    assert_eq!(Details::read(&stored), Some(details));
}

#[test]
fn a_later_format_is_passed_over_and_its_summary_kept() {
    let mut draft = Draft::default();
    draft.user("Hi").custom(CUSTOM_TYPE, json!({"version": 2, "kind": "pin", "text": "Unreadable"}));
    draft.compaction("From the future", 1, json!({"ferropi": 2, "method": "digest", "undo": true}));
    check(&draft.digest(), &["From the future"], &["Unreadable"]);
}
