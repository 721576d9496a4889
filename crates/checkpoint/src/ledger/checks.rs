//! A short log of test, build and lint runs. It gives their exit codes, and no verdict.

use crate::facts::action::{End, Step};
use crate::section::{Room, Section, cost};
use crate::span::Span;
use crate::stored::Kept;
use crate::text::{counted, inert, shorten};

const HEADING: &str = "Checks (the last runs up to this checkpoint, oldest first)";
pub const MOST_RUNS: usize = 6;

/// The section, and what became of the failures among those runs.
pub fn section(span: &Span, budget: usize) -> (Section, Kept) {
    let (mut room, mut failures, mut items) = (Room::under(HEADING, budget), Kept::default(), Vec::new());
    let (last_error, mut runs, mut is_outdated, mut is_full) = (last_error(span), 0, false, false);
    for (age, step) in span.steps().rev().enumerate() {
        if step.action.check.is_some() || last_error == Some(step.position) {
            let age = if age == 0 { "the last call".into() } else { format!("{} back", counted(age, "call")) };
            let since = if is_outdated { ", files changed since" } else { "" };
            let line = format!("- {} ({age}{since}){}", fact(step), span.reference(step.position));
            let reasons = step.status.reasons.iter().filter(|_| runs == 0 && step.has_failed());
            let forms = [reasons.fold(line.clone(), |all, reason| all + "\n    " + &inert(reason)), line];
            let forms = forms.map(|item| span.corrections.apply(step.position, item));
            // A log with a gap would pass an older run off as the last.
            is_full |= cost(&forms[1]) > room.left();
            let item = forms.into_iter().find(|item| !is_full && item.starts_with('-') && room.take(cost(item)));
            *match &item {
                Some(item) if item.contains('\n') => &mut failures.whole,
                Some(_) => &mut failures.clipped,
                None => &mut failures.left,
            } += usize::from(step.has_failed());
            items.extend(item);
            runs += 1;
        }
        if runs == MOST_RUNS {
            break;
        }
        is_outdated |= step.changes_files();
    }
    (Section::whole(HEADING, items.into_iter().rev()), failures)
}

/// The command and how it ended.
pub fn fact(step: Step) -> String {
    let end = match step.status.end {
        End::Ok if step.action.is_command => "exit 0".to_owned(),
        _ => step.end_with_last_line(),
    };
    inert(&format!("`{}`: {end}", shorten(&step.action.label, 240)))
}

/// The position of another program's failure, while nothing was asked, changed or run after it.
fn last_error(span: &Span) -> Option<usize> {
    let asked = (span.start..span.history.len()).rfind(|&at| span.facts.is_request(at)).unwrap_or(span.start);
    let mut steps = span.facts.steps(asked..span.history.len());
    let step = steps.rfind(|step| step.action.ends_in_program || step.changes_files())?;
    (step.has_failed() && step.action.ends_in_program).then_some(step.position)
}
