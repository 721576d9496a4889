//! The user's part in consultations: `ask`, `review`, `share`, `list`, `read` and `close`.

use std::cell::RefCell;
use std::rc::Rc;

use pi_common::grammar::Slot::{Any, Text, Word};
use pi_common::grammar::{Completion, Form};
use pi_common::host::{Context, Mode, Severity};
use pi_common::models::Kind;
use pi_common::request::for_person;
use pi_common::tool::{Deadline, record_usage, word};
use pi_common::waiting::Waiting;

use crate::consult::{Asker, Call, Progress};
use crate::fault::Fault;
use crate::protocol::{Advice, Ask, Outcome};
use crate::settings::SPEC;
use crate::state::Advisor;
use crate::{prompts, review, view};

const ID_PREFIX: &str = "adv_";
/// Without its prefix, a shorter start of an id is too often a word or a number.
const SHORTEST_BARE_ID: usize = 4;
/// The hexadecimal digits before the first dash, which is what the transcript shows of an id.
const SHOWN_ID_DIGITS: usize = 8;
const GROUP: &str = "Consulting";

#[derive(Clone, Copy)]
enum Action {
    Ask,
    Review,
    Share,
    List,
    Read,
    Close,
}

const FORMS: &[Form<Action>] = &[
    Form::new(Action::Ask, &[Word("ask"), Text("text")], "ask it yourself; start with an id to continue").under(GROUP),
    Form::new(Action::Review, &[Word("review")], "send it a digest of this session and the latest turn").under(GROUP),
    Form::new(Action::Review, &[Word("review"), Text("text")], "the same, with your own question").under(GROUP),
    Form::new(Action::Share, &[Word("share")], "give your last answer to the agent").under(GROUP),
    Form::new(Action::Share, &[Word("share"), Any("id")], "or that consultation's last").under(GROUP),
    Form::new(Action::List, &[Word("list")], "the open consultations").under(GROUP),
    Form::new(Action::Read, &[Word("read"), Any("id")], "show one").under(GROUP),
    Form::new(Action::Close, &[Word("close"), Any("id")], "end one").under(GROUP),
];

/// What to tell the user, if the transcript does not show it.
type Answer = Result<Option<String>, String>;

pub async fn run(advisor: &Advisor, arguments: &str, ctx: &dyn Context) {
    let Some((action, words)) = advisor.settings.command(FORMS, arguments, ctx).await else { return };
    let answer = match action {
        Action::Ask => ask(advisor, words[0], ctx).await,
        Action::Review => review(advisor, words.first().unwrap_or(&prompts::REVIEW_QUESTION), ctx).await,
        Action::Share => share(advisor, words.first().copied(), ctx),
        Action::List => Ok(Some(view::list_text(&advisor.list(ctx)))),
        Action::Read => find(advisor, words[0], ctx).map(|id| Some(read(advisor, &id, ctx))),
        Action::Close => find(advisor, words[0], ctx)
            .and_then(|id| advisor.close(id, ctx).map_err(describe))
            .map(|it| Some(format!("Closed {}.", it.session))),
    };
    advisor.settings.answer(ctx, answer);
}

pub async fn complete(advisor: &Advisor, typed: &str, ctx: Option<&dyn Context>) -> Vec<Completion> {
    let ids = |slot: &str| {
        let sessions = ctx.filter(|_| slot == "id").map(|ctx| advisor.list(ctx).sessions);
        sessions.into_iter().flatten().map(|listed| (listed.session, listed.label)).collect()
    };
    advisor.settings.complete(FORMS, typed, ctx, &ids).await
}

async fn ask(advisor: &Advisor, text: &str, ctx: &dyn Context) -> Answer {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let id = first.trim_end_matches([':', ',']);
    let ask = match find(advisor, id, ctx) {
        _ if !means_id(advisor, id, ctx) => Ask { message: text.into(), ..Ask::default() },
        _ if rest.trim().is_empty() => return Err(format!("Usage: /advisor ask {id} <text>")),
        Ok(session) => Ask { session: Some(session), message: rest.trim().into(), ..Ask::default() },
        Err(fault) => return Err(format!("{fault} If `{id}` is part of your question, start with another word.")),
    };
    consult(advisor, ask, Asker::User, ctx).await
}

/// Whether a message's first word names a consultation, even one that is closed or lost.
fn means_id(advisor: &Advisor, word: &str, ctx: &dyn Context) -> bool {
    let digits = word.split('-').next().unwrap_or_default();
    word.to_lowercase().starts_with(ID_PREFIX)
        || digits.len() == SHOWN_ID_DIGITS && digits.chars().all(|c| c.is_ascii_hexdigit())
        || word.len() >= SHORTEST_BARE_ID && !starting_with(advisor, word, ctx).is_empty()
}

