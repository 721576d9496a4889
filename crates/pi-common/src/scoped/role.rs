//! A key of the settings that holds a model, and the models that may fill it.

use crate::grammar::Slot;
use crate::models::{Catalog, Kind, Model, Selection, Unusable, choosable};

/// A key that holds a model. Its subcommand is its name, a provider and a model.
pub struct Role {
    /// The key.
    pub key: &'static str,
    /// What the model may be. A name that models of two kinds share means the earlier kind.
    pub kinds: &'static [Kind],
    /// `[Word(key), Provider(kinds), Model(kinds)]`.
    pub slots: &'static [Slot],
    /// What the model does, as the picker's question.
    pub question: &'static str,
    /// What it is, for the help.
    pub help: &'static str,
    /// The model to suggest, given the conversation's and those on offer.
    pub suggest: fn(&Model, &[Model], &dyn Catalog) -> Model,
}

impl Role {
    /// The kind of model that a selection names. Credentials play no part, so that a login cannot change its meaning.
    pub fn kind_of(&self, selection: &Selection, catalog: &dyn Catalog) -> Result<Kind, Unusable> {
        let is_named = |kind: &Kind| catalog.find(*kind, &selection.provider, &selection.model).is_some();
        self.kinds.iter().copied().find(is_named).ok_or(Unusable::Unknown)
    }

    /// The models that the user's credentials reach, but for those whose name means another.
    pub async fn offered(&self, catalog: &dyn Catalog) -> Vec<Model> {
        let mut models = Vec::new();
        for &kind in self.kinds {
            models.extend(choosable(catalog, kind).await);
        }
        models.retain(|model| self.kind_of(&model.selection(), catalog) == Ok(model.kind));
        models
    }
}
