//! The facts that code reads off each entry, once, when it joins the branch. All text in them is cleaned.

mod command;
mod effects;
pub mod names;
pub mod output;
pub mod paths;
pub mod proof;
mod shell;
pub mod speech;
pub mod tools;
pub mod verdict;

use pi_session::{Block, Message, Role, Stop, ToolCall};

use names::{Mention, Names, Place};
use speech::Speech;

use crate::text::clean_head;

/// How many lines of a failure's output are noted.
const REASONS: usize = 4;
/// A result's call is looked for among this many entries before it.
const CALL_DISTANCE: usize = 4096;

/// The notes on a branch, by position.
#[derive(Default)]
pub struct Notes {
    pub all: Vec<Note>,
    pub names: Names,
}

/// What is known of one entry.
#[derive(Default)]
pub struct Note {
    pub speech: Option<Box<Speech>>,
    /// The calls of a reply.
    pub calls: Box<[Call]>,
    /// What came of a call.
    pub outcome: Option<Box<Outcome>>,
    pub mentions: Box<[Mention]>,
    /// The length of its text.
    pub text_bytes: usize,
}

pub struct Call {
    id: String,
    pub action: Action,
}

/// What a tool call or a `!` command sets out to do.
#[derive(Clone, Debug, Default)]
pub struct Action {
    /// The command, or the tool and its subject, on one line.
    pub label: String,
    /// Equal for two runs of the same thing.
    pub key: u64,
    /// Equal for two runs of the same check, however their output is filtered.
    pub check_key: u64,
    pub is_command: bool,
    pub is_recall: bool,
    pub touches: Vec<(Touch, String)>,
    /// How many of the touches hold even if it failed.
    pub sure_touches: usize,
    /// Bits of [`proof`].
    pub proves: u8,
    /// Whether a pipe or a later command hides the exit code of a check.
    pub hides_status: bool,
    pub starts_job: bool,
    /// The words with which it stops a job. They are compared, never shown.
    pub stops: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    Changed,
    Removed,
    /// It now has another path.
    Moved,
}

/// A tool's result, or a `!` command's.
#[derive(Default)]
pub struct Outcome {
    /// The position of the reply with the call.
    pub reply: Option<usize>,
    call_id: String,
    /// A `!` command, which has no call.
    own: Option<Box<Action>>,
    pub status: Status,
    /// The calls that the tool made itself.
    nested: Vec<(Action, Status)>,
}

/// How an action ended.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub failed: bool,
    /// Whether only the output shows the failure, because a pipe hid the exit code.
    pub is_inferred: bool,
    /// Whether a pipe hid the exit code, and the output does not show how it went.
    pub is_unknown: bool,
    pub exit_code: Option<i64>,
    /// The lines that say why it failed, best first.
    pub reasons: Vec<String>,
    pub is_running: bool,
    /// The host's name for its process.
    pub process: String,
}

/// An action with its end.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The position of the result.
    pub position: usize,
    pub action: &'a Action,
    pub status: &'a Status,
}

impl Notes {
    /// Notes the message at `position`, in place of what was noted there.
    pub fn write(&mut self, cwd: &str, position: usize, message: &Message) {
        let (mut note, mut mentions) = (Note::default(), Vec::new());
        let text = message.text();
        let mut place = Some(Place::Prose);
        match message.role {
            _ if message.excluded => return self.all[position] = note,
            Role::User => {
                let speech = Speech::of(&text, images(message));
                self.names.collect(&speech.text, Place::Prose, &mut mentions);
                (note.speech, place) = (Some(Box::new(speech)), None);
            }
            Role::Assistant => {
                let call = |call: &ToolCall| Call { id: call.id.clone(), action: tools::examine(cwd, call) };
                note.calls = message.tool_calls().map(call).collect();
                for (index, call) in
                    message.tool_calls().enumerate().filter(|(at, _)| !note.calls[*at].action.is_recall)
                {
                    for (key, text) in tools::strings(&call.arguments) {
                        self.names.collect_argument(key, text, index, &mut mentions);
                    }
                }
            }
            Role::ToolResult | Role::Bash => {
                let outcome = self.outcome(cwd, position, message, &text);
                place = self.action(&outcome).is_none_or(|action| !action.is_recall).then_some(Place::Output);
                note.outcome = Some(Box::new(outcome));
            }
            Role::Custom => {
                let speech = Speech { text: clean_head(text.trim(), 400), from_extension: true, ..Speech::default() };
                (note.speech, place) = (Some(Box::new(speech)), None);
            }
            _ => place = None,
        }
        if let Some(place) = place {
            self.names.collect(&text, place, &mut mentions);
        }
        self.all[position] = Note { mentions: mentions.into(), text_bytes: text.trim().len(), ..note };
    }

