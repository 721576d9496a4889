//! Our index of the active branch, kept in step with Pi's by copying only what is new.

use std::borrow::Cow;
use std::cell::Ref;
use std::rc::Rc;

use checkpoint::History;
use checkpoint::stored::CUSTOM_TYPE;
use pi_common::host::{Context, Data};
use pi_session::{Body, Entries, Entry, Message};

use crate::{CompactionModel, intent};

/// The longest that indexing in the background holds up Pi.
const SLICE_MS: f64 = 4.0;
/// The longest that indexing holds up the start of a session.
const START_MS: f64 = 100.0;
/// Up to here, following parents is cheaper than having Pi list the branch.
const LONGEST_WALK: usize = 64;

#[derive(Default)]
pub struct Branch {
    pub history: History,
    /// Pi's own entries. Their text stays on its side, and the history may still lag behind them.
    entries: Vec<Data>,
    pub edits: Vec<Edit>,
    /// The positions of intents.
    pub intents: Vec<usize>,
    after_marker: bool,
}

/// A context edit.
#[derive(Clone, Copy)]
pub struct Edit {
    pub position: usize,
    pub target: usize,
    pub is_ours: bool,
}

impl CompactionModel {
    /// The branch as it is now. The borrow must end before an `await`.
    pub(crate) fn synced(&self, ctx: &dyn Context) -> Ref<'_, Branch> {
        // Whoever holds a borrow has just brought it up to date.
        if let Ok(mut branch) = self.branch.try_borrow_mut() {
            branch.follow(ctx);
            while branch.index_next() {}
        }
        self.branch.borrow()
    }

    /// Indexes the branch while Pi is idle, so that a compaction has only to write.
    pub(crate) async fn catch_up(self: Rc<Self>, ctx: Rc<dyn Context>) {
        self.pi.sleep(0.0).await;
        self.branch.borrow_mut().follow(&*ctx);
        while !self.index_for(SLICE_MS) {
            self.pi.sleep(0.0).await;
        }
    }

    /// Indexes a resumed session, and says whether that is done. The rest of a long one is left to `catch_up`.
    pub(crate) fn index_at_start(&self, ctx: &dyn Context) -> bool {
        self.branch.borrow_mut().follow(ctx);
        self.index_for(START_MS)
    }

    fn index_for(&self, milliseconds: f64) -> bool {
        let (end, mut branch) = (self.pi.clock() + milliseconds, self.branch.borrow_mut());
        while (0..8).all(|_| branch.index_next()) {
            if self.pi.clock() > end {
                return false;
            }
        }
        true
    }
}

impl Branch {
    pub fn id(&self, position: usize) -> &str {
        &self.history.outlines()[position].id
    }

    pub fn raw(&self, position: usize) -> &Data {
        &self.entries[position]
    }

    /// The id of the last compaction entry.
    pub fn compaction_id(&self) -> Option<&str> {
        self.history.context().compaction.map(|position| self.id(position))
    }

    /// A message as the model sees it now, and Pi's own form of its content.
    pub fn shown(&self, position: usize) -> Option<(Message, Data)> {
        let entry = &self.entries[position];
        let Body::Message(message) = entry.entry().body else { return None };
        let Some(edit) = self.edits.iter().rfind(|edit| edit.target == position) else {
            return Some((message, entry.get("message").get("content")));
        };
        let edit = &self.entries[edit.position];
        let Body::ContextEdit { replacement, .. } = edit.entry().body else { return None };
        Some((Message { content: replacement?, ..message }, edit.get("replacement").get("content")))
    }

    fn follow(&mut self, ctx: &dyn Context) {
        let (shared, added) = self.walk_back(ctx).unwrap_or_else(|| {
            let mut entries = ctx.branch().items();
            let shared = entries.iter().rposition(|entry| self.position(entry).is_some()).map_or(0, |last| last + 1);
            (shared, entries.split_off(shared))
        });
        self.entries.truncate(shared);
        self.entries.extend(added);
        if shared < self.history.len() {
            self.history.truncate(shared);
            // The history may have gone further back, and a marker must be read with its edit.
            let len = self.history.len();
            self.edits.retain(|edit| edit.position < len);
            self.intents.retain(|&position| position < len);
            self.after_marker = len > 0 && self.entries[len - 1].has("customType", CUSTOM_TYPE);
        }
        if self.history.is_empty() {
            self.history = History::new(&ctx.cwd());
        }
    }

    /// How many entries we already have, and the rest, if they are few.
    fn walk_back(&self, ctx: &dyn Context) -> Option<(usize, Vec<Data>)> {
        let (mut entry, mut added) = (ctx.leaf().filter(|_| !self.history.is_empty())?, Vec::new());
        for _ in 0..LONGEST_WALK {
            if let Some(position) = self.position(&entry) {
                added.reverse();
                return Some((position + 1, added));
            }
            let parent = ctx.entry(&entry.get("parentId").text()?)?;
            added.push(std::mem::replace(&mut entry, parent));
        }
        None
    }

    fn position(&self, entry: &Data) -> Option<usize> {
        if self.history.is_empty() { None } else { self.history.position(&entry.get("id").text()?) }
    }

    fn index_next(&mut self) -> bool {
        let position = self.history.len();
        let Some(entry) = self.entries.get(position).map(|entry| entry.entry()) else { return false };
        let is_ours = std::mem::take(&mut self.after_marker);
        match &entry.body {
            Body::ContextEdit { target_id, .. } => {
                self.edits.extend(self.history.position(target_id).map(|target| Edit { position, target, is_ours }));
            }
            Body::Custom { custom_type, .. } if custom_type == intent::CUSTOM_TYPE => self.intents.push(position),
            Body::Custom { custom_type, data } => {
                self.after_marker = custom_type == CUSTOM_TYPE && data["kind"] == "ownEdit"
            }
            _ => {}
        }
        self.history.push(&entry);
        true
    }
}

impl Entries for Branch {
    fn len(&self) -> usize {
        self.history.len()
    }

    fn get(&self, index: usize) -> Cow<'_, Entry> {
        Cow::Owned(self.entries[index].entry())
    }
}
