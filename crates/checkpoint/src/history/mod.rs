//! An incremental index of the active branch.

mod compactions;
mod outline;
mod records;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use pi_session::{Block, Body, Entries, Entry, Message, OWN_TYPE_PREFIX, Role, Stop};
use serde::Deserialize;

use crate::corrections::Corrections;
use crate::facts::action::Work;
use crate::facts::speech::{Source, without_skill_body};
use crate::facts::{EntryFacts, Facts};
use crate::stored::{Details, Kinds, Method, NOTES_TYPE, Notes, Pin, Record};
use crate::text::shorten;
pub(crate) use compactions::Added;
use compactions::Compactions;
pub use compactions::{Context, Restored};
pub use outline::Outline;
use records::Records;

/// What a checkpoint needs to know of each entry, without the bulk of its text.
#[derive(Default)]
pub struct History {
    pub(crate) cwd: String,
    pub(crate) facts: Facts,
    outlines: Vec<Outline>,
    positions: HashMap<String, usize>,
    /// For each entry, the tokens up to and including it.
    sums: Vec<usize>,
    records: Records,
    compactions: Compactions,
    /// The notes that were stored ahead of a compaction, each with its position.
    stored_notes: Vec<(usize, Arc<Notes>)>,
    edits: Vec<Edit>,
    /// The position and type of each custom entry of ours.
    own_entries: Vec<(usize, String)>,
    /// The position and size of each system message.
    system: Vec<(usize, usize)>,
}

/// A context edit that Pi applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The position of the edit.
    pub position: usize,
    /// The position of the entry that it changes.
    pub target: usize,
    /// Whether a [`Record::OwnEdit`] announced it. Anyone else's edit hides the original from us too.
    pub is_ours: bool,
}

impl History {
    /// An empty history. Paths under `cwd` are shown relative to it.
    pub fn new(cwd: &str) -> Self {
        Self { cwd: cwd.to_owned(), ..Self::default() }
    }

    /// The history of a whole branch.
    pub fn of(cwd: &str, entries: &dyn Entries) -> Self {
        let mut history = Self::new(cwd);
        (0..entries.len()).for_each(|position| history.push(&entries.get(position)));
        history
    }

    /// Adds the branch's next entry.
    pub fn push(&mut self, entry: &Entry) {
        let position = self.len();
        self.outlines.push(Outline::of(entry));
        self.facts.0.push(EntryFacts::default());
        self.positions.insert(entry.id.clone(), position);
        match &entry.body {
            Body::Message(message) => self.add_message(position, message),
            Body::Compaction(compaction) => {
                let context = Context {
                    compaction: Some(position),
                    first_kept: self.position(&compaction.first_kept_id).unwrap_or(position),
                    summary_tokens: entry.tokens(),
                    system_tokens: compaction.system_tokens,
                };
                let mut details = Details::read(&compaction.details).unwrap_or_default();
                let added = self.take_added(&mut details).unwrap_or(Added::Summary { cut: context.first_kept });
                self.compactions.push(context, &details, added);
            }
            Body::ContextEdit { target_id, replacement } => self.add_edit(position, target_id, replacement.as_deref()),
            Body::Custom { custom_type, data } => {
                if custom_type.starts_with(OWN_TYPE_PREFIX) {
                    self.own_entries.push((position, custom_type.clone()));
                }
                if custom_type == NOTES_TYPE {
                    self.stored_notes.extend(Notes::deserialize(&data["notes"]).map(|notes| (position, notes.into())));
                }
                if let Some(record) = Record::read(custom_type, data) {
                    self.records.push(position, &entry.id, record);
                }
            }
            Body::Other => {}
        }
        self.sums.push(self.sum_before(position) + self.outlines[position].tokens);
    }

    /// Forgets the entries from `len` on, and also any earlier ones that they edited: go on from [`len`](Self::len).
    pub fn truncate(&mut self, mut len: usize) {
        while let Some(edit) = self.edits.pop_if(|edit| edit.position >= len) {
            len = len.min(edit.target);
        }
        for outline in self.outlines.drain(len.min(self.outlines.len())..) {
            self.positions.remove(&outline.id);
        }
        self.facts.0.truncate(len);
        self.sums.truncate(len);
        self.own_entries.retain(|(position, _)| *position < len);
        self.system.retain(|(position, _)| *position < len);
        self.stored_notes.retain(|(position, _)| *position < len);
        self.compactions.truncate(len);
        self.records.truncate(len);
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.outlines.len()
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.outlines.is_empty()
    }

    /// Every entry, by position.
    pub fn outlines(&self) -> &[Outline] {
        &self.outlines
    }