    /// Notes the content that a context edit gives an entry. How its call ended stays as it was.
    pub fn rewrite(&mut self, cwd: &str, position: usize, mut message: Message) {
        if let Some(outcome) = &self.all[position].outcome {
            message.tool_call_id.clone_from(&outcome.call_id);
            (message.is_error, message.exit_code) = (outcome.status.failed, outcome.status.exit_code);
        }
        let from_extension = self.all[position].speech.as_ref().is_some_and(|speech| speech.from_extension);
        self.write(cwd, position, &message);
        if let Some(speech) = &mut self.all[position].speech {
            speech.from_extension = from_extension;
        }
    }

    /// The action that an outcome belongs to, unless its call is missing or hidden.
    pub fn action<'a>(&'a self, outcome: &'a Outcome) -> Option<&'a Action> {
        let call = || self.all[outcome.reply?].calls.iter().find(|call| call.id == outcome.call_id);
        outcome.own.as_deref().or_else(|| Some(&call()?.action))
    }

    /// The step that ends at `position`, without those that its tool made.
    pub fn step(&self, position: usize) -> Option<Step<'_>> {
        let outcome = self.all[position].outcome.as_ref()?;
        Some(Step { position, action: self.action(outcome)?, status: &outcome.status })
    }

    /// Every step that ends in `range`, but for recall's own.
    pub fn steps(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = Step<'_>> {
        let all = range.flat_map(|position| {
            let nested = self.all[position].outcome.iter().flat_map(|outcome| &outcome.nested);
            nested.map(move |(action, status)| Step { position, action, status }).chain(self.step(position))
        });
        all.filter(|step| !step.action.is_recall)
    }

    fn outcome(&self, cwd: &str, position: usize, message: &Message, text: &str) -> Outcome {
        let has_call = |at: &usize| self.all[*at].calls.iter().any(|call| call.id == message.tool_call_id);
        let mut outcome = Outcome { call_id: message.tool_call_id.clone(), ..Outcome::default() };
        match message.role {
            Role::Bash => outcome.own = Some(Box::new(command::examine(cwd, "", &message.command))),
            _ => outcome.reply = (0..position).rev().take(CALL_DISTANCE).find(has_call),
        }
        let (is_command, hides_status) =
            self.action(&outcome).map_or((false, false), |it| (it.is_command, it.hides_status));
        // Pi's own tools flag a failure. Some hosts only print the code.
        let is_flagged = message.role == Role::Bash || matches!(&*message.name, "bash" | "powershell");
        let is_printed = is_command && (message.is_error || !is_flagged);
        let exit_code = message.exit_code.or_else(|| is_printed.then(|| verdict::exit_code(text))?);
        let is_reported = message.is_error || message.stop == Stop::Aborted || exit_code.is_some_and(|code| code != 0);
        let shown = (!is_reported && hides_status).then(|| verdict::shows_failure(text));
        let is_inferred = shown == Some(Some(true));
        let failed = is_reported || is_inferred;
        outcome.status = Status {
            failed,
            is_inferred,
            is_unknown: shown == Some(None),
            exit_code: exit_code.filter(|code| *code != 0),
            reasons: if failed { output::reasons(text, REASONS) } else { Vec::new() },
            is_running: message.running,
            process: clean_head(&message.process, 64),
        };
        outcome.nested.extend(message.nested_calls.iter().map(|nested| {
            let (exit_code, reasons) = (verdict::exit_code(&nested.error), output::reasons(&nested.error, REASONS));
            (tools::examine(cwd, &nested.call), Status { failed: !nested.ok, exit_code, reasons, ..Status::default() })
        }));
        outcome
    }
}

impl Note {
    /// The message, if the user really wrote it.
    pub fn request(&self) -> Option<&Speech> {
        self.speech.as_deref().filter(|speech| !speech.from_extension)
    }

    /// The text, if an extension sent it.
    pub fn notice(&self) -> Option<&str> {
        self.speech.as_ref().filter(|speech| speech.from_extension).map(|speech| speech.text.as_str())
    }
}

impl<'a> Step<'a> {
    /// The files that it really touched.
    pub fn touches(&self) -> &'a [(Touch, String)] {
        let count = if self.status.failed { self.action.sure_touches } else { self.action.touches.len() };
        &self.action.touches[..count]
    }

    /// How it ended, in a word or two.
    pub fn verdict(&self) -> String {
        match self.status {
            Status { exit_code: Some(code), .. } => format!("exit {code}"),
            Status { failed: true, .. } => "failed".to_owned(),
            Status { is_running: true, .. } => "still running".to_owned(),
            Status { is_unknown: true, .. } => "exit code hidden".to_owned(),
            _ => "ok".to_owned(),
        }
    }
}

pub fn images(message: &Message) -> usize {
    message.content.iter().filter(|block| matches!(block, Block::Image { .. })).count()
}
