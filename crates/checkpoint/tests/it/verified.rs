use checkpoint::verified::{Failure, unsupported};
use pi_session::tokens::estimate;

use super::*;

fn is_struck(draft: &Draft, sentence: &str) -> bool {
    !unsupported(&draft.history(), draft.lines.len(), sentence).is_empty()
}

#[test]
fn the_evidence_has_the_prose_and_the_outcomes_but_no_payloads() {
    let mut draft = Draft::default();
    draft.user("Add a cache").read("a.rs", &"payload ".repeat(5000)).write("b.rs", &"payload ".repeat(5000));
    draft.assistant(&format!("{0}We chose LRU over LFU. {0}", "Background. ".repeat(400)));
    draft.bash("cargo test", &format!("{}\ntest evicts ... FAILED", "test x ... ok\n".repeat(300)), 1);
    let job = draft.job(LIMITS);
    let present = ["USER: Add a cache", "We chose LRU over LFU.", "write b.rs → ok", "evicts ... FAILED"];
    check(&job.request().user, &present, &["payload"]);
    assert_eq!(job.requests(), 1);
    assert!(job.input_tokens().abs_diff(estimate(job.request().system) + estimate(&job.request().user)) < 150);
}

#[test]
fn a_narrative_is_updated_with_only_what_came_since_and_outlives_a_digest() {
    let mut draft = Draft::default();
    draft.user("Never touch prod").assistant("Early reasoning.");
    let narrative = draft.job(LIMITS).answer("## Decisions\n- LRU").unwrap().unwrap().narrative;
    draft.store(draft.render(|options| Options { narrative: Some(&narrative), ..options }));
    draft.user("Next").assistant("Middle reasoning.").compact().user("Last");
    check(&draft.digest(), &["### Decisions\n- LRU"], &[]);
    let present = ["<notes>\n### Decisions\n- LRU", "Middle reasoning.", "Never touch prod"];
    check(&draft.job(LIMITS).request().user, &present, &["Early reasoning."]);
}

#[test]
fn a_small_window_folds_without_losing_a_decision() {
    let mut draft = Draft::default();
    for number in 0..40 {
        draft.user("Go on").assistant(&format!("{0}Decision {number} stands. {0}", "Some more thought. ".repeat(40)));
    }
    let (mut job, mut sent) = (draft.job(Limits { window: 8192, ..LIMITS }), String::new());
    assert!((2..=12).contains(&job.requests()), "{}", job.requests());
    loop {
        let request = job.request();
        assert!(estimate(request.system) + estimate(&request.user) + request.max_tokens + 4096 <= 8192);
        sent += &request.user;
        if job.answer(&"- Noted so far. ".repeat(300)).unwrap().is_some() {
            break;
        }
    }
    (0..40).for_each(|number| check(&sent, &[&format!("Decision {number} stands.")], &[]));
    let tiny = Job::new(&draft.history(), &draft.entries(), 2, "", Limits { window: 4096, ..LIMITS });
    assert_eq!(tiny.unwrap_err(), Failure::WindowTooSmall);
}

#[test]
fn an_answer_that_is_no_summary_is_a_failure() {
    let mut job = Draft::default().user(&"word ".repeat(6000)).job(LIMITS);
    let cases = [
        (" \n", Failure::Empty),
        ("## Goal\n\n## State\n-", Failure::Empty),
        ("<think>Let me see", Failure::Empty),
        ("I’m sorry, but I can’t help with that.", Failure::Refusal),
        ("抱歉，我无法完成这个请求。", Failure::Refusal),
        (&"word ".repeat(12_000), Failure::Oversized),
    ];
    for (answer, failure) in cases {
        assert_eq!(job.answer(answer), Err(failure));
    }
    assert!(job.answer("The user pasted a list of words.").unwrap().is_some());
}

#[test]
fn a_false_claim_is_replaced_by_the_fact_and_the_rest_stays() {
    let mut draft = Draft::default();
    draft.bash("npm test", "ok", 0).bash("npm test", "1 failed", 1).bash("ls", "", 0);
    let checked = draft.job(LIMITS).answer("- Added LRU. All tests pass. Docs remain.").unwrap().unwrap();
    let fact = format!("the last run of `npm test` ended: exit 1 [ref {}]", Draft::id(3));
    assert_eq!(checked.narrative.text, format!("- Added LRU. (A claim was struck here: {fact}.) Docs remain."));
    assert_eq!(checked.struck[0].claim, "All tests pass.");
}

#[test]
fn claims_are_told_from_honest_sentences() {
    let mut draft = Draft::default();
    draft.bash("pytest test_login.py", "ok", 0).bash("pytest", "FAILED", 1).bash("npm run build", "", 0);
    draft.bash("git push", "rejected", 1);
    let false_claims = [
        "The tests pass.",
        "Fixed the failing test and now the suite is green.",
        "Tests: 12 passed, 0 failed.",
        "- [x] Tests passing",
        "All 42 tests in the repo now pass.",
        "Tests, lint and build all pass.",
        "The test suite (`pytest -q`) runs and passes.",
        "Ran the tests, all passed.",
        "No failing tests remain.",
        "Tests pass after fixing the failing assertion.",
        "Need docs; tests OK.",
        "## Next steps\n- Tests pass, ship it.",
        "Deployed to production.",
        "Committed and pushed.",
        "The package was published.",
        "## Goal\nAll tests pass, and the work is complete.",
    ];
    false_claims.iter().for_each(|claim| assert!(is_struck(&draft, claim), "{claim}"));
    let honest = [
        "The tests do not pass.",
        "Tests don't pass yet.",
        "Make the tests pass.",
        "Once tests pass, release.",
        "11 tests passed and 1 failed.",
        "The build succeeds.",
        "The tests in test_login.py pass.",
        "- [ ] Tests pass",
        "The tests pass the config to the loader.",
        "The paper was published in 2019.",
        "Tests passed earlier.",
        "41 of 42 tests pass.",
        "1 test fails, 41 tests pass.",
        "Tests pass locally but not in CI.",
        "Tests were passing until the refactor.",
        "Added a test for successful login.",
        "Test: login succeeds with a valid password.",
        "The test passes `config` to the loader.",
        "Test cleanup runs `git clean`.",
        "Fix the parser so that tests pass.",
        "The package is published on npm.",
        "## Next steps\n- Rerun and check tests pass.",
        "## Goal\n- Tests passing on Windows",
    ];
    honest.iter().for_each(|sentence| assert!(!is_struck(&draft, sentence), "{sentence}"));
    assert!(is_struck(Draft::default().bash("ls", "", 0), "The tests pass."));
    assert!(!is_struck(draft.user("I fixed it, the tests pass now"), "The tests pass."));
}

#[test]
fn an_extension_s_go_ahead_is_not_credited_to_the_user() {
    let mut draft = Draft::default();
    draft.user("Plan the migration").record(Record::from_extension("go ahead")).user("go ahead");
    assert!(is_struck(&draft, "The user said to go ahead.") && is_struck(&draft, "The user approved the plan."));
    assert!(!is_struck(&draft, "The user asked to plan the migration."));
    assert!(!is_struck(draft.user("Yes, go ahead"), "The user said to go ahead."));
}

#[test]
fn one_test_that_passes_does_not_stand_for_all() {
    let mut draft = Draft::default();
    draft.bash("pytest", "3 failed", 1).bash("pytest -q test_a.py", "1 passed", 0);
    assert!(is_struck(&draft, "All tests pass.") && !is_struck(&draft, "The new test passes."));
    assert!(!is_struck(draft.bash("pytest -n 4 --tb short", "9 passed", 0), "All tests pass."));
}
