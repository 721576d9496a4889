//! The models that the user named, tried in order. No other model is ever used.

use std::fmt;

use pi_common::host::{Catalog, Context};
use pi_common::models::{Kind, Level, Model, Selection, Unusable, choosable};

use crate::failure::Failure;
use crate::settings::Tier;
use crate::tier;

/// One entry of a chain, as settings name it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Link {
    /// This model at this level, or none.
    Exact(Selection),
    /// A model whose id may end in `:level`. The level is lowered to one that the model has.
    Selector(Selection),
    Tier(Tier),
}

/// A model that has been checked, and may be sent session text.
#[derive(Debug, Clone, PartialEq)]
pub struct Summariser {
    pub model: Model,
    pub level: Level,
}

impl Link {
    /// The whole chain at once, so that a compaction keeps its models whatever changes while it runs.
    pub async fn resolve_all(chain: &[Self], ctx: &dyn Context) -> Vec<Result<Summariser, Failure>> {
        let mut resolved = Vec::new();
        for link in chain {
            resolved.push(link.resolve(ctx).await.map_err(Failure::from));
        }
        resolved
    }

    pub async fn resolve(&self, ctx: &dyn Context) -> Result<Summariser, Unusable> {
        let catalog = ctx.catalog();
        match self {
            Self::Exact(selection) => {
                Ok(Summariser { model: selection.resolve(&*catalog, Kind::Chat)?, level: selection.level() })
            }
            Self::Selector(selection) => resolve_selector(selection, &*catalog),
            Self::Tier(tier) => {
                let active = ctx.model().ok_or(Unusable::Unknown)?;
                let mut allowed = if *tier == Tier::Inherit { vec![] } else { choosable(&*catalog, Kind::Chat).await };
                let scoped = ctx.scoped_models();
                allowed.retain(|model| scoped.is_empty() || scoped.iter().any(|other| other.is(&model.selection())));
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

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(selection) | Self::Selector(selection) => selection.fmt(f),
            Self::Tier(tier) => tier.fmt(f),
        }
    }
}
