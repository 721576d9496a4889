//! Our index of the active branch, kept in step with Pi's by copying only what is new.

use std::borrow::Cow;

use bill::Recording;
use checkpoint::History;
use checkpoint::handoff::{CARRIED_TYPE, Stored, link_of};
use pi_common::host::{Context, Data};
use pi_session::{Body, Entries, Entry, Message, Role};
use schedule::{Head, Item, Kind, Reported};
use serde::de::DeserializeOwned;

use super::draft::OwnEntry;
use super::lineage::{Handoff, Lineage, PiEntry};

/// Up to here, following parents is cheaper than having Pi list the branch.
const LONGEST_WALK: usize = 64;

#[derive(Default)]
pub struct Branch {
    pub history: History,
    /// This session's own model calls.
    pub recording: Recording,
    /// Pi's own entries, after those of the lineage. Their text stays on its side, and the history may lag behind.
    entries: Vec<PiEntry>,
    link: Option<Handoff>,
    /// How many entries are the lineage's.
    inherited: usize,
    /// Without its entries.
    lineage: Lineage,
}

impl Branch {
    pub fn id(&self, position: usize) -> &str {
        &self.history.outlines()[position].id
    }

    pub fn raw(&self, position: usize) -> &Data {
        &self.entries[position].0
    }

    /// The position of this session's first entry.
    pub fn own_start(&self) -> usize {
        self.inherited
    }

    /// The file of an earlier session that this one should reach back into, and cannot.
    pub fn missing_parent(&self) -> Option<&str> {
        self.lineage.missing.as_deref()
    }

    /// The id of the last compaction entry.
    pub fn compaction_id(&self) -> Option<&str> {
        self.history.context().compaction.map(|position| self.id(position))
    }

    /// The details of the compaction in force.
    pub fn details_in_force(&self) -> Option<Data> {
        Some(self.raw(self.history.compaction_in_force()?).get("details"))
    }

    /// Whether the compaction in force is the one that this session started from.
    pub fn starts_from_handoff(&self) -> bool {
        self.history.compaction_in_force().is_some_and(|position| self.is_handoff(position))
    }

    /// Our entries of one kind since the last compaction, newest first.
    pub fn since_compaction<T: OwnEntry + DeserializeOwned>(&self) -> impl Iterator<Item = T> {
        let compaction = self.history.context().compaction;
        let positions = self.history.own_entries(T::CUSTOM_TYPE).rev().take_while(move |&at| Some(at) > compaction);
        positions.filter_map(|at| T::from_data(&self.raw(at).get("data").json()))
    }

    /// Whether the context points at anything that only `session_recall` can open.
    pub fn has_references(&self) -> bool {
        let first_kept = self.history.context().first_kept;
        let is_checkpoint =
            |details: Data| !details.get("ferropi").json().is_null() && !details.has("method", "standard");
        let is_our_summary = |at: usize| {
            self.history.outlines()[at].role == Some(Role::BranchSummary) && is_checkpoint(self.raw(at).get("details"))
        };
        self.details_in_force().is_some_and(is_checkpoint)
            || self.history.edits().iter().any(|edit| edit.is_ours && edit.target >= first_kept)
            || (first_kept..self.history.len()).any(is_our_summary)
    }

    /// Where Pi would cut to keep this much, if it would find a cut.
    pub fn pi_cut(&self, keep: Reported, ctx: &dyn Context) -> Option<usize> {
        let first_kept = self.history.context().first_kept;
        let cut = self.inherited + ctx.cut_point(first_kept.saturating_sub(self.inherited), keep.0)?;
        (cut > first_kept && self.history.tokens(first_kept..cut) > 0).then_some(cut)
    }

    /// When a compaction or a clip of ours last changed what came before some reply.
    pub fn last_rewrite_ms(&self) -> Option<u64> {
        let clip = self.history.edits().iter().rfind(|edit| edit.is_ours).map(|edit| edit.position);
        pi_session::unix_time(&self.raw(self.history.context().compaction.max(clip)?).get("timestamp").text()?)
    }

    /// A message as the model sees it now, and Pi's own form of its content.
    pub fn shown(&self, position: usize) -> Option<(Message, Data)> {
        let entry = self.raw(position);
        let Body::Message(message) = entry.entry().body else { return None };
        let Some(edit) = self.history.edits().iter().rfind(|edit| edit.target == position) else {
            return Some((message, entry.get("message").get("content")));
        };
        let edit = self.raw(edit.position);
        let Body::ContextEdit { replacement, .. } = edit.entry().body else { return None };
        Some((Message { content: replacement?, ..message }, edit.get("replacement").get("content")))
    }

