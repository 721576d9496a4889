//! A session that starts from another's checkpoint. It opens with what it [`carries`](carried), a title, a link and
//! that checkpoint. The branches that it came from are read before its own.

mod carried;

use std::collections::HashSet;

use pi_session::{Body, Entry, Role};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use carried::carried;

use crate::history::History;
use crate::ledger::acts::{EARLIER_TODOS, TODOS};
use crate::text::{clean, one_line, shorten};

/// The type of the custom entry that holds a [`Link`].
pub const CUSTOM_TYPE: &str = "ferropi.handoff";
/// The type of the custom entries that hold what is [`carried`].
pub const CARRIED_TYPE: &str = "ferropi.carried";
/// The most hand-offs that are followed back.
const MOST_PARENTS: usize = 64;
const TITLE_BYTES: usize = 200;
/// Of a link, and of what is carried.
const FORMAT: f64 = 1.0;

/// The session that this one was handed off from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// Its file.
    pub parent: String,
    /// Its id, so that no other file can stand in for it.
    pub session_id: String,
    /// Its last entry at the time.
    pub leaf: String,
}

/// An entry, however its host keeps it.
pub trait Stored {
    /// One that was carried.
    fn from_json(entry: Value) -> Self;
    /// Its id.
    fn id(&self) -> String;
    /// The id of the entry before it.
    fn parent_id(&self) -> Option<String>;
    /// Whether it is a reply or a compaction, after which no link comes.
    fn ends_opening(&self) -> bool;
    /// Whether it is a custom entry of this type.
    fn is_custom(&self, custom_type: &str) -> bool;
    /// The data of a custom entry.
    fn data(&self) -> Value;
}

/// What stands before a session's own entries.
pub struct Lineage<E> {
    /// The parents' branches, oldest first. Where they break off, what was carried stands in.
    pub entries: Vec<E>,
    /// The file at which they break off.
    pub missing: Option<String>,
    /// The ids of the checkpoints after such a break that carry nothing, as those of format 2.
    orphans: Vec<String>,
}

impl<E> Default for Lineage<E> {
    fn default() -> Self {
        Self { entries: Vec::new(), missing: None, orphans: Vec::new() }
    }
}

/// The position and the link of a branch that starts with a hand-off.
pub fn link_of<E: Stored>(branch: &[E]) -> Option<(usize, Link)> {
    let at = branch.iter().take_while(|entry| !entry.ends_opening()).position(|entry| entry.is_custom(CUSTOM_TYPE))?;
    Some((at, Link::deserialize(readable(&branch[at])?).ok()?))
}

/// What Pi lists a new session by: its task, or else the user's first request.
pub fn title(history: &History, task: Option<&str>) -> String {
    let mut speeches = (0..history.len()).filter_map(|at| history.facts.speech(at));
    let subject = task.or_else(|| Some(&*speeches.find(|speech| speech.is_users())?.text)).unwrap_or_default();
    format!("Hand-off: {}", shorten(&one_line(&clean(subject)), TITLE_BYTES))
}

/// A checkpoint as a new session must read it, where a todo tool starts empty.
pub fn for_new_session(summary: &str) -> String {
    match summary.rsplit_once(&format!("\n## {TODOS}\n")) {
        Some((before, after)) => format!("{before}\n## {EARLIER_TODOS}\n{after}"),
        None => summary.to_owned(),
    }
}

impl<E: Stored> Lineage<E> {
    /// Follows the links back from the branch `own`. `read` gives the branch that a link names, if it can be read.
    pub async fn of(own: &[E], read: impl AsyncFn(&Link) -> Option<Vec<E>>) -> Self {
        // Newest first.
        let (mut parents, mut seen, mut missing) = (Vec::<Vec<E>>::new(), Vec::new(), None);
        while missing.is_none()
            && let Some((_, link)) = link_of(parents.last().map_or(own, Vec::as_slice))
        {
            let may_follow = seen.len() < MOST_PARENTS && !seen.contains(&link.session_id);
            let mut branch = if may_follow { read(&link).await.unwrap_or_default() } else { Vec::new() };
            let is_torn = |at: &usize| {
                let before = at.checked_sub(1).map(|before| branch[before].id());
                branch[*at].parent_id().is_some_and(|parent| Some(parent) != before)
            };
            let tear = (0..branch.len()).rfind(is_torn);
            missing = (branch.is_empty() || tear.is_some()).then_some(link.parent);
            parents.push(branch.split_off(tear.unwrap_or(0)));
            seen.push(link.session_id);
        }
        let mut lineage = Self { missing, ..Self::default() };
        if let Some((_, intact)) = parents.split_last().filter(|_| lineage.missing.is_some()) {
            let known: HashSet<_> = parents.iter().flatten().map(E::id).collect();
            for branch in intact.iter().rev().map(Vec::as_slice).chain([own]) {
                if lineage.stand_in(branch, &known) {
                    break;
                }
            }
        }
        lineage.entries.extend(parents.into_iter().rev().flatten());
        lineage
    }

    /// Takes what a hand-off carries of the time before the `known` entries. False if it carries nothing.
    fn stand_in(&mut self, branch: &[E], known: &HashSet<String>) -> bool {
        let Some((link, _)) = link_of(branch) else { return false };
        let parts = branch[..link].iter().filter(|entry| entry.is_custom(CARRIED_TYPE)).filter_map(readable);
        let parts: Vec<Vec<Value>> =
            parts.filter_map(|mut it| serde_json::from_value(it["entries"].take()).ok()).collect();
        if parts.is_empty() {
            self.orphans.extend(branch.get(link + 1).map(E::id));
            return false;
        }
        let entries = parts.into_iter().flatten().map(E::from_json);
        self.entries.extend(entries.take_while(|entry| !known.contains(&entry.id())));
        true
    }

    /// Makes an entry of the lineage, or of the session's own, what the index should take it for.
    pub fn interpret(&self, entry: &mut Entry, next: Option<&E>) {
        if entry.message().is_some() && next.is_some_and(|next| next.is_custom(CUSTOM_TYPE)) {
            hide_title(&mut entry.body);
        } else if self.orphans.contains(&entry.id) {
            carry_whole(&mut entry.body);
        }
    }
}

/// For the entry before a link: a message there is only the session's title, which the user never wrote.
pub fn hide_title(body: &mut Body) {
    if matches!(body, Body::Message(_)) {
        *body = Body::Other;
    }
}

/// For the entry after a link with nothing before it: nothing of that checkpoint can be made again, so all of it is
/// carried on as someone else's summary.
pub fn carry_whole(body: &mut Body) {
    if let Body::Compaction(compaction) = body {
        compaction.details = Value::Null;
    }
}

/// Data of a later version is passed over, never guessed at.
fn readable(entry: &impl Stored) -> Option<Value> {
    Some(entry.data()).filter(|data| data["version"].as_f64() == Some(FORMAT))
}

impl Stored for Entry {
    fn from_json(entry: Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    fn id(&self) -> String {
        self.id.clone()
    }

    fn parent_id(&self) -> Option<String> {
        self.parent_id.clone()
    }

    fn ends_opening(&self) -> bool {
        matches!(self.body, Body::Compaction(_)) || self.message().is_some_and(|it| it.role == Role::Assistant)
    }

    fn is_custom(&self, wanted: &str) -> bool {
        matches!(&self.body, Body::Custom { custom_type, .. } if custom_type == wanted)
    }

    fn data(&self) -> Value {
        if let Body::Custom { data, .. } = &self.body { data.clone() } else { Value::Null }
    }
}
