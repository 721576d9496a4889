//! The subcommands that save settings.

use pi_common::host::{Catalog, Pi};
use pi_common::models::{Level, Selection};
use pi_common::picker::{Choices, OwnModel, Picked, ask_beside_own};

use super::command::{Answer, Command};
use super::show;
use crate::config::settings::{self, Change, Choice, CompactAt, Method, RecallScope, Settings, Tier};

const OWN_MODEL: OwnModel = OwnModel {
    why: "It rereads its own cache, so it is cheap, and your text goes nowhere new.",
    otherwise: "Any other model gets the text of every hosted session, on any provider.",
};

type Way = (&'static str, Option<Method>, Option<CompactAt>, Option<RecallScope>);

/// What the set-up offers once a model is picked, the best first.
const WAYS: [Way; 3] = [
    (
        "Notes, least money or quota: compact when it pays; recall old sessions",
        Some(Method::Verified),
        Some(CompactAt::Auto),
        Some(RecallScope::Project),
    ),
    ("Notes, most detail: compact only when the window is full", Some(Method::Verified), None, None),
    ("Pi's own summary, with its wait", None, None, None),
];

pub async fn set_up(command: Command<'_>) -> Answer {
    let Command { state, ctx } = command;
    let current = saved_model(&*state.pi).ok();
    let choices = Choices { title: "Who summarises?", shortlist: Vec::new(), current: current.as_ref() };
    let choice = match ask_beside_own(state.pi.clone(), ctx, choices, OWN_MODEL).await? {
        Some(Picked::Own) => Choice::Tier(Tier::Inherit),
        Some(Picked::Other(model)) => Choice::Exact(model.selection()),
        None => return Ok(None),
    };
    let title = match choice {
        Choice::Tier(_) => "How? (Escape saves only the model)",
        Choice::Exact(_) => "How? (Escape saves only the model. Under Pi's own summary it gets local sessions too.)",
    };
    let mut changes = vec![Change::Model(Some(choice))];
    let ways = WAYS.map(|(text, ..)| text.to_owned());
    if let Some((_, method, compact_at, recall)) = ctx.select(title, &ways).await.map(|way| WAYS[way]) {
        changes.extend([Change::Method(method), Change::CompactAt(compact_at), Change::Recall(recall)]);
    }
    save(command, Change::All(changes)).await
}

pub async fn pick_reasoning(command: Command<'_>) -> Answer {
    let (current, levels) = levels(&*command.state.pi, &*command.ctx.catalog())?;
    let names: Vec<String> = levels.iter().map(|level| level.name().into()).collect();
    let title = format!("Reasoning for compaction (current: {})", current.name());
    if !command.has_ui() {
        return Ok(Some(format!("{title}. Choices: {}.", names.join(", "))));
    }
    match command.ctx.select(&title, &names).await {
        Some(index) => save(command, Change::Reasoning(levels[index])).await,
        None => Ok(None),
    }
}

pub async fn save(command: Command<'_>, change: Change) -> Answer {
    command.ctx.wait_for_idle().await;
    let (pi, catalog) = (&*command.state.pi, command.ctx.catalog());
    let check = move |kind, selection: &Selection| {
        selection.resolve(&*catalog, kind).map(drop).map_err(|fault| fault.about(&selection))
    };
    let file = settings::file(pi.files(), &pi.agent_dir());
    file.queued(pi, move |file| change.save(file, &check)).await.map_err(|error| error.after_save())?;
    Ok(Some(format!("Saved.\n{}", show::show(command).await.unwrap_or_else(|fault| fault))))
}

/// The saved model's level, and the levels that it allows.
pub fn levels(pi: &dyn Pi, catalog: &dyn Catalog) -> Result<(Level, Vec<Level>), String> {
    let selection = saved_model(pi)?;
    Ok((selection.level(), selection.levels(catalog).map_err(|fault| fault.about(&selection))?))
}

fn saved_model(pi: &dyn Pi) -> Result<Selection, String> {
    let saved = settings::file(pi.files(), &pi.agent_dir()).load::<Settings>().map_err(|error| error.to_string())?;
    match saved.unwrap_or_default().0.model {
        Some(Choice::Exact(selection)) => Ok(selection),
        _ => Err("No compaction model is chosen. Choose one first with /compaction-model.".into()),
    }
}
