//! The user's part in consultations: `ask`, `list`, `read` and `close`.

use std::rc::Rc;

use futures::future::join;
use pi_common::grammar::Slot::{Any, Text, Word};
use pi_common::grammar::{Completion, Form};
use pi_common::host::{Context, Mode, Severity};
use pi_common::tool::{Deadline, word};
use serde_json::json;

use crate::consult::{Call, Progress};
use crate::fault::Fault;
use crate::protocol::{Advice, Ask, Outcome};
use crate::settings::SPEC;
use crate::waiting::Waiting;
use crate::{Advisor, view};

const ID_PREFIX: &str = "adv_";

#[derive(Clone, Copy)]
enum Action {
    Ask,
    List,
    Read,
    Close,
}

const FORMS: &[Form<Action>] = &[
    Form::new(Action::Ask, &[Word("ask"), Text("text")], "ask it yourself; start with an id to continue"),
    Form::new(Action::List, &[Word("list")], "the open consultations"),
    Form::new(Action::Read, &[Word("read"), Any("id")], "show one"),
    Form::new(Action::Close, &[Word("close"), Any("id")], "end one"),
];

pub async fn run(advisor: &Advisor, arguments: &str, ctx: &dyn Context) {
    let Some((action, words)) = advisor.settings.command(FORMS, arguments, ctx).await else { return };
    let answer = match action {
        Action::Ask => ask(advisor, words[0], ctx).await,
        Action::List => Ok(Some(view::list_text(&advisor.list(ctx)))),
        Action::Read => find(advisor, words[0], ctx).map(|id| Some(read(advisor, &id, ctx))),
        Action::Close => find(advisor, words[0], ctx)
            .and_then(|id| advisor.close(id, ctx).map_err(describe))
            .map(|it| Some(format!("Closed {}.", it.session))),
    };
    match answer {
        Ok(None) => {}
        Ok(Some(text)) => advisor.settings.report(ctx, Severity::Info, &text),
        Err(text) => advisor.settings.report(ctx, Severity::Error, &text),
    }
}

pub async fn complete(advisor: &Advisor, typed: &str, ctx: Option<&dyn Context>) -> Vec<Completion> {
    let ids = |slot: &str| {
        let sessions = ctx.filter(|_| slot == "id").map(|ctx| advisor.list(ctx).sessions);
        sessions.into_iter().flatten().map(|listed| (listed.session, listed.label)).collect()
    };
    advisor.settings.complete(FORMS, typed, ctx, &ids).await
}

async fn ask(advisor: &Advisor, text: &str, ctx: &dyn Context) -> Result<Option<String>, String> {
    let ask = match text.split_once(char::is_whitespace).unwrap_or((text, "")) {
        (id, rest) if id.starts_with(ID_PREFIX) => {
            Ask { session: Some(find(advisor, id, ctx)?), message: rest.trim().into(), ..Ask::default() }
        }
        _ => Ask { message: text.into(), ..Ask::default() },
    };
    let deadline = Rc::new(Deadline::new(advisor.pi.clone(), SPEC.default_timeout, None));
    let screen = Rc::new(Waiting::new(deadline.clone()));
    let watched = screen.clone();
    let call =
        Call::new(advisor, ctx, deadline, Rc::new(move |progress: Progress<'_>| watched.update(&progress)), true);
    let work = async {
        let outcome = call.run(ask).await;
        screen.finish();
        outcome
    };
    let (outcome, ()) = join(work, screen.show(ctx)).await;
    let (spent, answer) = match outcome {
        Outcome::Failed(failed) => (failed.spent, Err(describe(failed.error))),
        // The terminal draws the stored turn.
        Outcome::Done(advice) if ctx.mode() == Mode::Tui => (advice.spent, Ok(None)),
        Outcome::Done(advice) => (advice.spent, Ok(Some(advice_text(&advice)))),
    };
    if let Some(model) = screen.model().filter(|_| spent.usage.context_tokens() > 0) {
        // No tool result carries this usage. A Pi before 1.8 cannot take it; the consultation's own total has it.
        let _ = advisor.pi.append_usage(
            json!({"kind": "advisor", "provider": model.provider, "model": model.model, "usage": spent.usage}),
        );
    }
    answer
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

/// The one consultation whose id starts so, with or without its prefix.
fn find(advisor: &Advisor, start: &str, ctx: &dyn Context) -> Result<String, String> {
    let start = format!("{ID_PREFIX}{}", start.to_lowercase().trim_start_matches(ID_PREFIX));
    let all = advisor.consultations(ctx);
    match all.0.iter().filter(|consultation| consultation.id.starts_with(&start)).collect::<Vec<_>>()[..] {
        [only] => Ok(only.id.clone()),
        [] => Err("not-found: no open consultation has that id. /advisor list shows them.".into()),
        _ => Err("Several consultations start with that. Type more of the id.".into()),
    }
}

fn describe(fault: Fault) -> String {
    format!("{}: {}", word(&fault.code), fault.message)
}
