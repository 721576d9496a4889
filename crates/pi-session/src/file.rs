//! Session files of formats 1 to 3.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::wire::{Line, unix_time};
use crate::{Body, Entry, Role, Usage};

/// The longest line that is read.
pub const MAX_LINE_BYTES: usize = 256 << 20;
/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
const NEWEST_FORMAT: u64 = 3;

/// What a session file holds.
#[derive(Debug, Default)]
pub struct Session {
    /// The format version.
    pub version: u64,
    /// Pi's id for the session.
    pub id: String,
    /// When it began, as Unix time in milliseconds.
    pub time: Option<u64>,
    /// The file of the session that it was forked or handed over from, or empty.
    pub parent: String,
    /// The name that the user gave it, or empty.
    pub name: String,
    /// The folder that Pi ran in.
    pub cwd: String,
    /// The branch that ends at the file's last entry, root first.
    pub branch: Vec<Entry>,
    /// The model calls on the branches that were left, which were paid for too.
    pub left_usage: Vec<Usage>,
    /// What was wrong but did not stop the reading.
    pub warnings: Vec<Warning>,
}

/// A flaw in a file that can still be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Warning {
    /// The line is torn, or is not an entry.
    #[error("line {0} is not a complete entry and was skipped")]
    Skipped(usize),
    /// The line's parent is not in the file.
    #[error("line {0} follows an entry that is missing; it was joined to the entry before it")]
    Rejoined(usize),
    /// The line holds a message that Pi would not show to a model either.
    #[error("line {0} is a message of an unknown type or role, and is ignored")]
    Unknown(usize),
    /// The file starts with an entry.
    #[error("the session header is missing")]
    NoHeader,
    /// The header names a later format than we know.
    #[error("format {0} is newer than this version knows; entries of unknown types are ignored")]
    Newer(u64),
}

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The reader failed.
    #[error(transparent)]
    Read(#[from] io::Error),
    /// No line is a header or an entry.
    #[error("not a Pi session: expected UTF-8 text with one JSON entry on each line")]
    NotASession,
    /// A line is over [`MAX_LINE_BYTES`].
    #[error("line {0} is longer than the limit of {limit} MiB", limit = MAX_LINE_BYTES >> 20)]
    LineTooLong(usize),
    /// The file is over [`MAX_FILE_BYTES`].
    #[error("larger than the limit of {} GiB", MAX_FILE_BYTES >> 30)]
    TooLarge,
}

/// Reads a session, using every line that can be read.
///
/// An entry without an id, as in format 1, is named after its place among the entries: `e1`, `e2` and so on.
pub fn parse(reader: impl BufRead) -> Result<Session, Error> {
    let tree = read(reader)?;
    let last = tree.nodes.len().checked_sub(1);
    tree.finish(last)
}

/// The same as [`parse`], with the branch that ends at the entry `leaf`. That is empty if there is no such entry.
pub fn parse_to(reader: impl BufRead, leaf: &str) -> Result<Session, Error> {
    let tree = read(reader)?;
    let leaf = tree.positions.get(leaf).copied();
    tree.finish(leaf)
}

/// The entry on one line, if it is whole.
pub fn entry(line: &[u8]) -> Option<Entry> {
    json::<Line>(line).filter(|line| !line.kind.is_empty()).map(Entry::from)
}

/// One line as any type.
pub fn json<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    serde_json::from_str(&without_lone_surrogates(text(line).trim_start_matches('\u{feff}'))).ok()
}

/// The name of an entry that has no id, from its place among the entries.
pub fn id_by_place(number: usize) -> String {
    format!("e{number}")
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is many times faster.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

fn read(mut reader: impl BufRead) -> Result<Tree, Error> {
    let mut tree = Tree::default();
    let (mut bytes, mut total) = (Vec::new(), 0);
    for number in 1.. {
        bytes.clear();
        let read = reader.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)?;
        total += read as u64;
        match read {
            0 => break,
            // One more byte would double the buffer.
            MAX_LINE_BYTES if !bytes.ends_with(b"\n") => return Err(Error::LineTooLong(number)),
            _ if total > MAX_FILE_BYTES => return Err(Error::TooLarge),
            _ => tree.add(number, text(&bytes).trim_start_matches('\u{feff}').trim()),
        }
    }
    Ok(tree)
}