async fn review(advisor: &Advisor, question: &str, ctx: &dyn Context) -> Answer {
    let model = async {
        let selection = advisor.settings.load(ctx).await?.settings.model.ok_or_else(Fault::not_configured)?;
        Ok(selection.resolve(&*ctx.catalog(), Kind::Chat)?)
    };
    let model = model.await.map_err(describe)?;
    let window = model.context_window.unwrap_or_default() as usize;
    let message = review::message(&*advisor.pi, ctx, question, window).await;
    let message = message.ok_or("There is nothing to review yet. /advisor ask <text> asks without the session.")?;
    let notice = format!("Sending {model} a digest of this session and its latest turn, with credentials masked.");
    // Without a UI, standard output is for the answer alone.
    advisor.settings.report(ctx, if ctx.mode() == Mode::NoUi { Severity::Warning } else { Severity::Info }, &notice);
    consult(advisor, Ask { message, ..Ask::default() }, Asker::Review(question.into()), ctx).await
}

async fn consult(advisor: &Advisor, ask: Ask, asker: Asker, ctx: &dyn Context) -> Answer {
    let deadline = Rc::new(Deadline::new(advisor.pi.clone(), SPEC.default_timeout, None));
    let (cancelled, asked) = (deadline.clone(), Rc::new(RefCell::new(None)));
    let waiting = Waiting::new(move || cancelled.cancel());
    let (screen, model) = (waiting.clone(), asked.clone());
    let progress = move |progress: Progress<'_>| {
        if let Progress::Waiting(selection, text) = progress {
            model.replace(Some(selection.clone()));
            screen.say(view::status(text), text);
        }
    };
    let outcome = waiting.during(ctx, Call::new(advisor, ctx, deadline, Rc::new(progress), asker).run(ask)).await;
    if matches!(&outcome, Outcome::Done(advice) if advice.turns == 1) {
        advisor.settings.warn_if_unsaved(ctx, "consultation");
    }
    let (spent, answer) = match outcome {
        Outcome::Failed(failed) => (failed.spent, Err(describe(failed.error))),
        // The terminal draws the stored turn.
        Outcome::Done(advice) if ctx.mode() == Mode::Tui => (advice.spent, Ok(None)),
        Outcome::Done(advice) => (advice.spent, Ok(Some(advice_text(&advice)))),
    };
    asked.take().iter().for_each(|model| record_usage(&*advisor.pi, SPEC.name, model, spent.usage));
    answer
}

fn share(advisor: &Advisor, id: Option<&str>, ctx: &dyn Context) -> Answer {
    let id = match id {
        Some(start) => Some(find(advisor, start, ctx)?),
        None => advisor.consultations(ctx).last_asked_by_user.clone(),
    };
    let turn = id.as_ref().and_then(|id| advisor.consultations(ctx).get(id)?.turns.last().cloned());
    let (id, turn) = id.zip(turn).ok_or("There is no answer to share. /advisor ask or /advisor review gets one.")?;
    let cut = if turn.truncated { format!("\n\n{}", view::CUT_OFF) } else { String::new() };
    let content = format!(
        "{}\n\nQuestion ({id}):\n{}\n\nAnswer:\n{}{cut}",
        prompts::SHARED,
        turn.question(),
        turn.response.trim()
    );
    advisor.settings.share(&content)
}

fn advice_text(advice: &Advice) -> String {
    let cut = if advice.truncated { format!("\n{}", view::CUT_OFF) } else { String::new() };
    format!("{}\n{}{cut}", view::heading(advice), advice.response)
}

fn read(advisor: &Advisor, id: &str, ctx: &dyn Context) -> String {
    let mut all = advisor.consultations(ctx);
    let turns = all.get(id).into_iter().flat_map(|consultation| &consultation.turns);
    turns.fold(id.into(), |text, turn| {
        let (asker, cut) = (if turn.by_user { "You" } else { "Agent" }, if turn.truncated { " (cut off)" } else { "" });
        format!("{text}\n\n{asker}:\n{}\n\nAdvisor{cut}:\n{}", turn.message, turn.response)
    })
}

/// The ids of the open consultations that start so, with or without their prefix.
fn starting_with(advisor: &Advisor, start: &str, ctx: &dyn Context) -> Vec<String> {
    let start = format!("{ID_PREFIX}{}", start.to_lowercase().trim_start_matches(ID_PREFIX));
    advisor.consultations(ctx).open.iter().map(|it| &it.id).filter(|id| id.starts_with(&start)).cloned().collect()
}

/// The one consultation whose id starts so.
fn find(advisor: &Advisor, start: &str, ctx: &dyn Context) -> Result<String, String> {
    match &starting_with(advisor, start, ctx)[..] {
        [only] => Ok(only.clone()),
        [] => Err("not-found: no open consultation has that id. /advisor list shows them.".into()),
        _ => Err("Several consultations start with that. Type more of the id.".into()),
    }
}

fn describe(fault: Fault) -> String {
    format!("{}: {}", word(&fault.code), for_person(&fault.message))
}
