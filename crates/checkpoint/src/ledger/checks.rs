//! The latest run of each test, build and lint, and the failures that are the last word on their subject.

use std::ops::Range;

use crate::facts::Facts;
use crate::facts::action::{End, Step};
use crate::facts::check::{Check, Proves};
use crate::section::{Room, Section, cost};
use crate::span::Span;
use crate::stored::Kept;
use crate::text::{inert, shorten};

const HEADING: &str = "Checks (the last finished run of each, newest first)";
/// No more are followed, which keeps the search linear.
const MOST_RUNS: usize = 40;
const MOST_PASSES: usize = 5;

/// A run that no later one has replaced.
pub struct LastRun<'a> {
    pub step: Step<'a>,
    /// Whether files changed after it.
    pub is_outdated: bool,
}

/// The last runs in `range`, newest first.
pub fn last_runs(facts: &Facts, range: Range<usize>) -> Vec<LastRun<'_>> {
    // Each later check, with how many changes followed it.
    let (mut runs, mut later, mut changes) = (Vec::new(), Vec::<(&Check, usize)>::new(), 0);
    for step in facts.steps(range).rev() {
        let checks = &step.action.checks;
        if !checks.is_empty() && !matches!(step.status.end, End::Running | End::Unfinished) {
            let is_replaced = |check: &Check| {
                later.iter().any(|&(other, since)| other.covers(check) || (since < changes && settles(other, check)))
            };
            // Which check of a script failed is not known, so the failure is certain only while none has run again.
            let stands =
                if step.has_failed() { !checks.iter().any(is_replaced) } else { !checks.iter().all(is_replaced) };
            runs.extend(stands.then_some(LastRun { step, is_outdated: changes > 0 }));
            for check in checks {
                if later.iter().all(|(other, _)| *other != check) {
                    later.push((check, changes));
                }
            }
            if later.len() >= 4 * MOST_RUNS || runs.len() == MOST_RUNS {
                break;
            }
        }
        changes += usize::from(step.changes_files());
    }
    runs
}

/// The section, and what became of the failures.
pub fn section(span: &Span, budget: usize) -> (Section, Kept) {
    let mut runs = last_runs(span.facts, span.start..span.history.len());
    let is_listed = |run: &LastRun| run.step.has_failed() || run.proves().intersects(Proves::QUALITY);
    runs.retain(|run| run.step.position < span.cut && is_listed(run));
    runs.extend(last_error(span));
    runs.sort_by_key(|run| (!run.step.has_failed(), std::cmp::Reverse(run.step.position)));
    let failures = runs.iter().filter(|run| run.step.has_failed()).count();
    let (mut room, mut kept, mut items) = (Room::under(HEADING, budget), Kept::default(), Vec::new());
    for (index, run) in runs.iter().take(failures + MOST_PASSES).enumerate() {
        let reasons = if index < 2 { usize::MAX } else { 1 };
        let forms =
            [reasons, 0].map(|reasons| (reasons, span.corrections.apply(run.step.position, run.item(span, reasons))));
        let shown = forms.into_iter().find(|(_, item)| item.starts_with('-') && room.take(cost(item)));
        if let Some((reasons, item)) = shown {
            let is_whole = reasons >= run.step.status.reasons.len();
            kept.whole += usize::from(run.step.has_failed() && is_whole);
            kept.clipped += usize::from(run.step.has_failed() && !is_whole);
            items.push((std::cmp::Reverse(run.step.position), item));
        }
    }
    items.sort();
    kept.left = failures - kept.whole - kept.clipped;
    (Section::whole(HEADING, items.into_iter().map(|(_, item)| item)), kept)
}

impl LastRun<'_> {
    pub fn proves(&self) -> Proves {
        self.step.action.checks.iter().map(|check| check.proves).collect()
    }

    /// The command, how it ended, and where.
    pub fn fact(&self, span: &Span) -> String {
        let Self { step, is_outdated } = self;
        let verdict = match (step.status.end, step.status.exit_code) {
            (End::Ok, _) => "passed".to_owned(),
            (End::Failed, Some(code)) => format!("failed, exit {code}"),
            _ => step.verdict(),
        };
        let since = if *is_outdated { "; files changed since" } else { "" };
        format!("`{}`: {verdict}{}{since}", inert(&shorten(&step.action.label, 240)), span.reference(step.position))
    }

    fn item(&self, span: &Span, reasons: usize) -> String {
        let lead = if self.step.has_failed() { "" } else { "Its output ends: " };
        let lines = self.step.status.reasons.iter().take(reasons).map(|line| format!("\n    {lead}{}", inert(line)));
        format!("- {}{}", self.fact(span), lines.collect::<String>())
    }
}

/// Whether a run after changes leaves an earlier build or lint with nothing sure to say. Tests that ran were built.
fn settles(later: &Check, earlier: &Check) -> bool {
    let implied = if later.proves.contains(Proves::TESTS) { later.proves | Proves::BUILD } else { later.proves };
    Proves::STATIC.contains(earlier.proves)
        && implied.contains(earlier.proves)
        && earlier.folder.starts_with(&later.folder)
}

/// Another program's failure, while nothing was asked, changed or run after it.
fn last_error<'a>(span: &Span<'a>) -> Option<LastRun<'a>> {
    let asked = (span.start..span.history.len()).rfind(|&at| span.facts.is_request(at)).unwrap_or(span.start);
    let mut steps = span.facts.steps(asked..span.history.len());
    let step = steps.rfind(|step| !step.action.program.is_empty() || step.changes_files())?;
    let is_error = step.has_failed() && !step.action.program.is_empty() && step.action.checks.is_empty();
    (is_error && step.position < span.cut).then_some(LastRun { step, is_outdated: false })
}
