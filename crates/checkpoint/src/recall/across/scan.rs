//! One pass over a session file: where each entry lies, which follows which, and which words its bytes hold.

use std::hash::BuildHasher;
use std::io;

use memchr::memmem::Finder;
use pi_session::file::{self, MAX_FILE_BYTES};
use pi_session::{Body, Entry, Role, unix_time};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;

use super::{Audience, Files};
use crate::handoff;
use crate::recall::index::MAX_TERMS;
use crate::stored::{CUSTOM_TYPE, NOTES_TYPE, Record};
use crate::text::hash;
use crate::words::folded;

const CHUNK_BYTES: usize = 256 << 10;
/// The keys before a message's content take no more than this.
const KEYS_BYTES: usize = 240;
/// A reply names its provider this near to one of its ends.
const PROVIDER_BYTES: usize = 1024;
/// Words in one stretch of this size, or in two that touch, are near each other.
const STRETCH_BYTES: usize = 512;
/// The end of a message holds its time.
const END_BYTES: usize = 64;

/// What a scan found in one file.
#[derive(Default)]
pub struct Scanned {
    pub(super) path: String,
    pub(super) id: String,
    pub(super) cwd: String,
    /// When the session began, and when its `branch` ended.
    pub(super) began: Option<u64>,
    pub(super) ended: Option<u64>,
    /// What the audience may be shown, root first.
    pub(super) branch: Vec<Line>,
    /// The fingerprints of the messages that other extensions have edited, on any branch.
    pub(super) edited: Vec<u64>,
    /// How many entries are too long to be read.
    pub(super) too_long: usize,
}

/// An entry in its file.
#[derive(Clone, Copy, Default)]
pub struct Line {
    /// The hash of its id.
    pub id: u64,
    /// The same for a message and for its copies in forks.
    pub fingerprint: u64,
    pub offset: u32,
    pub bytes: u32,
    /// Its place among the file's entries, from 1.
    pub number: u32,
    parent: Option<u32>,
    /// A bit for each word that it holds, though perhaps only where nobody sees it, and the most that are near.
    pub words: u16,
    pub near: u16,
    pub kind: Kind,
    may_be_providers: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    Request,
    Reply,
    /// Any other message.
    Output,
    Compaction,
    /// Notes that a later compaction points to.
    Notes,
    Record,
    #[default]
    Other,
}

/// The little of a header or a reply that an [`Entry`] lacks.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    r#type: String,
    version: u64,
    id: String,
    cwd: String,
    timestamp: String,
    message: Sender,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sender {
    provider: String,
    stop_reason: String,
}

struct Scanner<'a> {
    scanned: Scanned,
    audience: Audience<'a>,
    words: Vec<Finder<'a>>,
    provider: Finder<'a>,
    message: Finder<'a>,
    /// Where Pi appended to a file that did not end in a line break.
    joint: Finder<'a>,
    has_header: bool,
    is_format_1: bool,
    lines: Vec<Line>,
    positions: FxHashMap<u64, u32>,
    count: u32,
    /// The targets of the coming edits that are ours, and so hide nothing.
    own_edits: Vec<String>,
    lowercase: Vec<u8>,
    stretches: Vec<u16>,
}

impl Scanned {
    /// Looks for the [`query_words`](crate::recall::query_words) in a file. `None` if it is another project's.
    pub async fn of<F: Files>(
        files: &F,
        path: &str,
        words: &[String],
        audience: Audience<'_>,
    ) -> io::Result<Option<Self>> {
        if !files.read(path, MAX_FILE_BYTES, 1).await?.is_empty() {
            return Err(io::Error::other(file::Error::TooLarge));
        }
        let mut scanner = Scanner::new(path, words, audience);
        // The start of a line whose end is in a later chunk, and that line's offset.
        let (mut open, mut start, mut offset) = (Vec::new(), 0, 0);
        while scanner.is_ours() {
            let chunk = files.read(path, offset as u64, CHUNK_BYTES).await?;
            let mut from = 0;
            for end in memchr::memchr_iter(b'\n', &chunk).chain(chunk.is_empty().then_some(0)) {
                let mut line = &chunk[from..end];
                if !open.is_empty() {
                    open.extend_from_slice(line);
                    line = &open;
                }
                match offset + end - start > F::LONGEST_LINE {
                    true => scanner.add_too_long(line)?,
                    false => scanner.add_line(start, line),
                }
                open.clear();
                (from, start) = (end + 1, offset + end + 1);
            }
            if chunk.is_empty() {
                break;
            }
            open.extend_from_slice(&chunk[from..]);
            offset += chunk.len();
            if offset - start > F::LONGEST_LINE {
                open.truncate(KEYS_BYTES);
            }
        }
        if !scanner.is_ours() {
            return Ok(None);
        }
        scanner.finish(files).await.map(Some)
    }
}

