//! What the summariser is shown: all that was said, and every call with its arguments and result.
//!
//! Sizes are planned from the history's outlines, so that only what will be shown is read.

use std::borrow::Cow;
use std::ops::Range;

use pi_session::tokens::estimate;
use pi_session::{Message, Role, ToolCall};
use rustc_hash::FxHashSet;

use crate::facts::action::{End, Step, Work};
use crate::facts::speech::{Source, Speech};
use crate::facts::tools::leaves;
use crate::ledger::references::Named;
use crate::span::Span;
use crate::text::{counted, inert, quoted, shorten, unbroken_head};
use crate::{document, shrink};

/// Calls that lie further back than this are shown by one line each, without being read.
const READ_TOKENS: usize = 1_000_000;
/// For a speaker, or the line that names a call.
const LINE_TOKENS: usize = 24;
/// A part of a call that would get less than this is left out.
const LEAST_TOKENS: usize = 24;

/// How much is shown of each kind of text, in tokens.
#[derive(Clone, Copy)]
pub struct Detail {
    users_words: usize,
    /// Replies, reports, plans and documents that the user named.
    prose: usize,
    /// What an edit changed, or what was written.
    edit: usize,
    /// Other arguments, and output that cannot be had again.
    output: usize,
    /// Files that were read, and searches.
    look: usize,
}

/// From the fullest to the barest. What can be looked up again goes first.
pub const DETAILS: [Detail; 6] = [
    Detail { users_words: 24_000, prose: 8000, edit: 900, output: 450, look: 200 },
    Detail { users_words: 24_000, prose: 8000, edit: 500, output: 300, look: 100 },
    Detail { users_words: 24_000, prose: 6000, edit: 250, output: 120, look: 0 },
    Detail { users_words: 8000, prose: 3000, edit: 80, output: 40, look: 0 },
    Detail { users_words: 4000, prose: 1500, edit: 0, output: 0, look: 0 },
    Detail { users_words: 400, prose: 150, edit: 0, output: 0, look: 0 },
];
/// For what someone else's summary covers already.
pub const REVISIT: Detail = Detail { users_words: 4000, prose: 1500, edit: 500, output: 60, look: 0 };

/// One entry as the summariser sees it.
pub struct Item {
    pub position: usize,
    pub text: String,
    pub tokens: usize,
}

pub struct View<'a> {
    span: &'a Span<'a>,
    named: Named,
    /// The positions at which a file is first read. Later reads only find the place for an edit.
    first_reads: FxHashSet<usize>,
    /// The reply that was last opened, whose calls the next results answer.
    reply: Option<(usize, Cow<'a, Message>)>,
}

impl<'a> View<'a> {
    /// For a record that starts at `start`.
    pub fn new(span: &'a Span<'a>, start: usize) -> Self {
        let mut seen = FxHashSet::default();
        let is_first = |step: &Step<'a>| step.touches().iter().any(|(_, path)| seen.insert(path));
        let first_reads = span.facts.steps(start..span.cut).filter(is_first).map(|step| step.position).collect();
        Self { span, named: Named::of(span), first_reads, reply: None }
    }

    /// About how large the entry is at this detail.
    pub fn size(&self, position: usize, detail: Detail) -> usize {
        let (facts, outlines) = (&self.span.facts.0[position], self.span.history.outlines());
        if let Some(speech) = &facts.speech {
            return speech.tokens.min(cap(speech, detail)) + LINE_TOKENS;
        }
        let Some(step) = self.shown_step(position, detail) else {
            return if facts.text_tokens > 0 { facts.text_tokens.min(detail.prose) + 4 } else { 0 };
        };
        let (arguments, output) = self.caps(step, detail);
        let reply = facts.outcome.as_ref().and_then(|outcome| outcome.reply);
        let given = reply.map_or(0, |at| outlines[at].call_tokens() / self.span.facts.0[at].calls.len().max(1));
        given.min(arguments) + outlines[position].tokens.min(output) + LINE_TOKENS
    }

