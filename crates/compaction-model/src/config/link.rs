//! One entry of a chain of models, as settings name it.

use std::fmt;

use pi_common::models::Selection;

use super::settings::Tier;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Link {
    /// This model at this level, or none.
    Exact(Selection),
    /// A model whose id may end in `:level`. The level is lowered to one that the model has.
    Selector(Selection),
    Tier(Tier),
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(selection) | Self::Selector(selection) => selection.fmt(f),
            Self::Tier(tier) => tier.fmt(f),
        }
    }
}
