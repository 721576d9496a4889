//! The `classifier` method.

use testkit::{Draft, Gate, Model, Reply, Setup, json};

use crate::scene::*;

const JUDGE: &str = "judge/small";

fn judged(window: usize) -> Setup {
    configured(json!({"method": "classifier", "classifier": named(JUDGE)}))
        .model(Model::classifier(JUDGE).window(window))
}

fn session() -> Draft {
    let marked = |mark: &str| format!("{}\n{mark}\n{}", bulk(1, 200), bulk(2, 200));
    let mut session = Draft::default();
    session.user("Tidy up.").read("notes.txt", &marked("MIDDLE OF THE READ")).bash(
        "cargo tree",
        &marked("MIDDLE OF THE COMMAND"),
        0,
    );
    (0..30).for_each(|file| _ = session.read(&format!("{file}.rs"), &bulk(file, 20)));
    session
        .reply(json!([{"type": "thinking", "thinking": bulk(3, 8_000)}, {"type": "text", "text": "Tidied."}]), "stop");
    session.user(&bulk(4, 25_000)).assistant("Seen.");
    session
}

#[test]
fn verdicts_decide_what_stays_and_commands_are_never_dropped() {
    for (verdict, is_whole) in [("exact_contents", true), ("outcome_only", false), ("obsolete", false)] {
        let pi = judged(32_000)
            .session(&session())
            .script(move |request| Reply::classify(request, |_, _| verdict.into()))
            .start();
        let compaction = pi.compact().unwrap();
        assert_eq!(compaction["details"]["method"], "classifier");
        assert!(pi.provider.requests().iter().all(|request| request.is_classification() && request.model == JUDGE));
        for mark in ["MIDDLE OF THE READ", "MIDDLE OF THE COMMAND"] {
            assert_eq!(summary(&compaction).contains(mark), is_whole, "{verdict}: {mark}");
        }
        assert_has(summary(&compaction), &["cargo tree", "Tidy up."]);
    }
}

#[test]
fn batches_fit_the_window_and_run_side_by_side() {
    let gate = Gate::new();
    let held = gate.clone();
    let pi = judged(2_048)
        .session(&session())
        .script(move |request| Reply::classify(request, |_, _| "obsolete".into()).held(&held))
        .start();
    let mark = pi.send(json!({"type": "compact"}));
    pi.provider.wait_for(|request| request.index == 1);
    gate.open();
    assert_eq!(pi.response(mark).unwrap()["details"]["method"], "classifier");
    assert!(pi.provider.requests().iter().all(|request| !request.overflowed));
}

#[test]
fn a_failed_classifier_leads_to_no_other_model() {
    let pi = judged(32_000).session(&session()).script(|_| Reply::error(500, "")).start();
    let (compaction, warning) = compact(&pi);
    assert_eq!(compaction.unwrap()["details"]["method"], "digest");
    assert_has(&warning, &["[provider-error]"]);
    assert!(pi.provider.requests().iter().all(|request| request.model == JUDGE));
}

#[test]
fn a_classifier_is_never_picked_for_the_user() {
    let pi = configured(json!({"method": "classifier"})).model(Model::classifier(JUDGE)).session(&session()).start();
    assert_eq!(pi.compact().unwrap()["details"]["method"], "verified");
    assert!(pi.provider.requests_to(JUDGE).is_empty());
}

#[test]
fn it_works_ahead_in_a_long_run() {
    let script = reader(24, |request| Reply::classify(request, |_, _| "exact_contents".into()));
    let pi = with_files(judged(32_000), 24, 3_000).model(window(64_000)).script(script).start();
    assert_eq!(pi.prompt("Read them all.").answer().unwrap(), "Done.");
    assert!((1..=3).contains(&pi.compactions().len()));
    assert!(pi.compactions().iter().all(|compaction| compaction["details"]["method"] == "classifier"));
    assert!(pi.provider.requests().iter().all(|request| !request.overflowed));
}

#[test]
fn a_model_chosen_for_the_session_takes_the_classifiers_place() {
    let pi = judged(32_000).session(&session()).start();
    pi.command("/compaction-model session mock/cheap");
    pi.compact().unwrap();
    assert!(pi.provider.requests().iter().all(|request| request.model == CHEAP));
}