    /// What the model sees, as the schedule takes it.
    pub fn sizes(&self) -> schedule::EntrySizes {
        let context = self.history.context();
        let hold = context.compaction.and_then(|at| self.raw(at).get("details").get("holdUntil").parse());
        let head = Head {
            first_kept: context.first_kept,
            system: context.system_tokens.into(),
            summary: context.summary_tokens.into(),
            compaction: context.compaction,
            last_edit: self.history.edits().last().map(|edit| edit.position),
            held_until: Reported(hold.unwrap_or(0)),
        };
        let items = self.history.outlines()[context.first_kept..].iter().map(|outline| Item {
            kind: match outline.role {
                Some(Role::User | Role::Custom) => Kind::Input,
                Some(Role::Assistant) => Kind::Reply,
                Some(Role::ToolResult) => Kind::Result,
                _ => Kind::Fixed,
            },
            tokens: outline.tokens.into(),
            can_cut: outline.can_cut,
            reported: outline.reported_tokens.map(Reported::from),
        });
        schedule::EntrySizes::new(head, items)
    }

    /// Takes note of Pi's entries, without indexing them. Fails with the branch if its link has changed: then
    /// [`start_from`](Self::start_from) must come first.
    pub(super) fn follow(&mut self, ctx: &dyn Context) -> Result<(), Vec<PiEntry>> {
        let (shared, added) = match self.walk_back(ctx) {
            Some(found) => found,
            None => {
                let mut entries: Vec<_> = ctx.branch().items().into_iter().map(PiEntry).collect();
                if link_of(&entries).map(|(_, link)| link) != self.link {
                    return Err(entries);
                }
                let shared =
                    entries.iter().rposition(|entry| self.position(&entry.0).is_some()).map_or(0, |last| last + 1);
                (self.inherited + shared, entries.split_off(shared))
            }
        };
        self.entries.truncate(shared);
        self.entries.extend(added);
        if shared < self.history.len() {
            self.history.truncate(shared);
            self.recording.truncate(self.history.len().saturating_sub(self.inherited));
        }
        if self.history.is_empty() {
            self.history = History::new(&ctx.cwd());
        }
        Ok(())
    }

    pub(super) fn start_from(&mut self, own: &[PiEntry], mut lineage: Lineage) {
        let link = link_of(own).map(|(_, link)| link);
        // Another task may have read it meanwhile.
        if link != self.link {
            let entries = std::mem::take(&mut lineage.entries);
            *self = Self { link, inherited: entries.len(), entries, lineage, ..Self::default() };
        }
    }

    /// Indexes one more entry, if there is one.
    pub(super) fn index_next(&mut self) -> bool {
        let position = self.history.len();
        if position >= self.entries.len() {
            return false;
        }
        let entry = self.get(position).into_owned();
        if position >= self.inherited {
            self.recording.push(&entry);
        }
        self.history.push(&entry);
        true
    }

    /// How many entries we already have, and the rest, if they are few.
    fn walk_back(&self, ctx: &dyn Context) -> Option<(usize, Vec<PiEntry>)> {
        // A hand-off's entries are added after its session has started.
        let has_begun = self.history.outlines().iter().skip(self.inherited).any(|outline| outline.role.is_some());
        let (mut entry, mut added) = (ctx.leaf().filter(|_| has_begun)?, Vec::new());
        for _ in 0..LONGEST_WALK {
            if let Some(position) = self.position(&entry) {
                added.reverse();
                let keeps_link =
                    self.link.is_none() || self.history.own_entries(Handoff::CUSTOM_TYPE).next_back() <= Some(position);
                return keeps_link.then_some((position + 1, added));
            }
            let parent = ctx.entry(&entry.get("parentId").text()?)?;
            added.push(PiEntry(std::mem::replace(&mut entry, parent)));
        }
        None
    }

    fn position(&self, entry: &Data) -> Option<usize> {
        let position = (!self.history.is_empty()).then(|| self.history.position(&entry.get("id").text()?))?;
        position.filter(|&position| position >= self.inherited)
    }

    /// Whether the entry comes right after a link. That is the hand-off's checkpoint.
    fn is_handoff(&self, position: usize) -> bool {
        position > 0 && self.link.is_some() && self.entries[position - 1].is_custom(Handoff::CUSTOM_TYPE)
    }
}

/// The active branch from its leaf back, read from Pi only as far as it is walked.
pub fn newest_first(ctx: &dyn Context) -> impl Iterator<Item = Data> {
    std::iter::successors(ctx.leaf(), |entry| ctx.entry(&entry.get("parentId").text()?))
}

impl Entries for Branch {
    fn len(&self) -> usize {
        self.history.len()
    }

    fn get(&self, index: usize) -> Cow<'_, Entry> {
        let stored = &self.entries[index];
        if self.link.is_some() && stored.is_custom(CARRIED_TYPE) {
            // It is large, and the lineage has taken what is needed of it.
            return Cow::Owned(Entry { id: stored.id(), ..Entry::default() });
        }
        let mut entry = stored.0.entry();
        if index < self.inherited && entry.message().is_some_and(|message| message.role == Role::System) {
            // An earlier session's prompt is no part of this context.
            entry.body = Body::Other;
        } else if self.link.is_some() {
            self.lineage.interpret(&mut entry, self.entries.get(index + 1));
        }
        Cow::Owned(entry)
    }
}