    /// The context edits, in order.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// The positions of our custom entries of this type, in order.
    pub fn own_entries<'a>(&'a self, custom_type: &'a str) -> impl DoubleEndedIterator<Item = usize> + 'a {
        self.own_entries.iter().filter(move |(_, known)| known == custom_type).map(|(position, _)| *position)
    }

    /// The position of the entry with this id.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The estimated size of a range, in constant time. What lies past the end counts as nothing.
    pub fn tokens(&self, range: Range<usize>) -> usize {
        self.sum_before(range.end).saturating_sub(self.sum_before(range.start))
    }

    /// The estimated size of a range, by kind.
    pub fn kinds(&self, range: Range<usize>) -> Kinds {
        Kinds::of(self.outlines.iter().take(range.end).skip(range.start))
    }

    /// The earliest cut in the current context that keeps at most `keep_tokens`. If even the last possible cut
    /// keeps more, it is that one.
    pub fn cut_keeping(&self, keep_tokens: usize) -> Option<usize> {
        let mut cuts = (self.context().first_kept..self.len()).rev().filter(|&at| self.outlines[at].can_cut);
        let last = cuts.next()?;
        Some(cuts.take_while(|&at| self.tokens(at..self.len()) <= keep_tokens).last().unwrap_or(last))
    }

    /// What the model sees now.
    pub fn context(&self) -> Context {
        let mut context = self.compactions.last();
        let since = context.compaction.filter(|_| context.system_tokens > 0).unwrap_or(0);
        let later = self.system.iter().rev().take_while(|(position, _)| *position >= since);
        context.system_tokens += later.map(|(_, tokens)| tokens).sum::<usize>();
        context
    }

    /// The position of the compaction whose summary is in force. Undone ones, and their undoing, are passed over.
    pub fn compaction_in_force(&self) -> Option<usize> {
        self.compactions.in_force()?.compaction
    }

    /// What would undo the compaction in force; `None` if there is none.
    pub fn undo(&self, entries: &dyn Entries) -> Option<Restored> {
        self.compactions.in_force()?;
        let restored = self.reopen(self.compactions.replaced(), entries).unwrap_or_else(|| Restored {
            summary: "Nothing is summarised: the whole conversation follows.".to_owned(),
            cut: 0,
            details: Details::default(),
        });
        Some(Restored { details: Details { undo: true, notes: None, notes_in: None, ..restored.details }, ..restored })
    }

    /// The pins in force, oldest first.
    pub fn pins(&self) -> Vec<Pin> {
        self.records.pins()
    }

    /// The position of the first entry that the notes do not cover; `None` if their last is not on this branch.
    pub fn reach(&self, notes: &Notes) -> Option<usize> {
        Some(self.position(notes.through())? + 1)
    }

    /// Whose entry it is, in a few words.
    pub fn source(&self, position: usize) -> String {
        let call = self.facts.0[position].calls.first().filter(|call| call.action.work != Work::Recall);
        match (self.outlines[position].role, call, self.facts.step(position)) {
            (Some(Role::User), ..) if self.facts.speech(position).is_some_and(|it| it.is_users()) => "user".into(),
            (Some(Role::User | Role::Custom), ..) => "extension, not the user".into(),
            (_, Some(call), _) => format!("assistant, calling {}", shorten(&call.action.label, 60)),
            (Some(Role::Assistant), ..) => "assistant".into(),
            (Some(Role::Bash), ..) => "user's shell command".into(),
            (.., Some(step)) => format!("result of {} ({})", shorten(&step.action.label, 100), step.verdict()),
            (Some(Role::ToolResult), ..) => "tool result".into(),
            _ => "summary".into(),
        }
    }

    pub(crate) fn corrections(&self) -> Corrections {
        self.records.corrections()
    }

    /// The id of the entry in which these notes wait for their compaction.
    pub(crate) fn entry_with(&self, notes: &Notes) -> Option<&str> {
        self.stored_notes.iter().rfind(|(_, stored)| **stored == *notes).map(|(position, _)| self.id(*position))
    }

    pub(crate) fn added(&self, position: usize) -> Option<&Added> {
        self.compactions.added(position)
    }

    pub(crate) fn additions(&self) -> Vec<(usize, &Added)> {
        self.compactions.additions()
    }

    /// The details of the compaction in force.
    pub(crate) fn details(&self, entries: &dyn Entries) -> Details {
        self.reopen(self.compactions.in_force(), entries).map(|it| it.details).unwrap_or_default()
    }

    pub(crate) fn id(&self, position: usize) -> &str {
        &self.outlines[position].id
    }