#[derive(Default)]
struct Tree {
    session: Session,
    /// Each entry with the position of its parent, which always lies before it.
    nodes: Vec<(Entry, Option<usize>)>,
    positions: HashMap<String, usize>,
    /// Lines other than the header, torn ones too, as format 1 counts them.
    count: usize,
}

impl Tree {
    fn add(&mut self, number: usize, text: &str) {
        if text.is_empty() {
            return;
        }
        let text = without_lone_surrogates(text);
        // A line holds two entries if Pi appended to a file that did not end in a line break.
        let (mut lines, mut start) = (serde_json::Deserializer::from_str(&text).into_iter::<Line>(), 0);
        while let Some(line) = lines.next() {
            let own = &text[std::mem::replace(&mut start, lines.byte_offset())..lines.byte_offset()];
            match line {
                Ok(line) if line.kind == "session" => self.header(&serde_json::from_str(own).unwrap_or_default()),
                Ok(line) if line.kind == "session_info" => {
                    let info: Value = serde_json::from_str(own).unwrap_or_default();
                    self.session.name = info["name"].as_str().unwrap_or_default().trim().to_owned();
                    self.entry(number, line);
                }
                Ok(line) if !line.kind.is_empty() => self.entry(number, line),
                _ => {
                    self.count += 1;
                    return self.session.warnings.push(Warning::Skipped(number));
                }
            }
        }
    }

    fn header(&mut self, header: &Value) {
        self.session.version = header["version"].as_u64().unwrap_or(1).max(1);
        self.session.id = header["id"].as_str().unwrap_or_default().to_owned();
        self.session.time = header["timestamp"].as_str().and_then(unix_time);
        let parent = header["parentSession"].as_str().or(header["branchedFrom"].as_str());
        self.session.parent = parent.unwrap_or_default().to_owned();
        self.session.cwd = header["cwd"].as_str().unwrap_or_default().to_owned();
        if self.session.version > NEWEST_FORMAT {
            self.session.warnings.push(Warning::Newer(self.session.version));
        }
    }

    fn entry(&mut self, number: usize, line: Line) {
        self.count += 1;
        let first_kept = line.first_kept_index;
        let has_role = line.has_role();
        let mut entry = Entry::from(line);
        if has_role && entry.message().is_none_or(|message| message.role == Role::Unknown) {
            self.session.warnings.push(Warning::Unknown(number));
        }
        let previous = self.nodes.len().checked_sub(1);
        let parent = if entry.id.is_empty() {
            entry.id = id_by_place(self.count);
            previous
        } else {
            entry.parent_id.as_ref().and_then(|id| {
                self.positions.get(id).copied().or_else(|| {
                    self.session.warnings.extend(previous.map(|_| Warning::Rejoined(number)));
                    previous
                })
            })
        };
        if let (Body::Compaction(compaction), Some(index)) = (&mut entry.body, first_kept) {
            compaction.first_kept_id = format!("e{index}");
        }
        self.positions.insert(entry.id.clone(), self.nodes.len());
        self.nodes.push((entry, parent));
    }

    fn finish(self, leaf: Option<usize>) -> Result<Session, Error> {
        let Tree { mut session, mut nodes, .. } = self;
        if session.version == 0 {
            if nodes.iter().all(|(entry, _)| entry.message().is_none()) {
                return Err(Error::NotASession);
            }
            session.warnings.insert(0, Warning::NoHeader);
        }
        let mut next = leaf;
        while let Some(position) = next {
            let (entry, parent) = std::mem::take(&mut nodes[position]);
            session.branch.push(entry);
            next = parent;
        }
        session.branch.reverse();
        session.left_usage = nodes
            .into_iter()
            .flat_map(|(entry, _)| entry.usage.map(|usage| *usage).into_iter().chain(entry.subagents))
            .collect();
        Ok(session)
    }
}

/// Makes a line readable as JSON: JavaScript writes half of a clipped emoji as an escape that is not valid Unicode.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut fixed = Cow::Borrowed(json);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => next = at + 12,
            Some(0xD800..=0xDFFF) => fixed.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    fixed
}
