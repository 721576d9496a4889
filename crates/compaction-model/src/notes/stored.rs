//! Complete notes in the session, and the conditions on which they hold.

use checkpoint::stored;
use pi_common::host::Context;
use serde::{Deserialize, Serialize};

use crate::config::settings::Method;
use crate::config::{Link, Plan, model_key};
use crate::session::{Branch, OwnEntry};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredNotes {
    pub basis: Conditions,
    pub notes: stored::Notes,
    pub model: String,
    pub chain_entry: usize,
    pub took_ms: u64,
    pub cost: f64,
}

impl OwnEntry for StoredNotes {
    const CUSTOM_TYPE: &str = stored::NOTES_TYPE;
}

/// All that notes depend on. If any of it changes, they are for another session or another wish.
///
/// Entries are named by id, since a position means another entry on another branch.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    method: Method,
    /// The chain, then the classifier, then the conversation model if the chain follows it.
    models: Vec<String>,
    focus: String,
    cut: Option<String>,
    /// The last message at the time. A model sees some of what follows the cut, and may write of it.
    seen: Option<String>,
    compaction: Option<String>,
    edits: Vec<String>,
}

impl Conditions {
    pub fn of(plan: &Plan, focus: &str, branch: &Branch, cut: usize, ctx: &dyn Context) -> Self {
        let seen = branch.history.outlines().iter().rposition(|outline| outline.tokens > 0).unwrap_or(0);
        Self::up_to(plan, focus, branch, (cut, seen), ctx)
    }

    /// The position of its cut, if they still hold.
    pub fn cut_if_they_hold(&self, plan: &Plan, focus: &str, branch: &Branch, ctx: &dyn Context) -> Option<usize> {
        let position = |id: &Option<String>| branch.history.position(id.as_ref()?);
        let (cut, seen) = (position(&self.cut)?, position(&self.seen)?);
        let mut now = Self::up_to(plan, focus, branch, (cut, seen), ctx);
        // Notes that one conversation model began are as good for the next.
        if let (true, Some(now), Some(then)) = (follows_conversation(plan), now.models.last_mut(), self.models.last()) {
            now.clone_from(then);
        }
        (*self == now).then_some(cut)
    }

    fn up_to(plan: &Plan, focus: &str, branch: &Branch, (cut, seen): (usize, usize), ctx: &dyn Context) -> Self {
        let models = plan.chain.iter().map(Link::to_string).chain(plan.classifier.iter().map(ToString::to_string));
        // Our own clips change nothing, since a model is shown the originals.
        let edits = branch.history.edits().iter().filter(|edit| !edit.is_ours && edit.target <= seen);
        let id = |position: usize| branch.history.outlines().get(position).map(|outline| outline.id.clone());
        Self {
            method: plan.method,
            models: models.chain(follows_conversation(plan).then(|| model_key(ctx))).collect(),
            focus: focus.into(),
            cut: id(cut),
            seen: id(seen),
            compaction: branch.compaction_id().map(Into::into),
            edits: edits.map(|edit| branch.id(edit.position).into()).collect(),
        }
    }
}

fn follows_conversation(plan: &Plan) -> bool {
    plan.method == Method::Verified && plan.chain.iter().any(|link| matches!(link, Link::Tier(_)))
}