impl Line {
    /// The entry; one that holds nothing if the line is torn, or is no longer what was scanned.
    pub async fn entry(&self, files: &impl Files, path: &str) -> Entry {
        let mut entry = file::entry(&self.read(files, path).await).unwrap_or_default();
        if entry.id.is_empty() {
            entry.id = file::id_by_place(self.number as usize);
        }
        if hash(&entry.id) == self.id { entry } else { Entry::default() }
    }

    async fn read(&self, files: &impl Files, path: &str) -> Vec<u8> {
        files.read(path, self.offset.into(), self.bytes as usize).await.unwrap_or_default()
    }
}

impl<'a> Scanner<'a> {
    fn new(path: &str, words: &'a [String], audience: Audience<'a>) -> Self {
        let provider = if let Audience::Provider { provider, .. } = audience { provider } else { "" };
        Self {
            scanned: Scanned { path: path.into(), ..Scanned::default() },
            audience,
            words: words.iter().take(MAX_TERMS).map(Finder::new).collect(),
            provider: Finder::new(provider),
            message: Finder::new(r#","message":{"role":""#),
            joint: Finder::new(r#"}{"type":""#),
            has_header: false,
            is_format_1: false,
            lines: Vec::new(),
            positions: FxHashMap::default(),
            count: 0,
            own_edits: Vec::new(),
            lowercase: Vec::new(),
            stretches: Vec::new(),
        }
    }

    fn is_ours(&self) -> bool {
        let Audience::Provider { cwd, .. } = self.audience else { return true };
        !self.has_header || self.scanned.cwd.trim_end_matches(['/', '\\']) == cwd.trim_end_matches(['/', '\\'])
    }

    fn add_line(&mut self, mut offset: usize, mut line: &[u8]) {
        while !line.trim_ascii().is_empty() {
            let (entry, rest) = line.split_at(self.joint.find(line).map_or(line.len(), |at| at + 1));
            self.add_entry(offset, entry.trim_ascii_end());
            (offset, line) = (offset + entry.len(), rest);
        }
    }

    /// Such a message keeps only its place in the tree. Any other entry might be one that hides something.
    fn add_too_long(&mut self, start: &[u8]) -> io::Result<()> {
        let (id, parent, ..) = self.keys(start).ok_or_else(|| io::Error::other("it has a line that is too long"))?;
        self.scanned.too_long += 1;
        self.count += 1;
        self.push(id, parent, Line::default());
        Ok(())
    }

    fn add_entry(&mut self, offset: usize, bytes: &[u8]) {
        let mut line = Line { offset: offset as u32, bytes: bytes.len() as u32, ..Line::default() };
        let parsed;
        // A line that was torn within its text still has its keys, but Pi takes it for no entry.
        let (id, parent, kind, message) = match self.keys(bytes).filter(|_| bytes.ends_with(b"}}")) {
            Some(keys) => keys,
            None => {
                if !self.has_header && self.take_header(bytes) {
                    return;
                }
                let Some(entry) = file::entry(bytes) else { return self.count += 1 };
                parsed = entry;
                (&*parsed.id, parsed.parent_id.as_deref(), self.note(&parsed), bytes)
            }
        };
        self.count += 1;
        line.kind = kind;
        let end = |most: usize| &message[message.len().saturating_sub(most)..];
        line.fingerprint = FxBuildHasher.hash_one((id, message.len(), end(END_BYTES)));
        let ends = [end(PROVIDER_BYTES), &message[..message.len().min(PROVIDER_BYTES)]];
        line.may_be_providers = kind == Kind::Reply && ends.iter().any(|end| self.provider.find(end).is_some());
        if !self.words.is_empty() && !matches!(kind, Kind::Notes | Kind::Record | Kind::Other) {
            (line.words, line.near) = self.words_in(message);
        }
        self.push(id, parent, line);
    }

    /// The id, the parent, the kind and the rest of a message whose keys are in Pi's order. That takes no parser.
    fn keys<'b>(&self, bytes: &'b [u8]) -> Option<(&'b str, Option<&'b str>, Kind, &'b [u8])> {
        let start = &bytes[..bytes.len().min(KEYS_BYTES)];
        let at = self.message.find(start).filter(|_| start.starts_with(br#"{"type":"message","#))?;
        let (keys, message) = (str::from_utf8(&start[..at]).ok()?, &bytes[at + self.message.needle().len()..]);
        let mut texts = keys.split('"');
        let mut value =
            |key| texts.find(|text| *text == key).filter(|_| texts.next() == Some(":")).and_then(|_| texts.next());
        let (id, parent) = (value("id").unwrap_or_default(), value("parentId"));
        // Pi puts the ids last when it upgrades a file of format 1.
        if id.is_empty() && !self.is_format_1 {
            return None;
        }
        let kind = match message {
            _ if message.starts_with(b"user\"") => Kind::Request,
            _ if message.starts_with(b"assistant\"") => Kind::Reply,
            _ if message.starts_with(b"system\"") => Kind::Other,
            _ => Kind::Output,
        };
        Some((id, parent, kind, message))
    }

    fn take_header(&mut self, bytes: &[u8]) -> bool {
        let Some(header) = file::json::<Envelope>(bytes).filter(|it| it.r#type == "session") else { return false };
        (self.scanned.id, self.scanned.cwd, self.scanned.began) = (header.id, header.cwd, unix_time(&header.timestamp));
        (self.has_header, self.is_format_1) = (true, header.version <= 1);
        true
    }

    /// The kind of an entry. What it does to earlier ones is noted.
    fn note(&mut self, entry: &Entry) -> Kind {
        match &entry.body {
            Body::Message(message) if message.role == Role::User => return Kind::Request,
            Body::Message(message) if message.role == Role::Assistant => return Kind::Reply,
            Body::Message(_) => return Kind::Output,
            Body::Compaction(_) => return Kind::Compaction,
            Body::Custom { custom_type, .. } if custom_type == NOTES_TYPE => return Kind::Notes,
            Body::Custom { custom_type, data } if custom_type == CUSTOM_TYPE => match Record::read(custom_type, data) {
                Some(Record::OwnEdit { target }) => self.own_edits.push(target),
                _ => return Kind::Record,
            },
            Body::Custom { custom_type, .. } if custom_type == handoff::CUSTOM_TYPE => {
                let title = self.lines.last_mut().filter(|line| line.kind == Kind::Request);
                title.into_iter().for_each(|title| (title.kind, title.words) = (Kind::Other, 0));
            }
            Body::ContextEdit { target_id, .. } => match self.own_edits.iter().position(|it| it == target_id) {
                Some(own) => drop(self.own_edits.swap_remove(own)),
                None => {
                    let target = self.positions.get(&hash(target_id)).map(|at| self.lines[*at as usize].fingerprint);
                    self.scanned.edited.extend(target);
                }
            },
            _ => {}
        }
        Kind::Other
    }

    fn push(&mut self, id: &str, parent: Option<&str>, line: Line) {
        let previous = (self.lines.len() as u32).checked_sub(1);
        // The line before a break may be of any branch, which only the user may be shown.
        let rejoined = previous.filter(|_| matches!(self.audience, Audience::User));
        let (id, parent) = match id {
            "" => (hash(&file::id_by_place(self.count as usize)), previous),
            _ => (hash(id), parent.and_then(|id| self.positions.get(&hash(id)).copied().or(rejoined))),
        };
        self.positions.insert(id, self.lines.len() as u32);
        self.lines.push(Line { id, parent, number: self.count, ..line });
    }

    fn words_in(&mut self, bytes: &[u8]) -> (u16, u16) {
        let is_ascii = lowercase(bytes, &mut self.lowercase);
        // Only accented and full-width letters, which start with these bytes, can stand for ASCII ones.
        let has_variants = || {
            memchr::memchr3(0xc3, 0xc4, 0xcc, bytes).is_some()
                || memchr::memchr_iter(0xef, bytes).any(|at| matches!(bytes.get(at + 1), Some(0xbc | 0xbd)))
        };
        if !is_ascii && (self.words.iter().any(|word| !word.needle().is_ascii()) || has_variants()) {
            self.lowercase = folded(&String::from_utf8_lossy(bytes)).into_bytes();
        }
        self.stretches.clear();
        self.stretches.resize(self.lowercase.len() / STRETCH_BYTES + 2, 0);
        for (bit, word) in self.words.iter().enumerate() {
            let mut from = 0;
            while let Some(at) = self.lowercase.get(from..).and_then(|rest| word.find(rest)) {
                let stretch = (from + at) / STRETCH_BYTES;
                self.stretches[stretch] |= 1 << bit;
                from = (stretch + 1) * STRETCH_BYTES;
            }
        }
        let near = self.stretches.windows(2).map(|pair| pair[0] | pair[1]).max_by_key(|words| words.count_ones());
        (self.stretches.iter().fold(0, |all, words| all | words), near.unwrap_or(0))
    }

    async fn finish(mut self, files: &impl Files) -> io::Result<Scanned> {
        let leaf = match self.audience {
            Audience::User => self.lines.last(),
            Audience::Provider { .. } if !self.has_header => return Err(io::Error::other(file::Error::NotASession)),
            Audience::Provider { provider, .. } => {
                let last = self.last_reply_of(provider, files).await;
                self.scanned.ended = last.and_then(|(_, time)| time);
                last.map(|(at, _)| &self.lines[at])
            }
        };
        let parent = |line: &&Line| Some(&self.lines[line.parent? as usize]);
        self.scanned.branch = std::iter::successors(leaf, parent).copied().collect();
        self.scanned.branch.reverse();
        self.scanned.branch.shrink_to_fit();
        Ok(self.scanned)
    }

    /// Its position and time. A request that failed or was stopped may never have left the machine.
    async fn last_reply_of(&self, provider: &str, files: &impl Files) -> Option<(usize, Option<u64>)> {
        for (at, line) in self.lines.iter().enumerate().rev().filter(|(_, line)| line.may_be_providers) {
            let entry: Envelope = file::json(&line.read(files, &self.scanned.path).await).unwrap_or_default();
            if entry.message.provider == provider && !["error", "aborted"].contains(&&*entry.message.stop_reason) {
                return Some((at, unix_time(&entry.timestamp)));
            }
        }
        None
    }
}

/// Copies `bytes` without ASCII capitals, and says whether all are ASCII. It takes eight at a time, since a loop over
/// single bytes is not vectorised in a module that is built for size.
fn lowercase(bytes: &[u8], into: &mut Vec<u8>) -> bool {
    const EACH: u64 = u64::MAX / 255;
    const HIGH: u64 = EACH * 0x80;
    into.clear();
    into.extend_from_slice(bytes);
    let ((eights, rest), mut all) = (into.as_chunks_mut::<8>(), 0);
    for eight in eights {
        let word = u64::from_le_bytes(*eight);
        let at_least = |byte: u8| (word & !HIGH) + EACH * u64::from(0x80 - byte);
        let capitals = at_least(b'A') & !at_least(b'Z' + 1) & !word & HIGH;
        (*eight, all) = ((word | capitals >> 2).to_le_bytes(), all | word);
    }
    rest.make_ascii_lowercase();
    all & HIGH == 0 && rest.is_ascii()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_byte_is_lowered_as_by_the_standard_library() {
        for bytes in (0..=255).map(|byte| [byte; 9]) {
            let mut lowered = Vec::new();
            assert_eq!(
                (super::lowercase(&bytes, &mut lowered), lowered),
                (bytes.is_ascii(), bytes.to_ascii_lowercase())
            );
        }
    }
}
