//! Every form of the command: parsing, help and completion come from this table.

use pi_common::grammar::Slot::{Any, Selector, Text, Word};
use pi_common::grammar::{Completion, Form, Grammar, Vocabulary};
use pi_common::host::{Context, Pi, Severity};

use super::command::{Answer, Command};
use super::{choose, handoff, overrides, pins, preview, revise, show};
use crate::config::settings::{self, Change, MakeChange, mistyped};
use crate::report::tell;
use crate::state::State;

pub const NAME: &str = "compaction-model";
const TYPED: &str = "/compaction-model";

/// The commands that exist beside a `model-aware-compaction` block: name, subcommand, description.
pub const MODEL_AWARE: [(&str, &str, &str); 4] = [
    ("model-aware-compaction-status", "status", "Show how this session will be compacted"),
    ("model-aware-compaction-on", "on", "Use the compaction settings again in this session"),
    ("model-aware-compaction-off", "off", "Leave compaction to Pi in this session"),
    ("model-aware-compaction-model", "session", "Choose who summarises, for this session only"),
];

const DAILY: &str = "Every day";
const SESSION: &str = "This session only";
const SETTINGS: &str = "Settings (`default` removes a key)";

#[derive(Clone, Copy)]
enum Action {
    SetUp,
    Change(MakeChange),
    PickReasoning,
    ShowTimeout,
    Show,
    Status,
    Help,
    HelpOnSettings,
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
    Handoff,
}

/// A form without a description is left out of the help.
const FORMS: &[Form<Action>] = &[
    Form::new(Action::SetUp, &[], "set up: who summarises, and how").under(DAILY),
    Form::new(Action::Status, &[Word("status")], "where this session stands").under(DAILY),
    Form::new(Action::Pin, &[Word("pin"), Text("text")], "keep a text through compactions").under(DAILY),
    Form::new(Action::Pins, &[Word("pins")], "list the pins").under(DAILY),
    Form::new(Action::Unpin, &[Word("unpin")], "").under(DAILY),
    Form::new(Action::Unpin, &[Word("unpin"), Any("number|all")], "remove pins").under(DAILY),
    Form::new(Action::Handoff, &[Word("handoff")], "").under(DAILY),
    Form::new(Action::Handoff, &[Word("handoff"), Text("task")], "go on in a new session").under(DAILY),
    Form::new(Action::Preview, &[Word("preview")], "what a compaction now would do").under(DAILY),
    Form::new(Action::Receipt, &[Word("receipt")], "what the last one kept and cost").under(DAILY),
    Form::new(Action::Edit, &[Word("edit")], "correct its summary").under(DAILY),
    Form::new(Action::Undo, &[Word("undo")], "take it back").under(DAILY),
    Form::new(Action::Switch { off: true }, &[Word("off")], "leave compaction to Pi, until `on`").under(SESSION),
    Form::new(Action::Switch { off: false }, &[Word("on")], "").under(SESSION),
    Form::new(Action::PickForSession, &[Word("session")], "pick another summariser").under(SESSION),
    Form::new(Action::ResetSession, &[Word("session"), Word("reset")], "go back to the settings").under(SESSION),
    Form::new(Action::ResetSession, &[Word("session"), Word("default")], "").under(SESSION),
    Form::new(Action::SetForSession, &[Word("session"), Selector], "").under(SESSION),
    Form::new(Action::SetForSession, &[Word("session"), Any("model")], "").under(SESSION),
    Form::new(Action::Show, &[Word("show")], "the settings in force").under(DAILY),
    Form::new(Action::HelpOnSettings, &[Word("help"), Word("settings")], "how to change each of them").under(DAILY),
    Form::new(Action::PickReasoning, &[Word("reasoning")], "").under(SETTINGS),
    Form::new(Action::ShowTimeout, &[Word("timeout")], "").under(SETTINGS),
    Form::new(Action::Help, &[Word("help")], ""),
];

/// `was_replaced` if another extension's result took the place of our last one.
pub async fn run(state: &State, was_replaced: bool, name: &str, arguments: &str, ctx: &dyn Context) {
    let arguments = format!("{}{arguments}", subcommand(name));
    match dispatch(Command { state, ctx }, was_replaced, &arguments).await {
        Ok(None) => {}
        Ok(Some(text)) => tell(&*state.pi, ctx, Severity::Info, &text),
        Err(text) => tell(&*state.pi, ctx, Severity::Error, &text),
    }
}

