use checkpoint::classifier::{Triage, WindowTooSmall};
use pi_session::tokens;

use super::*;

fn bulky(name: &str) -> String {
    format!("{0}\n{name}-middle\n{0}", "a line of output\n".repeat(40))
}

fn job(draft: &Draft, window: usize) -> Result<Triage, WindowTooSmall> {
    Triage::new(&draft.history(), &draft.entries(), draft.lines.len(), "the parser", window)
}

fn retained(draft: &Draft, job: &Triage, budget: usize) -> Checkpoint {
    let transcript = job.transcript(budget);
    draft.render(|options| Options { transcript: Some(&transcript), ..options })
}

fn questions(job: &Triage) -> Vec<String> {
    job.batches().iter().flat_map(|batch| batch["questions"].as_object().unwrap().keys().cloned()).collect()
}

#[test]
fn answers_decide_what_is_kept_shortened_and_dropped() {
    let mut draft = Draft::default();
    for name in ["exact", "likely", "outcome", "unsure", "obsolete"] {
        draft.read(name, &bulky(name));
    }
    draft.bash("make", &bulky("command"), 0).read("unanswered", &bulky("unanswered"));
    draft.read("short", "tiny").bash("false", &bulky("failure"), 1);
    let mut job = job(&draft, 32_000).unwrap();
    let keys = questions(&job);
    assert_eq!((keys.len(), &job.batches()[0]["state"]["focus"]), (7, &json!("the parser")));
    let (outcome, obsolete) = ("outcome_only", "obsolete");
    let verdicts = [
        ("exact_contents", 0.3, 0.3),
        (outcome, 0.35, 0.6),
        (outcome, 0.1, 0.9),
        (obsolete, 0.1, 0.5),
        (obsolete, 0.1, 0.6),
        (obsolete, 0.0, 1.0),
    ];
    for (key, (choice, exact, confidence)) in keys.iter().zip(verdicts) {
        job.answer(
            &json!({key: {"choice": choice, "probabilities": {"exact_contents": exact}, "confidence": confidence}}),
        );
    }
    check(
        &retained(&draft, &job, 8000).summary,
        &[
            "exact-middle",
            "likely-middle",
            "unanswered-middle",
            "failure-middle",
            "read outcome",
            "read unsure",
            "of make",
        ],
        &["outcome-middle", "unsure-middle", "command-middle", "read obsolete"],
    );
}

#[test]
fn batches_fit_the_window_and_the_oldest_are_demoted_first() {
    let mut draft = Draft::default();
    (0..50).for_each(|number| _ = draft.read("f", &bulky(&format!("n{number}"))));
    assert_eq!(job(&draft, 200).unwrap_err(), WindowTooSmall);
    let job = job(&draft, 2000).unwrap();
    assert_eq!(questions(&job).len(), 50);
    assert!(job.batches().iter().all(|batch| tokens::of_json(batch) <= 2000));
    let checkpoint = retained(&draft, &job, 9000);
    check(&checkpoint.summary, &["n49-middle"], &["n0-middle"]);
    assert!(checkpoint.tally.transcript_tokens <= 9000);
}

#[test]
fn what_was_retained_is_weighed_again_and_a_split_turn_is_not_asked_about() {
    let mut draft = Draft::default();
    draft.user("One").read("a", &bulky("old")).assistant("Done");
    draft.store(retained(&draft, &job(&draft, 32_000).unwrap(), 8000));
    let cut = draft.user("Two").read("b", &bulky("prefix")).lines.len();
    let job = Triage::new(&draft.read("c", "kept").history(), &draft.entries(), cut, "", 32_000).unwrap();
    assert_eq!(questions(&job).len(), 1);
    check(&retained(&draft, &job, 8000).summary, &["old-middle", "prefix-middle"], &[]);
}

#[test]
fn the_ledger_stands_beside_the_transcript() {
    let mut draft = Draft::default();
    draft.user("Never touch prod").write("a.rs", "x").bash("cargo test", "test a ... FAILED", 101);
    let summary = retained(&draft, &job(&draft, 32_000).unwrap(), 8000).summary;
    for title in ["The conversation", "Checks", "modified-files"] {
        assert_eq!(section(&summary, title), section(&draft.digest(), title));
        assert_ne!(section(&summary, title), "");
    }
}
