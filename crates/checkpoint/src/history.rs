//! An incremental index of the active branch.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use pi_session::{Block, Body, Compaction, Entries, Entry, Message, Role, Stop};
use serde::{Deserialize, Serialize};

use crate::notes::speech::without_skill_body;
use crate::notes::{Note, Notes};
use crate::stored::{Correction, Details, Method, Narrative, Pin, Record};
use crate::text::bare;

/// What a checkpoint needs to know of each entry, without the bulk of its text.
#[derive(Default)]
pub struct History {
    pub(crate) cwd: String,
    pub(crate) notes: Notes,
    outlines: Vec<Outline>,
    positions: HashMap<String, usize>,
    /// For each entry, the tokens up to and including it.
    sums: Vec<usize>,
    records: Vec<Noted>,
    compactions: Vec<Compacted>,
    /// The position of each context edit, and of its target.
    pub(crate) edits: Vec<(usize, usize)>,
    /// The position and size of each system message.
    system: Vec<(usize, usize)>,
}

/// One entry in brief.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Pi's id for it.
    pub id: String,
    /// Who it is from, if it is a message.
    pub role: Option<Role>,
    /// Whether the kept tail may start here: at a message, and never between a tool call and its result.
    pub can_cut: bool,
    /// Whether it is a finished reply that calls no tool.
    pub ends_turn: bool,
    /// Whether a context edit, ours or not, replaces or omits it.
    pub edited: bool,
    /// The call that a tool result answers.
    pub tool_call_id: String,
    /// The message's Unix time in milliseconds.
    pub timestamp: Option<u64>,
    /// Its estimated size, with context edits applied. Compactions and system messages count in [`Context`] instead.
    pub tokens: usize,
    /// The context size that the provider reported with this reply.
    pub reported_tokens: Option<usize>,
    /// The position of the last context edit of it that is not ours.
    pub(crate) hidden_by: Option<usize>,
    /// Its thinking, tool calls and images, in tokens.
    shares: [u32; 3],
}

/// What the model sees now: the system prompt, a summary, and the entries from `first_kept` on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// The position of the last compaction entry.
    pub compaction: Option<usize>,
    /// That compaction's cut, or 0.
    pub first_kept: usize,
    /// The estimated size of its summary.
    pub summary_tokens: usize,
    /// The estimated size of the system prompt and tools, if the session records them.
    pub system_tokens: usize,
}

/// Estimated tokens by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kinds {
    /// User-role messages.
    pub user: usize,
    /// The text of replies.
    pub assistant: usize,
    /// The reasoning in replies.
    pub thinking: usize,
    /// Tool names and arguments.
    pub tool_calls: usize,
    /// Tool results and `!` commands.
    pub tool_results: usize,
    /// Images, wherever they are.
    pub images: usize,
    /// Compaction and branch summaries.
    pub summaries: usize,
    /// Extensions' messages, and roles unknown to us.
    pub other: usize,
}

/// The compaction entry that undoes the last compaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restored {
    /// The earlier summary, or one line if there was none.
    pub summary: String,
    /// The earlier cut.
    pub cut: usize,
    /// Details with `undo` set.
    pub details: Details,
}

struct Noted {
    position: usize,
    record: Record,
    /// The entry that a marker turned out to be about.
    claimed_by: Option<usize>,
}

