//! The facts that code reads off each entry, once, when it joins the branch. All text in them is cleaned.

pub mod action;
mod acts;
pub mod check;
mod command;
mod effects;
mod output;
pub mod paths;
mod shell;
pub mod speech;
pub mod status;
pub mod todo;
pub mod tools;

use std::ops::Range;

use pi_session::tokens::estimate;
use pi_session::{Message, Role, ToolCall};

use action::{Action, End, Status, Step, Work};
use speech::{Source, Speech};
use todo::Todo;

/// A result's call is looked for among this many entries before it.
const CALL_DISTANCE: usize = 4096;

/// The facts of a branch, by position.
#[derive(Default)]
pub struct Facts(pub Vec<EntryFacts>);

#[derive(Default)]
pub struct EntryFacts {
    pub speech: Option<Box<Speech>>,
    /// The calls of a reply.
    pub calls: Box<[Call]>,
    /// What came of a call.
    pub outcome: Option<Box<Outcome>>,
    /// The size of a reply's or a branch summary's text.
    pub text_tokens: usize,
}

pub struct Call {
    id: String,
    pub action: Action,
    todos: Option<Vec<Todo>>,
}

/// A tool's result, or a `!` command's.
#[derive(Default)]
pub struct Outcome {
    /// The position of the reply with the call.
    pub reply: Option<usize>,
    call_id: String,
    /// A `!` command, which has no call.
    own: Option<Box<Action>>,
    status: Status,
    /// The calls that the tool made itself.
    nested: Vec<(Action, Status)>,
    /// The todo list in its `details`.
    todos: Option<Vec<Todo>>,
}

impl Facts {
    /// Reads the message at `position`, in place of what was known there.
    pub fn read(&mut self, cwd: &str, position: usize, message: &Message) {
        let mut facts = EntryFacts::default();
        match message.role {
            _ if message.excluded => return self.0[position] = facts,
            Role::Assistant | Role::BranchSummary => {
                let call = |call: &ToolCall| {
                    let todos = ["todos", "plan"].iter().find_map(|key| todo::list(&call.name, &call.arguments[key]));
                    Call { id: call.id.clone(), action: tools::examine(cwd, call), todos }
                };
                facts.calls = message.tool_calls().map(call).collect();
                facts.text_tokens = estimate(message.text().trim());
            }
            Role::ToolResult | Role::Bash => facts.outcome = Some(Box::new(self.outcome(cwd, position, message))),
            _ => {}
        }
        self.0[position] = EntryFacts { speech: Speech::of(message).map(Box::new), ..facts };
    }

    /// Reads the content that a context edit gives an entry. How its call ended, and who spoke, stay as they were.
    pub fn reread(&mut self, cwd: &str, position: usize, mut message: Message) {
        let before = std::mem::take(&mut self.0[position]);
        message.tool_call_id = before.outcome.as_ref().map(|outcome| outcome.call_id.clone()).unwrap_or_default();
        message.is_error = before.outcome.as_ref().is_some_and(|it| it.status.end == End::Failed);
        self.read(cwd, position, &message);
        let after = &mut self.0[position];
        if let (Some(before), Some(after)) = (before.outcome, &mut after.outcome) {
            (after.status.end, after.status.exit_code) = (before.status.end, before.status.exit_code);
        }
        if let (Some(before), Some(after)) = (before.speech, &mut after.speech) {
            after.source = before.source;
        }
    }

    pub fn speech(&self, position: usize) -> Option<&Speech> {
        self.0[position].speech.as_deref()
    }

    /// Whether the entry asks something of the assistant: the user typed it, or an extension relayed it.
    pub fn is_request(&self, position: usize) -> bool {
        self.speech(position).is_some_and(|speech| matches!(speech.source, Source::Typed | Source::Relayed))
    }

    /// The step that ends at `position`, without those that its tool made.
    pub fn step(&self, position: usize) -> Option<Step<'_>> {
        let outcome = self.0[position].outcome.as_ref()?;
        Some(Step { position, action: self.action(outcome)?, status: &outcome.status })
    }

    /// The todo list as the step at `position` left it.
    pub fn todos(&self, position: usize) -> Option<&[Todo]> {
        let outcome = self.0[position].outcome.as_ref().filter(|outcome| outcome.status.end == End::Ok)?;
        outcome.todos.as_deref().or_else(|| self.call(outcome)?.todos.as_deref())
    }

    /// Whether the entry is an answer of recall, which only repeats others.
    pub fn is_recalled(&self, position: usize) -> bool {
        self.step(position).is_some_and(|step| step.action.work == Work::Recall)
    }

    /// Every step that ends in `range`, but for recall's own.
    pub fn steps(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Step<'_>> {
        let all = range.flat_map(|position| {
            let nested = self.0[position].outcome.iter().flat_map(|outcome| &outcome.nested);
            nested.map(move |(action, status)| Step { position, action, status }).chain(self.step(position))
        });
        all.filter(|step| step.action.work != Work::Recall)
    }

    /// `None` if the call is missing or hidden.
    fn call(&self, outcome: &Outcome) -> Option<&Call> {
        self.0[outcome.reply?].calls.iter().find(|call| call.id == outcome.call_id)
    }

    fn action<'a>(&'a self, outcome: &'a Outcome) -> Option<&'a Action> {
        outcome.own.as_deref().or_else(|| Some(&self.call(outcome)?.action))
    }

    fn outcome(&self, cwd: &str, position: usize, message: &Message) -> Outcome {
        let has_call = |at: &usize| self.0[*at].calls.iter().any(|call| call.id == message.tool_call_id);
        let mut outcome = Outcome { call_id: message.tool_call_id.clone(), ..Outcome::default() };
        match message.role {
            Role::Bash => outcome.own = Some(Box::new(command::examine(cwd, "", &message.command))),
            _ => outcome.reply = (0..position).rev().take(CALL_DISTANCE).find(has_call),
        }
        let unknown = Action::default();
        outcome.status = status::of_result(self.action(&outcome).unwrap_or(&unknown), message, &message.text());
        outcome.nested.extend(message.nested_calls.iter().map(|nested| {
            let action = tools::examine(cwd, &nested.call);
            let status = status::of_nested(&action, nested);
            (action, status)
        }));
        outcome.todos = message.details.as_ref().and_then(|details| todo::list(&message.name, &details.todos));
        outcome
    }
}