    /// The newest entries of `range` that fit in `budget`, and the user's words before those if they do.
    pub fn items(&mut self, range: Range<usize>, detail: Detail, budget: usize) -> Vec<Item> {
        let is_users = |at: &usize| self.span.facts.speech(*at).is_some_and(Speech::is_users);
        let (users, others): (Vec<usize>, Vec<usize>) = range.rev().partition(is_users);
        let mut total = 0;
        let mut positions: Vec<usize> = users.into_iter().chain(others).collect();
        positions.retain(|&at| {
            let size = self.size(at, detail);
            total += size;
            size > 0 && total <= budget
        });
        positions.sort_unstable();
        let item = |position| {
            let text = self.text(position, detail)? + "\n";
            Some(Item { position, tokens: estimate(&text), text })
        };
        positions.into_iter().filter_map(item).collect()
    }

    fn shown_step(&self, position: usize, detail: Detail) -> Option<Step<'a>> {
        let is_shown = |step: &Step| {
            step.action.work != Work::Recall
                && (detail.look > 0 || step.action.work != Work::Look || self.named.read_by(*step).is_some())
        };
        self.span.facts.step(position).filter(is_shown)
    }

    /// The most that is shown of a step's arguments and of its output.
    fn caps(&self, step: Step, detail: Detail) -> (usize, usize) {
        let writes_document = || step.touches().iter().any(|(_, path)| path.ends_with(".md"));
        match step.action.work {
            _ if detail.edit == 0 || self.span.history.tokens(step.position + 1..self.span.cut) > READ_TOKENS => (0, 0),
            _ if self.named.read_by(step).is_some() => (detail.look, detail.prose),
            Work::Delegate => (detail.output, detail.prose),
            Work::Edit if !step.action.is_command && step.has_failed() => (0, detail.output / 4),
            Work::Edit => {
                let arguments = detail.edit * if writes_document() { 3 } else { 1 };
                (arguments, if step.action.is_command { detail.output } else { 0 })
            }
            Work::Look if reads_file(step) && self.first_reads.contains(&step.position) => (0, detail.look * 3 / 2),
            Work::Look if reads_file(step) => (0, 0),
            Work::Other if step.status.end == End::Ok && step.action.check.is_some() => {
                (detail.output, detail.output / 3)
            }
            Work::Look => (detail.look, detail.look),
            Work::Other | Work::Recall => (detail.output, detail.output),
        }
    }

    fn text(&mut self, position: usize, detail: Detail) -> Option<String> {
        if let Some(speech) = self.span.facts.speech(position) {
            return Some(spoken(speech, cap(speech, detail)));
        }
        if let Some(step) = self.shown_step(position, detail) {
            return Some(self.step(step, detail));
        }
        let message = self.span.open(position)?;
        let speaker = if message.role == Role::Assistant { "ASSISTANT" } else { "SUMMARY of a branch that was left" };
        let text = format!("{speaker}: {}", quoted(&shrink::ends(message.text().trim(), detail.prose).0));
        self.reply = Some((position, message));
        Some(text)
    }

    fn step(&mut self, step: Step, detail: Detail) -> String {
        let (arguments_cap, output_cap) = self.caps(step, detail);
        let result = (arguments_cap.max(output_cap) >= LEAST_TOKENS).then(|| self.span.open(step.position)).flatten();
        let arguments =
            result.as_ref().filter(|_| arguments_cap >= LEAST_TOKENS).and_then(|result| self.arguments(step, result));
        let actor = if self.span.history.outlines()[step.position].role == Some(Role::Bash) {
            "SHELL, run by the user"
        } else {
            "TOOL"
        };
        let label = &step.action.label;
        let shrunk = |text: String| match step.action.work {
            Work::Edit if !step.action.is_command => shrink::outline(&text, arguments_cap),
            _ => shrink::ends(&text, arguments_cap).0,
        };
        let mut text = match arguments.map(shrunk) {
            Some(script) if step.action.is_command => format!("$ {script}"),
            Some(arguments) if step.action.touches.is_empty() => {
                format!("{} {arguments}", label.split(' ').next().unwrap_or_default())
            }
            Some(arguments) => format!("{label}\n{arguments}"),
            None => shorten(label, 160).into_owned(),
        };
        for nested in self
            .span
            .facts
            .steps(step.position..step.position + 1)
            .filter(|it| !std::ptr::eq(it.action, step.action))
            .take(20)
        {
            text += &format!("\ncalled {} ({})", shorten(&nested.action.label, 160), nested.verdict());
        }
        let output = match result.filter(|_| output_cap >= LEAST_TOKENS) {
            Some(result) if reads_file(step) => shrink::outline(result.text().trim(), output_cap),
            Some(result) if step.action.work == Work::Look => shrink::ends(result.text().trim(), output_cap).0,
            Some(result) => shrink::with_errors(result.text().trim(), output_cap).0,
            None => step.status.reasons.first().cloned().unwrap_or_default(),
        };
        let output = if output.is_empty() { output } else { format!(": {}", self.dense(&output)) };
        format!("{actor} {}\nRESULT ({}){output}", self.dense(&text), step.verdict())
    }

    /// A tool's text without its indentation and the session's folder. No line starts where a speaker's would.
    fn dense(&self, text: &str) -> String {
        let cwd = self.span.history.cwd.trim_end_matches('/');
        let text = match cwd {
            "" => inert(text),
            _ => inert(text).replace(&format!("cd {cwd} && "), "").replace(&format!("{cwd}/"), "./"),
        };
        let lines = text.split(['\n', '\u{2028}', '\u{2029}']).map(str::trim).filter(|line| !line.is_empty());
        lines.collect::<Vec<_>>().join("\n ")
    }

    fn arguments(&mut self, step: Step, result: &Message) -> Option<String> {
        let Some(position) = self.span.facts.0[step.position].outcome.as_ref()?.reply else {
            return Some(result.command.clone());
        };
        if self.reply.as_ref().is_none_or(|(at, _)| *at != position) {
            self.reply = Some((position, self.span.open(position)?));
        }
        let call = self.reply.as_ref()?.1.tool_calls().find(|call| call.id == result.tool_call_id)?;
        Some(written_out(call, step))
    }
}