pub async fn complete(pi: &dyn Pi, name: &str, typed: &str, ctx: Option<&dyn Context>) -> Vec<Completion> {
    let (catalog, prefix) = (ctx.map(Context::catalog), subcommand(name));
    let levels = || catalog.as_deref().and_then(|catalog| choose::levels(pi, catalog).ok()).unwrap_or_default().1;
    let vocabulary = Vocabulary { pi, catalog: catalog.as_deref(), levels: &levels, words: &|_| Vec::new() };
    // A list of every model would bury the subcommands.
    let mut forms = forms();
    forms.retain(|form| form.slots != [Selector] || typed.contains('/'));
    let mut completions =
        Grammar { command: TYPED, forms: &forms }.complete(&format!("{prefix}{typed}"), &vocabulary).await;
    completions.iter_mut().for_each(|completion| drop(completion.value.drain(..prefix.len())));
    completions
}

/// The change that these words ask for outside Pi, where no model can be checked. `command` was typed before them.
pub fn parse_change(command: &str, arguments: &str) -> Result<Change, String> {
    match (Grammar { command, forms: &forms() }).parse(arguments)? {
        (Action::Change(_), _) => Change::parse(command, arguments),
        (Action::Help | Action::HelpOnSettings, _) => Err(Grammar { command, forms: settings::FORMS }.usage()),
        _ => Err(format!("That is no change to the settings. In Pi, type {TYPED} {arguments}")),
    }
}

/// The words that a command's name stands for.
fn subcommand(name: &str) -> String {
    MODEL_AWARE.iter().find(|alias| alias.0 == name).map_or(String::new(), |alias| format!("{} ", alias.1))
}

/// Each half fits one screen.
fn help(on_settings: bool) -> String {
    let mut forms = forms();
    forms.retain(|form| (form.group == SETTINGS) == on_settings);
    Grammar { command: TYPED, forms: &forms }.usage()
}

fn forms() -> Vec<Form<Action>> {
    let change =
        |form: &Form<MakeChange>| Form::new(Action::Change(form.action), form.slots, form.help).under(SETTINGS);
    FORMS.iter().copied().chain(settings::FORMS.iter().map(change)).collect()
}

async fn dispatch(command: Command<'_>, was_replaced: bool, arguments: &str) -> Answer {
    let grammar = Grammar { command: TYPED, forms: &forms() };
    let (action, words) = grammar.parse(arguments)?;
    match action {
        Action::SetUp if !command.has_ui() => Ok(Some(format!("{}\n\n{}", show::show(command).await?, help(false)))),
        Action::SetUp => choose::set_up(command).await,
        Action::Change(make) => {
            let saved = choose::save(command, make(&words)?).await;
            saved.map_err(|fault| mistyped(&grammar, arguments, &words).unwrap_or(fault))
        }
        Action::PickReasoning => choose::pick_reasoning(command).await,
        Action::ShowTimeout => Ok(Some(show::timeout(&command.plan()?))),
        Action::Show => show::show(command).await.map(Some),
        Action::Status => show::status(command, was_replaced).await.map(Some),
        Action::Help => Ok(Some(help(false))),
        Action::HelpOnSettings => Ok(Some(help(true))),
        Action::Switch { off } => overrides::switch(command, off),
        Action::PickForSession if !command.has_ui() => show::status(command, was_replaced).await.map(Some),
        Action::PickForSession => overrides::pick(command).await,
        Action::ResetSession => overrides::choose(command, None),
        Action::SetForSession => overrides::choose_by_name(command, words[0]).await,
        Action::Preview => preview::preview(command).await,
        Action::Pin => pins::pin(command, words[0]).await,
        Action::Pins => pins::list(command).await,
        Action::Unpin => pins::unpin(command, words.first().copied()).await,
        Action::Receipt => revise::receipt(command).await,
        Action::Edit => revise::edit(command).await,
        Action::Undo => revise::undo(command).await,
        Action::Handoff => handoff::handoff(command, words.first().copied()).await,
    }
}
