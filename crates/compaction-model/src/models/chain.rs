//! The models that the user named, tried in order. No other model is ever used.

use pi_common::host::{Catalog, Context};
use pi_common::models::{Kind, Level, Model, Selection, Unusable, choosable};
use pi_common::tier::{self, Tier};

use super::failure::Failure;
use crate::config::settings::Method;
use crate::config::{Link, Plan};

/// A model that has been checked, and may be sent session text.
#[derive(Debug, Clone, PartialEq)]
pub struct Summariser {
    pub model: Model,
    pub level: Level,
}

impl Summariser {
    /// The plan's whole chain at once, so that a compaction keeps its models whatever changes while it runs.
    pub async fn all(plan: &Plan, ctx: &dyn Context) -> Vec<Result<Self, Failure>> {
        if let (Method::Classifier, Some(classifier)) = (plan.method, &plan.classifier) {
            let model = classifier.resolve(&*ctx.catalog(), Kind::Classifier);
            return vec![model.map(|model| Self { model, level: Level::Default }).map_err(Failure::from)];
        }
        let mut resolved = Vec::new();
        for link in &plan.chain {
            resolved.push(Self::of(link, ctx).await.map_err(Failure::from));
        }
        resolved
    }

    pub async fn of(link: &Link, ctx: &dyn Context) -> Result<Self, Unusable> {
        let catalog = ctx.catalog();
        match link {
            Link::Exact(selection) => {
                Ok(Summariser { model: selection.resolve(&*catalog, Kind::Chat)?, level: selection.level() })
            }
            Link::Selector(selection) => resolve_selector(selection, &*catalog),
            Link::Tier(tier) => {
                let active = ctx.model().ok_or(Unusable::Unknown)?;
                let mut allowed = if *tier == Tier::Inherit { vec![] } else { choosable(&*catalog, Kind::Chat).await };
                let scoped = ctx.scoped_models();
                allowed.retain(|model| scoped.is_empty() || scoped.iter().any(|other| other.is(&model.selection())));
                if catalog.is_local(&active) {
                    allowed.retain(|model| catalog.is_local(model));
                }
                // A virtual conversation model may be inherited: it is where the user already sends this text.
                let model = tier::choose(*tier, active, &allowed);
                let usable = model.is_virtual() || catalog.has_credentials(&model);
                if usable { Ok(Summariser { model, level: Level::Default }) } else { Err(Unusable::NoCredentials) }
            }
        }
    }
}

/// The whole text is tried as an id first, since ids may hold colons.
fn resolve_selector(selector: &Selection, catalog: &dyn Catalog) -> Result<Summariser, Unusable> {
    let whole = selector.resolve(catalog, Kind::Chat);
    let suffixed = selector.model.rsplit_once(':').and_then(|(id, level)| Some((id, Level::named(level)?)));
    match (whole, suffixed) {
        (Err(Unusable::Unknown), Some((id, level))) if level != Level::Default => {
            let model = Selection::new(&selector.provider, id).resolve(catalog, Kind::Chat)?;
            let level = if level == Level::Off { level } else { catalog.clamp(&model, level) };
            Ok(Summariser { model, level })
        }
        (whole, _) => Ok(Summariser { model: whole?, level: Level::Default }),
    }
}