struct Compacted {
    context: Context,
    position: usize,
    /// Indexes into `History::compactions`: the one whose summary this shows (itself, unless it is an undo), and
    /// the one that was in force before this.
    shows: Option<usize>,
    replaced: Option<usize>,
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
        self.outlines.push(Outline { id: entry.id.clone(), ..Outline::default() });
        self.notes.all.push(Note::default());
        self.positions.insert(entry.id.clone(), position);
        match &entry.body {
            Body::Message(message) => self.add_message(position, message),
            Body::Compaction(compaction) => self.add_compaction(position, compaction, entry.tokens()),
            Body::ContextEdit { target_id, replacement } => self.add_edit(position, target_id, replacement.as_deref()),
            Body::Custom { custom_type, data } => {
                let noted = Record::read(custom_type, data).map(|record| Noted { position, record, claimed_by: None });
                self.records.extend(noted);
            }
            Body::Other => {}
        }
        self.sums.push(self.sum_before(position) + self.outlines[position].tokens);
    }

    /// Forgets the entries from `len` on, and also any earlier ones that they edited: go on from [`len`](Self::len).
    pub fn truncate(&mut self, mut len: usize) {
        while let Some((_, target)) = self.edits.pop_if(|(position, _)| *position >= len) {
            len = len.min(target);
        }
        for outline in self.outlines.drain(len.min(self.outlines.len())..) {
            self.positions.remove(&outline.id);
        }
        self.notes.all.truncate(len);
        self.sums.truncate(len);
        self.system.retain(|(position, _)| *position < len);
        self.compactions.retain(|compacted| compacted.position < len);
        self.records.retain(|noted| noted.position < len);
        for noted in &mut self.records {
            noted.claimed_by.take_if(|position| *position >= len);
        }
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

    /// The position of the entry with this id.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// What the model sees now.
    pub fn context(&self) -> Context {
        let mut context = self.compactions.last().map(|compacted| compacted.context).unwrap_or_default();
        let since = context.compaction.filter(|_| context.system_tokens > 0).unwrap_or(0);
        let later = self.system.iter().rev().take_while(|(position, _)| *position >= since);
        context.system_tokens += later.map(|(_, tokens)| tokens).sum::<usize>();
        context
    }

    /// The estimated size of a range, in constant time. What lies past the end counts as nothing.
    pub fn tokens(&self, range: Range<usize>) -> usize {
        self.sum_before(range.end).saturating_sub(self.sum_before(range.start))
    }

    /// The estimated size of a range, by kind.
    pub fn kinds(&self, range: Range<usize>) -> Kinds {
        let mut kinds = Kinds::default();
        for outline in self.outlines.iter().take(range.end).skip(range.start) {
            let [thinking, calls, images] = outline.shares.map(|tokens| tokens as usize);
            kinds.thinking += thinking;
            kinds.tool_calls += calls;
            kinds.images += images;
            *match outline.role {
                Some(Role::User) => &mut kinds.user,
                Some(Role::Assistant) => &mut kinds.assistant,
                Some(Role::ToolResult | Role::Bash) => &mut kinds.tool_results,
                Some(Role::BranchSummary | Role::CompactionSummary) => &mut kinds.summaries,
                _ => &mut kinds.other,
            } += outline.tokens - thinking - calls - images;
        }
        kinds
    }

    /// The earliest cut in the current context that keeps at most `keep_tokens`. If even the last possible cut
    /// keeps more, it is that one.
    pub fn cut_keeping(&self, keep_tokens: usize) -> Option<usize> {
        let mut cuts = (self.context().first_kept..self.len()).rev().filter(|&at| self.outlines[at].can_cut);
        let last = cuts.next()?;
        Some(cuts.take_while(|&at| self.tokens(at..self.len()) <= keep_tokens).last().unwrap_or(last))
    }

    /// The pins in force, oldest first.
    pub fn pins(&self) -> Vec<Pin> {
        let mut pins = Vec::new();
        for noted in &self.records {
            match &noted.record {
                Record::Pin { text } => pins.push(Pin { id: self.id(noted.position).to_owned(), text: text.clone() }),
                Record::Unpin { id } => pins.retain(|pin| pin.id != *id),
                _ => {}
            }
        }
        pins
    }

    /// The position of the compaction whose summary is in force. Undone ones, and their undoing, are passed over.
    pub fn compaction_in_force(&self) -> Option<usize> {
        self.in_force().map(|compacted| compacted.position)
    }

    /// What would undo the compaction in force; `None` if there is none.
    pub fn undo(&self, entries: &dyn Entries) -> Option<Restored> {
        let earlier = self.in_force()?.replaced.and_then(|index| self.reopen(&self.compactions[index], entries));
        let restored = earlier.unwrap_or_else(|| Restored {
            summary: "Nothing is summarised: the whole conversation follows.".to_owned(),
            cut: 0,
            details: Details::default(),
        });
        Some(Restored { details: Details { undo: true, ..restored.details }, ..restored })
    }

    pub(crate) fn id(&self, position: usize) -> &str {
        &self.outlines[position].id
    }

    /// The details of the compaction in force. Anyone else's summary counts as its narrative.
    pub(crate) fn details(&self, entries: &dyn Entries) -> Details {
        self.in_force().and_then(|compacted| self.reopen(compacted, entries)).map(|it| it.details).unwrap_or_default()
    }

    /// All corrections as one, with each later one applied to the earlier.
    pub(crate) fn correction(&self) -> Correction {
        let mut all = Correction::default();
        for noted in &self.records {
            if let Record::Correction(Correction { removed, added }) = &noted.record {
                let among = |lines: &[String], line: &str| lines.iter().any(|other| bare(other) == bare(line));
                all.added.retain(|line| !among(removed, line) && !among(added, line));
                all.removed.retain(|line| !among(added, line));
                all.added.extend_from_slice(added);
                all.removed.extend_from_slice(removed);
            }
        }
        all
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
        }
        (!message.excluded && !matches!(message.role, Role::System | Role::Unknown)).then_some(message)
    }

    fn sum_before(&self, position: usize) -> usize {
        position.min(self.sums.len()).checked_sub(1).map_or(0, |last| self.sums[last])
    }

    fn in_force(&self) -> Option<&Compacted> {
        Some(&self.compactions[self.compactions.last()?.shows?])
    }

    fn reopen(&self, compacted: &Compacted, entries: &dyn Entries) -> Option<Restored> {
        let Body::Compaction(compaction) = entries.get(compacted.position).into_owned().body else { return None };
        let cut = compacted.context.first_kept;
        let mut details = Details::read(&compaction.details).unwrap_or_else(|| {
            let list = |key: &str| Vec::deserialize(&compaction.details[key]).unwrap_or_default();
            Details { read_files: list("readFiles"), modified_files: list("modifiedFiles"), ..Details::default() }
        });
        if details.method == Method::Standard {
            let through = cut.checked_sub(1).map_or("", |last| self.id(last)).to_owned();
            details.narrative = Some(Narrative { text: compaction.summary.clone(), through });
        }
        Some(Restored { summary: compaction.summary, cut, details })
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
        self.notes.write(&self.cwd, position, message);
        if let Some(reply) = self.notes.all[position].outcome.as_ref().and_then(|outcome| outcome.reply) {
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
        let from_extension = self.claim(position, is_about);
        if let Some(speech) = &mut self.notes.all[position].speech {
            speech.from_extension = from_extension;
        }
    }

    fn add_compaction(&mut self, position: usize, compaction: &Compaction, summary_tokens: usize) {
        let first_kept = self.position(&compaction.first_kept_id).unwrap_or(position);
        let Compaction { system_tokens, .. } = *compaction;
        let context = Context { compaction: Some(position), first_kept, summary_tokens, system_tokens };
        let Details { undo, amended, .. } = Details::read(&compaction.details).unwrap_or_default();
        let before_last = self.in_force().and_then(|last| last.replaced);
        let replaced = if amended { before_last } else { self.compactions.last().and_then(|last| last.shows) };
        let shows = if undo { before_last } else { Some(self.compactions.len()) };
        self.compactions.push(Compacted { context, position, shows, replaced });
    }

    fn add_edit(&mut self, position: usize, target_id: &str, replacement: Option<&[Block]>) {
        let Some(target) = self.position(target_id) else { return };
        let Some(role) = self.outlines[target].role else { return };
        if replacement.is_some() && !matches!(role, Role::User | Role::Assistant | Role::ToolResult | Role::Custom) {
            return;
        }
        self.edits.push((position, target));
        let ours = self.claim(position, |record| matches!(record, Record::OwnEdit { target } if target == target_id));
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
            self.notes.rewrite(&self.cwd, target, message);
        }
    }

    /// Uses up the newest free marker that is about the entry at `position`.
    fn claim(&mut self, position: usize, is_about: impl Fn(&Record) -> bool) -> bool {
        let marker = self.records.iter_mut().rev().find(|noted| noted.claimed_by.is_none() && is_about(&noted.record));
        marker.map(|noted| noted.claimed_by = Some(position)).is_some()
    }
}

impl Outline {
    fn weigh(&mut self, message: &Message) {
        (self.tokens, self.shares) = (0, [0; 3]);
        if message.excluded {
            return;
        }
        self.tokens = message.frame_tokens();
        for block in &message.content {
            let tokens = block.tokens();
            self.tokens += tokens;
            match block {
                Block::Text(_) => {}
                Block::Thinking { .. } => self.shares[0] += tokens as u32,
                Block::ToolCall(_) => self.shares[1] += tokens as u32,
                Block::Image { .. } => self.shares[2] += tokens as u32,
            }
        }
    }
}

impl Kinds {
    /// Each kind with its name for people, in a fixed order.
    pub fn rows(&self) -> [(&'static str, usize); 8] {
        [
            ("user", self.user),
            ("assistant", self.assistant),
            ("thinking", self.thinking),
            ("tool calls", self.tool_calls),
            ("tool results", self.tool_results),
            ("images", self.images),
            ("summaries", self.summaries),
            ("other", self.other),
        ]
    }

    /// The sum of all kinds.
    pub fn total(&self) -> usize {
        self.rows().iter().map(|(_, tokens)| tokens).sum()
    }
}