/// A message that is not the assistant's, under its speaker.
pub fn spoken(speech: &Speech, cap: usize) -> String {
    let speaker = match &speech.source {
        Source::Typed => "USER".to_owned(),
        Source::Answer(asked) => format!("ASSISTANT, through a question tool: {}\nUSER", quoted(asked)),
        Source::Relayed | Source::Extension { .. } => "EXTENSION, not the user".to_owned(),
    };
    let images = if speech.images > 0 { format!(" ({})", counted(speech.images, "image")) } else { String::new() };
    format!("{speaker}: {}{images}", quoted(&shrink::with_errors(&speech.text, cap).0))
}

fn reads_file(step: Step) -> bool {
    step.action.work == Work::Look && !step.action.is_command && !step.action.touches.is_empty()
}

fn cap(speech: &Speech, detail: Detail) -> usize {
    match speech.source {
        Source::Extension { is_displayed: false, .. } => (detail.look / 4).max(LEAST_TOKENS),
        Source::Extension { .. } => detail.prose,
        _ => detail.users_words,
    }
}

/// The arguments that the step's label does not already give.
fn written_out(call: &ToolCall, step: Step) -> String {
    /// Of a larger replacement only the start is compared.
    const COMPARED_BYTES: usize = 64 << 10;
    let replacements =
        if step.action.work == Work::Edit { document::replacements(&call.arguments) } else { Vec::new() };
    if !replacements.is_empty() {
        let change =
            |(old, new)| document::change(unbroken_head(old, COMPARED_BYTES), unbroken_head(new, COMPARED_BYTES));
        return replacements.into_iter().map(change).collect();
    }
    if let Some(script) = call.arguments["command"].as_str().filter(|_| step.action.is_command) {
        return script.to_owned();
    }
    let mut text = String::new();
    let is_path = |key: &str| !step.action.touches.is_empty() && key.to_lowercase().ends_with("path");
    document::write_arguments(&mut text, leaves(&call.arguments).filter(|(key, _)| !is_path(key)));
    text
}
