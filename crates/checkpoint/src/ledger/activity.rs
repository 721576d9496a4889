//! Where the work stands: skills, jobs, passing checks, and the assistant's own last account.

use pi_session::Role;
use rustc_hash::FxHashSet;

use super::Span;
use super::section::{Room, Section};
use crate::document;
use crate::notes::paths::file_name;
use crate::notes::{Step, Touch, proof};
use crate::text::{clean, clean_head, clip, inert, one_line, quoted, shorten};

const CLAIMS: &str = "The assistant's last words (its own claims, unchecked)";
/// A shorter reply in the middle of a turn only announces the next step.
const REPORT_BYTES: usize = 300;
/// A shorter one at the end of a turn only acknowledges.
const ANSWER_BYTES: usize = 24;

/// Skills that were loaded, jobs that were left running, and checks that passed.
pub fn state(span: Span, budget: usize) -> Section {
    let steps: Vec<Step> = span.history.notes.steps(0..span.cut).collect();
    let line = |label: &str, step: &Step, remark: &str| {
        format!("- {label}: `{}`{remark} {}", inert(&clip(&step.action.label, 32)), span.reference(step.position))
    };
    let jobs = jobs(&steps).into_iter().rev().take(4).map(|step| {
        let process = &step.status.process;
        line(
            "Left running",
            step,
            &if process.is_empty() { String::new() } else { format!(" as {}", inert(&one_line(process))) },
        )
    });
    let changes = |step: &&Step| step.touches().iter().any(|(touch, _)| *touch != Touch::Read);
    let last_change = steps.iter().rfind(changes).map(|step| step.position);
    let passed = passed(&steps).take(2).map(|step| {
        let is_stale = step.action.proves & proof::CHECKS != 0 && last_change > Some(step.position);
        let label = if step.status.is_unknown { "Ran, with its exit code hidden" } else { "Succeeded" };
        line(label, step, if is_stale { ", before later edits" } else { "" })
    });
    Section::within(
        "State",
        budget,
        skills(span, &steps, budget).into_iter().chain(notice(span)).chain(jobs).chain(passed),
    )
}

/// The last plan that a planning tool was given, the last full report, and the last reply.
pub fn claims(span: Span, budget: usize) -> Section {
    let (notes, outlines) = (&span.history.notes.all, span.history.outlines());
    let replies = || (0..span.cut).rev().filter(|&at| outlines[at].role == Some(Role::Assistant));
    let is_plan = |label: &str| {
        label
            .split(' ')
            .next()
            .is_some_and(|tool| ["todo", "plan"].iter().any(|word| tool.to_lowercase().contains(word)))
    };
    let plan =
        replies().find(|&at| notes[at].calls.iter().any(|it| !it.action.is_command && is_plan(&it.action.label)));
    let spoken = || replies().filter(|&at| notes[at].text_bytes > 0);
    let report =
        spoken().find(|&at| notes[at].text_bytes >= if outlines[at].ends_turn { ANSWER_BYTES } else { REPORT_BYTES });
    let mut chosen: Vec<usize> = [plan, report, spoken().next()].into_iter().flatten().collect();
    chosen.sort_unstable();
    chosen.dedup();
    let text = |at: usize| match plan {
        Some(plan) if plan == at => Some(one_line(&clean(&document::text(span.history, span.entries, at)?))),
        _ => Some(clean(span.history.open(span.entries, at)?.text().trim()).into_owned()),
    };
    let texts: Vec<_> = chosen.into_iter().filter_map(|at| Some((at, quoted(&text(at)?)))).collect();
    let room = Room::under(CLAIMS, budget).left().saturating_sub(14 * texts.len());
    let cap = crate::text::fair_cap(texts.iter().map(|(_, text)| pi_session::tokens::estimate(text)), room);
    let items = texts.iter().filter(|_| cap >= 12).map(|(at, text)| match clip(text, cap) {
        whole if whole == **text => format!("- {whole}"),
        clipped => format!("- {clipped} {}", span.reference(*at)),
    });
    Section::within(CLAIMS, budget, items)
}

fn skills(span: Span, steps: &[Step], budget: usize) -> Option<String> {
    let called = span.history.notes.all[..span.cut].iter().filter_map(|note| note.speech.as_ref()?.skill.as_ref());
    let called = called.map(|(name, path)| (name.as_str(), path.as_str()));
    let read = steps.iter().flat_map(|step| step.touches()).filter_map(|(touch, path)| {
        let folder = path.strip_suffix("/SKILL.md").filter(|_| *touch == Touch::Read)?;
        Some((file_name(folder), path.as_str()))
    });
    let mut seen = FxHashSet::default();
    let skills = called.rev().chain(read.rev()).filter(|(name, _)| seen.insert(*name)).take(8);
    // The folder's name is the skill's, so a path says both.
    let named =
        |(name, path): (&str, &str)| if path.contains(name) { path.to_owned() } else { format!("{name} ({path})") };
    let list = skills.map(|skill| inert(&one_line(&clean_head(&named(skill), 200)))).collect::<Vec<_>>().join(", ");
    (!list.is_empty()).then(|| format!("- Skills loaded, to read again before use: {}", clip(&list, budget * 2 / 3)))
}

/// A prompt that an extension sent after the user last spoke may be what the assistant is working on.
fn notice(span: Span) -> Option<String> {
    let outlines = span.history.outlines();
    let position = outlines.iter().rposition(|it| it.role == Some(Role::User)).filter(|at| *at < span.cut)?;
    let text = quoted(&shorten(span.history.notes.all[position].notice()?, 240));
    Some(format!("- An extension, not the user, sent: {text} {}", span.reference(position)))
}

fn jobs<'a>(steps: &'a [Step<'a>]) -> Vec<&'a Step<'a>> {
    /// Older ones are forgotten, which keeps this linear.
    const MOST: usize = 32;
    let mut jobs: Vec<&Step> = Vec::new();
    for step in steps {
        let (action, status) = (step.action, step.status);
        let is_same_process = |job: &&Step| !status.process.is_empty() && job.status.process == status.process;
        if let Some(words) = action.stops.as_ref().filter(|_| !status.failed) {
            let is_named = |job: &&Step| {
                let names = |word: &str| job.action.label.contains(word) || job.status.process == word;
                words.split(' ').any(|word| word.len() > 2 && !word.starts_with('-') && names(word))
            };
            // A process number does not say which job it is; the newest is the likeliest.
            let newest = jobs.len().checked_sub(1).filter(|_| words.starts_with("kill "));
            jobs.iter().rposition(is_named).or(newest).map(|index| jobs.remove(index));
        }
        if !action.is_command && !status.is_running {
            jobs.retain(|job| !is_same_process(job));
        } else if action.is_command && !status.failed && (action.starts_job || status.is_running) {
            jobs.retain(|job| job.action.key != action.key);
            jobs.push(step);
            jobs.drain(..jobs.len().saturating_sub(MOST));
        }
    }
    jobs
}

/// The checks whose last run passed, newest first.
fn passed<'a>(steps: &'a [Step<'a>]) -> impl Iterator<Item = &'a Step<'a>> {
    let mut seen = FxHashSet::default();
    let checks = steps.iter().rev().filter(|step| step.action.proves & !proof::UNKNOWN != 0);
    let last_runs = checks.filter(move |step| seen.insert(step.action.check_key));
    last_runs.filter(|step| !step.status.failed && !step.status.is_running && !step.action.starts_job)
}