    /// The entry as we may show it: with others' context edits applied and ours not. `None` if it is hidden.
    pub(crate) fn open<'a>(&self, entries: &'a dyn Entries, position: usize) -> Option<Cow<'a, Message>> {
        let mut message = match entries.get(position) {
            Cow::Borrowed(Entry { body: Body::Message(message), .. }) => Cow::Borrowed(message),
            Cow::Owned(Entry { body: Body::Message(message), .. }) => Cow::Owned(message),
            _ => return None,
        };
        if let Some(edit) = self.outlines[position].hidden_by {
            let Body::ContextEdit { replacement, .. } = entries.get(edit).into_owned().body else { return None };
            let edited = message.to_mut();
            edited.content = replacement?;
            edited.nested_calls.clear();
            edited.details = None;
        }
        (!message.excluded && !matches!(message.role, Role::System | Role::Unknown)).then_some(message)
    }

    fn reopen(&self, context: Option<Context>, entries: &dyn Entries) -> Option<Restored> {
        let Body::Compaction(compaction) = entries.get(context?.compaction?).into_owned().body else { return None };
        let cut = context?.first_kept;
        let details = Details::read(&compaction.details).unwrap_or_else(|| {
            let list = |key: &str| Vec::deserialize(&compaction.details[key]).unwrap_or_default();
            Details { read_files: list("readFiles"), modified_files: list("modifiedFiles"), ..Details::default() }
        });
        Some(Restored { summary: compaction.summary, cut, details })
    }

    /// `None` if only the summary has the notes: it is no checkpoint, or the branch lacks an entry that it builds on.
    fn take_added(&self, details: &mut Details) -> Option<Added> {
        if details.method == Method::Standard
            || details.builds_on.as_ref().is_some_and(|id| self.position(id).is_none())
        {
            return None;
        }
        Some(match &details.notes_in {
            Some(id) => Added::Notes(self.stored_notes.iter().rfind(|(at, _)| self.id(*at) == id)?.1.clone()),
            None => details.notes.take().map_or(Added::Nothing, |notes| Added::Notes(notes.into())),
        })
    }

    fn sum_before(&self, position: usize) -> usize {
        position.min(self.sums.len()).checked_sub(1).map_or(0, |last| self.sums[last])
    }

    fn add_message(&mut self, position: usize, message: &Message) {
        let outline = &mut self.outlines[position];
        outline.role = Some(message.role);
        outline.timestamp = message.timestamp;
        if message.role == Role::System {
            return self.system.push((position, message.tokens()));
        }
        outline.can_cut = !matches!(message.role, Role::ToolResult | Role::Unknown) && !message.excluded;
        outline.ends_turn =
            message.role == Role::Assistant && message.stop == Stop::Done && message.tool_calls().next().is_none();
        outline.tool_call_id.clone_from(&message.tool_call_id);
        outline.reported_tokens = message.reported_tokens;
        outline.weigh(message);
        self.facts.read(&self.cwd, position, message);
        if let Some(reply) = self.facts.0[position].outcome.as_ref().and_then(|outcome| outcome.reply) {
            self.outlines[reply + 1..].iter_mut().for_each(|between| between.can_cut = false);
        }
        if message.role == Role::User {
            self.note_sender(position, &message.text());
        }
    }

    fn note_sender(&mut self, position: usize, text: &str) {
        let is_about = |record: &Record| match record {
            Record::FromExtension(sent) => sent.matches(text) || sent.matches(&without_skill_body(text).0),
            _ => false,
        };
        if self.records.claim(position, is_about)
            && let Some(speech) = &mut self.facts.0[position].speech
        {
            speech.source = Source::Relayed;
        }
    }

    fn add_edit(&mut self, position: usize, target_id: &str, replacement: Option<&[Block]>) {
        let Some(target) = self.position(target_id) else { return };
        let Some(role) = self.outlines[target].role else { return };
        if replacement.is_some() && !matches!(role, Role::User | Role::Assistant | Role::ToolResult | Role::Custom) {
            return;
        }
        let ours =
            self.records.claim(position, |record| matches!(record, Record::OwnEdit { target } if target == target_id));
        self.edits.push(Edit { position, target, is_ours: ours });
        let message = Message {
            role,
            content: replacement.unwrap_or_default().to_vec(),
            excluded: replacement.is_none(),
            ..Message::default()
        };
        let outline = &mut self.outlines[target];
        let before = outline.tokens;
        outline.edited = true;
        outline.weigh(&message);
        let after = outline.tokens;
        self.sums[target..].iter_mut().for_each(|sum| *sum = *sum - before + after);
        if !ours {
            self.outlines[target].hidden_by = Some(position);
            self.facts.reread(&self.cwd, target, message);
        }
    }
}
