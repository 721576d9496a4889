//! What was done beyond the working files: Git, links that were made, jobs, and the todo list.

use crate::facts::action::{End, Step};
use crate::handoff;
use crate::section::{Room, Section, cost};
use crate::span::Span;
use crate::text::{inert, one_line, shorten};

const HEADING: &str = "Acts (the last ones, oldest first)";
pub const TODOS: &str = "Todo list, as it last stood";
pub const EARLIER_TODOS: &str =
    "Todo list of the earlier session (the tool does not have it: add the open items again)";
pub const MOST_ACTS: usize = 24;
/// Older ones are forgotten, which keeps the search linear.
pub const MOST_JOBS: usize = 8;

struct Job<'a> {
    step: Step<'a>,
    /// A later command that stopped something, though it is not known what.
    doubted_by: Option<&'a str>,
}

pub fn section(span: &Span, budget: usize) -> Section {
    let mut room = Room::under(HEADING, budget);
    let branch = span.facts.steps(span.start..span.history.len()).rev().find_map(|step| {
        let name = inert(step.status.git_branch.as_ref()?);
        Some((step.position, format!("- Git last named the branch `{name}`{}", span.reference(step.position))))
    });
    let jobs = jobs(span).into_iter().rev().map(|job| (job.step.position, job.item(span)));
    let acts = span.steps().rev().filter_map(|step| Some((step.position, act(span, step)?))).take(MOST_ACTS);
    let all = branch.filter(|(at, _)| *at < span.cut).into_iter().chain(jobs).chain(acts);
    let corrected = all.map(|(position, item)| (position, span.corrections.apply(position, item)));
    let mut items: Vec<_> = corrected.filter(|(_, item)| item.starts_with('-') && room.take(cost(item))).collect();
    items.reverse();
    items.sort_by_key(|(position, _)| *position);
    Section::whole(HEADING, items.into_iter().map(|(_, item)| item))
}

/// The todo list as it last stood. Open items have the first claim on the room.
pub fn todos(span: &Span, budget: usize) -> Section {
    let list = |at: usize| Some((at, span.facts.todos(at)?));
    let Some((position, todos)) = (span.start..span.history.len()).rev().find_map(list) else {
        return Section::default();
    };
    let is_earlier = span.history.own_entries(handoff::CUSTOM_TYPE).next_back() > Some(position);
    let heading = if is_earlier { EARLIER_TODOS } else { TODOS };
    let mut room = Room::under(heading, budget);
    let mut items = vec![String::new(); todos.len()];
    for is_done in [false, true] {
        for (todo, slot) in todos.iter().zip(&mut items).filter(|(todo, _)| todo.is_done == is_done) {
            let item = format!("- [{}] {}", if is_done { 'x' } else { ' ' }, inert(&todo.text));
            if room.take(cost(&item)) {
                *slot = span.corrections.apply(position, item);
            }
        }
    }
    Section::whole(heading, items)
}

fn act(span: &Span, step: Step) -> Option<String> {
    let (action, status) = (step.action, step.status);
    let is_confirmed = status.confirmations.iter().any(|line| !line.is_empty());
    let verdict = match status.end {
        _ if action.acts.is_empty() => return None,
        End::Ok => "done".to_owned(),
        End::Hidden | End::Failed if is_confirmed => match status.exit_code.filter(|&code| code != 0) {
            Some(code) => format!("the call ended with exit {code}, and its output has"),
            None => "the output has".to_owned(),
        },
        End::Hidden if status.exit_code.is_none() => inert(&step.end_with_last_line()),
        _ => return None,
    };
    // A commit's own line has its subject, and says more.
    let shown = |act: &str| match act.split_once(" -m ") {
        Some((start, _)) if is_confirmed => inert(start),
        _ => inert(act),
    };
    let commands: Vec<_> = action.acts.iter().take(4).map(|it| format!("`{}`", shown(it))).collect();
    let folder = action.label.strip_prefix("cd ").and_then(|rest| rest.split_once(" && "));
    let folder = folder.map_or(String::new(), |(folder, _)| format!(" in {}", inert(folder)));
    let lines = status.confirmations.iter().filter(|it| !it.is_empty()).map(|line| format!("\n    {}", inert(line)));
    Some(format!(
        "- {}{folder}: {verdict}{}{}",
        commands.join(", "),
        span.reference(step.position),
        lines.collect::<String>()
    ))
}

/// The jobs that were started before the cut and not seen to end, oldest first.
fn jobs<'a>(span: &Span<'a>) -> Vec<Job<'a>> {
    let mut jobs: Vec<Job> = Vec::new();
    for step in span.facts.steps(span.start..span.history.len()) {
        let (action, status) = (step.action, step.status);
        if let Some(stops) = action.stops.as_deref().filter(|_| status.end != End::Unfinished) {
            let count = jobs.len();
            jobs.retain(|job| !job.is_named_by(stops));
            if jobs.len() == count {
                jobs.iter_mut().for_each(|job| job.doubted_by = Some(stops));
            }
        }
        if !action.is_command && status.end != End::Running {
            jobs.retain(|job| status.process.is_empty() || job.step.status.process != status.process);
        } else if action.is_command && (status.end == End::Running || (action.starts_job && status.end == End::Ok)) {
            jobs.retain(|job| job.step.action.label != action.label);
            jobs.push(Job { step, doubted_by: None });
            jobs.drain(..jobs.len().saturating_sub(MOST_JOBS));
        }
    }
    jobs.retain(|job| job.step.position < span.cut);
    jobs
}

impl Job<'_> {
    fn is_named_by(&self, command: &str) -> bool {
        let (label, id) = (&self.step.action.label, &self.step.status.process);
        let words = command.split([' ', ';', '*', '|']).map(|word| word.trim_matches(['.', '[', ']']));
        let is_general =
            |word: &str| ["kill", "pkill", "killall", "docker", "podman", "tmux", "pm2", "stop", "run"].contains(&word);
        let mut names = words.filter(|word| word.len() > 2 && !word.starts_with('-') && !is_general(word));
        names.any(|word| label.contains(word) || (!id.is_empty() && (id.starts_with(word) || word.starts_with(id))))
    }

    fn item(&self, span: &Span) -> String {
        let Step { position, action, status } = self.step;
        let id = if status.process.is_empty() { String::new() } else { format!(" as {}", one_line(&status.process)) };
        let doubt = self.doubted_by.map_or(String::new(), |command| format!("; `{command}` ran later"));
        let text = format!("Left running{id}, and not seen to end: `{}`{doubt}", shorten(&action.label, 160));
        format!("- {}{}", inert(&text), span.reference(position))
    }
}
