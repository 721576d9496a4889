//! `/compaction-model` and its subcommands. None calls a model.

mod choose;
mod controls;
mod preview;
mod session;
mod show;

use std::rc::Rc;

use pi_common::grammar::Slot::{Any, OneOf, Selector, Text, Word};
use pi_common::grammar::{Completion, Form, Grammar, Vocabulary};
use pi_common::host::{Context, Mode, Severity};

use crate::CompactionModel;
use crate::report::tell;
use crate::settings::{self, MakeChange};

pub const NAME: &str = "compaction-model";
const TYPED: &str = "/compaction-model";

/// The commands that exist beside a `model-aware-compaction` block: name, subcommand, description.
pub const MODEL_AWARE: [(&str, &str, &str); 4] = [
    ("model-aware-compaction-status", "status", "Show how this session will be compacted"),
    ("model-aware-compaction-on", "on", "Use the compaction settings again in this session"),
    ("model-aware-compaction-off", "off", "Leave compaction to Pi in this session"),
    ("model-aware-compaction-model", "session", "Choose who summarises, for this session only"),
];

#[derive(Clone, Copy)]
enum Action {
    Pick,
    Change(MakeChange),
    PickReasoning,
    Show,
    Status,
    Help,
    Switch { off: bool },
    PickForSession,
    ResetSession,
    SetForSession,
    Preview,
    Pin,
    Pins,
    Unpin,
    Receipt,
    Edit,
    Undo,
}

const FIRST_FORMS: &[Form<Action>] = &[
    Form::new(Action::Pick, &[], "pick who summarises"),
    Form::new(Action::Show, &[Word("show")], "the settings in force"),
    Form::new(Action::Status, &[Word("status")], "the same, and where this session stands"),
    Form::new(Action::PickReasoning, &[Word("reasoning")], "pick how hard the chosen model thinks"),
];

const LAST_FORMS: &[Form<Action>] = &[
    Form::new(Action::Switch { off: true }, &[Word("off")], "leave compaction to Pi in this session"),
    Form::new(Action::Switch { off: false }, &[Word("on")], "use the settings again"),
    Form::new(Action::PickForSession, &[Word("session")], "pick a model for this session only"),
    Form::new(Action::ResetSession, &[Word("session"), OneOf(&["reset", "default"])], "go back to the settings"),
    Form::new(Action::SetForSession, &[Word("session"), Selector], "name one"),
    Form::new(Action::Preview, &[Word("preview")], "what a compaction now would keep and cost"),
    Form::new(Action::Pin, &[Word("pin"), Text("text")], "keep a text in every later checkpoint"),
    Form::new(Action::Pins, &[Word("pins")], "list the pins"),
    Form::new(Action::Unpin, &[Word("unpin")], "pick a pin to remove"),
    Form::new(Action::Unpin, &[Word("unpin"), Any("number|all")], "remove it"),
    Form::new(Action::Receipt, &[Word("receipt")], "what the last compaction kept and cost"),
    Form::new(Action::Edit, &[Word("edit")], "correct the current summary"),
    Form::new(Action::Undo, &[Word("undo")], "take the last compaction back"),
    Form::new(Action::Help, &[Word("help")], "this list"),
];

/// What to tell the user, if anything, or what went wrong.
type Answer = Result<Option<String>, String>;

/// One run of a command.
struct Command<'a> {
    extension: &'a Rc<CompactionModel>,
    ctx: &'a Rc<dyn Context>,
}

pub async fn run(extension: &Rc<CompactionModel>, name: &str, arguments: &str, ctx: &Rc<dyn Context>) {
    let arguments = format!("{}{arguments}", subcommand(name));
    match (Command { extension, ctx }).run(&arguments).await {
        Ok(None) => {}
        Ok(Some(text)) => tell(&*extension.pi, &**ctx, Severity::Info, &text),
        Err(text) => tell(&*extension.pi, &**ctx, Severity::Error, &text),
    }
}

pub async fn complete(
    extension: &CompactionModel,
    name: &str,
    typed: &str,
    ctx: Option<&dyn Context>,
) -> Vec<Completion> {
    let (pi, catalog, prefix) = (&*extension.pi, ctx.map(Context::catalog), subcommand(name));
    let levels = || catalog.as_deref().and_then(|catalog| choose::levels(pi, catalog).ok()).unwrap_or_default().1;
    let vocabulary = Vocabulary { pi, catalog: catalog.as_deref(), levels: &levels, words: &|_| Vec::new() };
    let mut completions =
        Grammar { command: TYPED, forms: &forms() }.complete(&format!("{prefix}{typed}"), &vocabulary).await;
    completions.iter_mut().for_each(|completion| drop(completion.value.drain(..prefix.len())));
    completions
}

/// The words that a command's name stands for.
fn subcommand(name: &str) -> String {
    MODEL_AWARE.iter().find(|alias| alias.0 == name).map_or(String::new(), |alias| format!("{} ", alias.1))
}

fn forms() -> Vec<Form<Action>> {
    let changes = settings::FORMS.iter().map(|form| Form::new(Action::Change(form.action), form.slots, form.help));
    FIRST_FORMS.iter().copied().chain(changes).chain(LAST_FORMS.iter().copied()).collect()
}

impl Command<'_> {
    async fn run(&self, arguments: &str) -> Answer {
        let grammar = Grammar { command: TYPED, forms: &forms() };
        let (action, words) = grammar.parse(arguments)?;
        match action {
            Action::Pick if !self.has_ui() => Ok(Some(format!("{}\n\n{}", self.show().await?, grammar.usage()))),
            Action::Pick => self.pick().await,
            Action::Change(make) => self.save(make(&words)?).await,
            Action::PickReasoning => self.pick_reasoning().await,
            Action::Show => self.show().await.map(Some),
            Action::Status => self.status().await.map(Some),
            Action::Help => Ok(Some(grammar.usage())),
            Action::Switch { off } => self.switch(off),
            Action::PickForSession => self.pick_for_session().await,
            Action::ResetSession => self.use_for_session(None),
            Action::SetForSession => self.set_for_session(words[0]).await,
            Action::Preview => self.preview().await,
            Action::Pin => self.pin(words[0]),
            Action::Pins => self.pins(),
            Action::Unpin => self.unpin(words.first().copied()).await,
            Action::Receipt => self.receipt(),
            Action::Edit => self.edit().await,
            Action::Undo => self.undo().await,
        }
    }

    fn has_ui(&self) -> bool {
        self.ctx.mode() != Mode::NoUi
    }
}
