//! The subcommands that hold for this session only.

use pi_common::models::{Kind, Model, Selection, choosable};
use pi_common::picker::{Choices, ask};

use super::command::{Answer, Command};
use crate::config::Overrides;
use crate::models::Summariser;

pub fn switch(command: Command<'_>, off: bool) -> Answer {
    Overrides::change(&*command.state.pi, |overrides| overrides.off = off);
    let text = if off {
        "Off for this session: Pi compacts on the conversation model. /compaction-model on undoes it."
    } else {
        "On: this session follows the compaction settings."
    };
    Ok(Some(text.into()))
}

pub async fn pick(command: Command<'_>) -> Answer {
    let Command { state, ctx } = command;
    let chain = Summariser::all(&command.plan().unwrap_or_default(), ctx).await;
    let current = chain.into_iter().next().and_then(Result::ok).map(|summariser| summariser.model.selection());
    let shortlist = ctx.scoped_models().iter().map(Model::selection).collect();
    let choices = Choices { title: "Who summarises in this session?", shortlist, current: current.as_ref() };
    ask(state.pi.clone(), ctx, choices).await?.map_or(Ok(None), |model| choose(command, Some(model.selection())))
}

/// `name` is `provider/model`, or an id that only one model of the shortlist has.
pub async fn choose_by_name(command: Command<'_>, name: &str) -> Answer {
    let catalog = command.ctx.catalog();
    let exact = name.parse::<Selection>().map(|selection| selection.resolve(&*catalog, Kind::Chat));
    if let Ok(Ok(model)) = exact {
        return choose(command, Some(model.selection()));
    }
    let scoped = command.ctx.scoped_models();
    let mut models = choosable(&*catalog, Kind::Chat).await;
    models.retain(|model| model.id == name && (scoped.is_empty() || scoped.contains(model)));
    match (&models[..], exact) {
        ([model], _) => choose(command, Some(model.selection())),
        ([], Ok(Err(fault))) => Err(fault.about(&name)),
        ([], _) => Err(format!("No model of the shortlist has the id {name}. Type <provider>/<model>.")),
        (models, _) => {
            let names: Vec<_> = models.iter().map(Model::to_string).collect();
            Err(format!("{name} is ambiguous: {}.", names.join(", ")))
        }
    }
}

pub fn choose(command: Command<'_>, model: Option<Selection>) -> Answer {
    let pi = &*command.state.pi;
    // Whoever names a summariser wants it used.
    Overrides::change(pi, |overrides| {
        *overrides = Overrides { off: overrides.off && model.is_none(), model: model.clone() }
    });
    let calls_a_model = command.plan().map(|plan| plan.has_writer() || !plan.is_checkpoint())?;
    Ok(Some(match model {
        Some(model) if calls_a_model => {
            format!("{model} summarises in this session. /compaction-model session reset undoes it.")
        }
        Some(model) => format!("{model} is chosen for this session, but the method is digest, which calls no model."),
        None if Overrides::read(pi).off => {
            "The session's model is dropped. Still off, until /compaction-model on.".into()
        }
        None => "This session uses the configured models again.".into(),
    }))
}
