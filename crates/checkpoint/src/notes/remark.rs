//! The one fact that stands beside the notes: where State says that tests pass, and the session shows no such thing.

use crate::facts::action::{Step, Work};
use crate::facts::check::Check;
use crate::ledger::checks;
use crate::span::Span;
use crate::stored::Remark;
use crate::text::sentences;
use crate::words::distinct_words;

const TESTS: &[&str] = &["test", "tests", "suite"];
const PASSES: &[&str] = &["pass", "passes", "passed", "passing", "green"];
/// With one of these, a sentence says more than that tests pass. `t` is the end of `don't`.
#[rustfmt::skip]
const HEDGES: &[&str] = &[
    "no", "not", "t", "none", "never", "but", "except", "if", "once", "until", "whether", "should", "must", "will",
    "make", "fail", "fails", "failed", "failing",
];

pub fn on_state(span: &Span, state: &str) -> Option<Remark> {
    let claim = sentences(state).find(|sentence| {
        let words = distinct_words(sentence);
        let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        has(TESTS) && has(PASSES) && !has(HEDGES)
    })?;
    let steps = || span.facts.steps(span.start..span.history.len());
    let may_run_tests = |step: Step| step.action.is_command || !matches!(step.action.work, Work::Look | Work::Edit);
    let fact = match steps().rfind(|step| step.action.check == Some(Check::Tests)) {
        Some(step) if step.has_failed() => {
            format!("the newest test run is {}{}", checks::fact(step), span.reference(step.position))
        }
        None if !steps().any(may_run_tests) => "no command has run in this session".to_owned(),
        _ => return None,
    };
    Some(Remark { claim: claim.trim_start_matches([' ', '-', '*']).trim_end().to_owned(), fact })
}
