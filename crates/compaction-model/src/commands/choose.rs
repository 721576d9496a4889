//! The subcommands that save settings.

use pi_common::host::{Catalog, Pi};
use pi_common::models::{Kind, Level, Selection};
use pi_common::picker::{Choices, ask};

use super::{Answer, Command};
use crate::settings::{self, Change, Choice, Settings};

impl Command<'_> {
    pub(super) async fn pick(&self) -> Answer {
        let current = saved_model(&*self.extension.pi).ok();
        let picked = self.ask_for_model("Who summarises?", current.as_ref(), Vec::new()).await?;
        match picked {
            Some(selection) => self.save(Change::Model(Some(Choice::Exact(selection)))).await,
            None => Ok(None),
        }
    }

    pub(super) async fn ask_for_model(
        &self,
        title: &str,
        current: Option<&Selection>,
        shortlist: Vec<Selection>,
    ) -> Result<Option<Selection>, String> {
        let picked =
            ask(self.extension.pi.clone(), &**self.ctx, Choices { title, kind: Kind::Chat, shortlist, current })
                .await?;
        Ok(picked.map(|model| model.selection()))
    }

    pub(super) async fn pick_reasoning(&self) -> Answer {
        let (current, levels) = levels(&*self.extension.pi, &*self.ctx.catalog())?;
        let names: Vec<String> = levels.iter().map(|level| level.name().into()).collect();
        let title = format!("Reasoning for compaction (current: {})", current.name());
        if !self.has_ui() {
            return Ok(Some(format!("{title}. Choices: {}.", names.join(", "))));
        }
        match self.ctx.select(&title, &names).await {
            Some(index) => self.save(Change::Reasoning(levels[index])).await,
            None => Ok(None),
        }
    }

    pub(super) async fn save(&self, change: Change) -> Answer {
        self.ctx.wait_for_idle().await;
        let (pi, catalog) = (&*self.extension.pi, self.ctx.catalog());
        let check = move |kind, selection: &Selection| {
            selection.resolve(&*catalog, kind).map(drop).map_err(|fault| fault.about(&selection))
        };
        let file = settings::file(pi.files(), &pi.agent_dir());
        file.queued(pi, move |file| change.save(file, &check)).await.map_err(|error| error.after_save())?;
        self.extension.refresh(self.ctx);
        Ok(Some(format!("Saved.\n{}", self.show().await.unwrap_or_else(|fault| fault))))
    }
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
