//! All that a model's work depends on. If any of it changes, the work is for another session or another wish.

use pi_common::host::Context;
use serde::{Deserialize, Serialize};

use crate::config::settings::Method;
use crate::config::{Link, Plan, model_key};
use crate::session::Branch;

/// Entries are named by id, since a position means another entry on another branch.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    method: Method,
    /// The chain, then the classifier, then the conversation model if the chain follows it.
    models: Vec<String>,
    focus: String,
    cut: Option<String>,
    compaction: Option<String>,
    edits: Vec<String>,
}

impl Basis {
    pub fn of(plan: &Plan, focus: &str, branch: &Branch, cut: usize, ctx: &dyn Context) -> Self {
        let follows = plan.method == Method::Verified && plan.chain.iter().any(|link| matches!(link, Link::Tier(_)));
        let models = plan.chain.iter().map(Link::to_string).chain(plan.classifier.iter().map(ToString::to_string));
        // Our own clips change nothing, since a model is shown the originals.
        let edits = branch.history.edits().iter().filter(|edit| !edit.is_ours && edit.target < cut);
        Self {
            method: plan.method,
            models: models.chain(follows.then(|| model_key(ctx))).collect(),
            focus: focus.into(),
            cut: branch.history.outlines().get(cut).map(|outline| outline.id.clone()),
            compaction: branch.compaction_id().map(Into::into),
            edits: edits.map(|edit| branch.id(edit.position).into()).collect(),
        }
    }

    /// The position of its cut, if it still holds.
    pub fn cut_if_valid(&self, plan: &Plan, focus: &str, branch: &Branch, ctx: &dyn Context) -> Option<usize> {
        let cut = branch.history.position(self.cut.as_ref()?)?;
        (*self == Self::of(plan, focus, branch, cut, ctx)).then_some(cut)
    }
}
