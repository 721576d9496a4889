//! The subcommands that hold for this session only.

use pi_common::models::{Kind, Model, Selection, choosable};

use super::{Answer, Command};
use crate::overrides::Overrides;

impl Command<'_> {
    pub(super) fn switch(&self, off: bool) -> Answer {
        Overrides::change(&*self.extension.pi, |overrides| overrides.off = off);
        self.extension.refresh(self.ctx);
        Ok(Some(match off {
            true => {
                "Off for this session: Pi compacts on the conversation model. /compaction-model on undoes it.".into()
            }
            false => "On: this session follows the compaction settings.".into(),
        }))
    }

    pub(super) async fn pick_for_session(&self) -> Answer {
        if !self.has_ui() {
            return self.status().await.map(Some);
        }
        let first = self.extension.plan(&**self.ctx).ok().and_then(|plan| plan.chain.into_iter().next());
        let current = match first {
            Some(link) => link.resolve(&**self.ctx).await.ok().map(|summariser| summariser.model.selection()),
            None => None,
        };
        let shortlist = self.ctx.scoped_models().iter().map(Model::selection).collect();
        match self.ask_for_model("Who summarises in this session?", current.as_ref(), shortlist).await? {
            Some(selection) => self.use_for_session(Some(selection)),
            None => Ok(None),
        }
    }

    /// `name` is `provider/model`, or an id that only one model of the shortlist has.
    pub(super) async fn set_for_session(&self, name: &str) -> Answer {
        let catalog = self.ctx.catalog();
        let exact = name.parse::<Selection>().map(|selection| selection.resolve(&*catalog, Kind::Chat));
        if let Ok(Ok(model)) = exact {
            return self.use_for_session(Some(model.selection()));
        }
        let scoped = self.ctx.scoped_models();
        let mut models = choosable(&*catalog, Kind::Chat).await;
        models.retain(|model| model.id == name && (scoped.is_empty() || scoped.contains(model)));
        match (&models[..], exact) {
            ([model], _) => self.use_for_session(Some(model.selection())),
            ([], Ok(Err(fault))) => Err(fault.about(&name)),
            ([], _) => Err(format!("No model of the shortlist has the id {name}. Type <provider>/<model>.")),
            (models, _) => {
                let names: Vec<_> = models.iter().map(Model::to_string).collect();
                Err(format!("{name} is ambiguous: {}.", names.join(", ")))
            }
        }
    }

    pub(super) fn use_for_session(&self, model: Option<Selection>) -> Answer {
        let text = match &model {
            Some(model) => format!("{model} summarises in this session. /compaction-model session reset undoes it."),
            None => "This session uses the configured models again.".into(),
        };
        Overrides::change(&*self.extension.pi, |overrides| overrides.model = model);
        self.extension.refresh(self.ctx);
        Ok(Some(text))
    }
}
