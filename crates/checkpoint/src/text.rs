//! Cleaning, clipping and quoting session text.

use std::borrow::Cow;
use std::hash::BuildHasher;

use mask::mask;
use pi_session::tokens::estimate;
use rustc_hash::FxBuildHasher;

/// The tags that Pi and we put around text. Session text must not be able to close or open one.
const TAGS: &[&str] =
    &["summary", "read-files", "modified-files", "session-history", "session-entry", "record", "notes"];

/// How far a cut moves to get clear of a word.
const LONGEST_WORD: usize = 400;
const KEY_BLOCK_BYTES: usize = 16 << 10;

/// The name of the tool that opens references.
pub const RECALL: &str = "session_recall";

/// How a checkpoint points to an entry.
pub fn reference(id: &str) -> String {
    format!("[ref {}]", one_line(&plain(head(id, 64))))
}

/// Session text as it may be shown or sent: no terminal escapes and no credentials.
pub fn clean(text: &str) -> Cow<'_, str> {
    match plain(text) {
        Cow::Borrowed(text) => mask(text),
        Cow::Owned(text) => Cow::Owned(mask(&text).into_owned()),
    }
}

/// [`clean`] for the start of a text that may be huge. It looks past the end, so that no credential is halved.
pub fn clean_head(text: &str, bytes: usize) -> String {
    let start = unbroken_head(text, bytes + 512);
    let start = if start.len() < text.len() { clean(start) + "…" } else { clean(start) };
    shorten(&start, bytes).into_owned()
}

/// [`clean`] for the first and the last `bytes` of a text that may be huge.
pub fn clean_ends(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= 2 * bytes {
        return clean(text);
    }
    // A credential at the start of the end is known by what precedes it: its name, or the first line of its block.
    let start = text.len() - tail(text, bytes).len();
    let before = tail(&text[..start], KEY_BLOCK_BYTES);
    let block = memchr::memmem::find(before.as_bytes(), b"-----BEGIN").map_or(0, |at| before.len() - at);
    let end = clean(tail(text, bytes + block.max(LONGEST_WORD)));
    let end = match block {
        0 => &end[end.ceil_char_boundary(LONGEST_WORD)..],
        _ => tail(&end, bytes),
    };
    format!("{} […] {end}", clean(unbroken_head(text, bytes))).into()
}

/// Drops escape sequences whole, so that coloured output reads well and a colour cannot split a credential.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_unwanted = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let is_suspect = |byte: u8| {
        ((byte < 0x20) & (byte != b'\n') & (byte != b'\t')) | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xe2)
    };
    // Most stretches have no suspect byte, which is seen many bytes at a time.
    let is_dirty = |(index, chunk): (usize, &[u8])| {
        let around = || &text[text.floor_char_boundary(index * 64)..text.ceil_char_boundary(index * 64 + chunk.len())];
        chunk.iter().fold(false, |any, &byte| any | is_suspect(byte)) && around().contains(is_unwanted)
    };
    if !text.as_bytes().chunks(64).enumerate().any(is_dirty) {
        return Cow::Borrowed(text);
    }
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((at, found)) = rest.match_indices(is_unwanted).next() {
        kept.push_str(&rest[..at]);
        rest = &rest[at + found.len()..];
        let length = match (found, rest.as_bytes()) {
            ("\x1b", [b'[', tail @ ..]) => {
                let parameters = tail.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count();
                1 + parameters + usize::from(tail.get(parameters).is_some_and(u8::is_ascii_graphic))
            }
            ("\x1b", [b']', ..]) => head(rest, 2048).find(['\x07', '\x1b', '\n']).unwrap_or(0),
            ("\x1b", [b'\\', ..]) => 1,
            ("\r", [next, ..]) if *next != b'\n' => {
                kept.push('\n');
                0
            }
            _ => 0,
        };
        rest = &rest[length..];
    }
    Cow::Owned(kept + rest)
}

/// Escapes what would pass for one of our tags.
pub fn without_tags(text: &str) -> String {
    escape_tags(text, TAGS)
}

/// Escapes what would open or close one of `tags`.
pub fn escape_tags(text: &str, tags: &[&str]) -> String {
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| {
        let name = piece.trim_start_matches(['/', ' ']);
        let name = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default();
        all + if tags.iter().any(|tag| tag.eq_ignore_ascii_case(name)) { "&lt;" } else { "<" } + piece
    })
}

/// Escapes what would pass for one of our tags or references.
pub fn inert(text: &str) -> String {
    without_tags(text).replace("[ref ", "[ref\\ ")
}

/// Indents all lines but the first, so that none can pass for a heading or an item, and drops blank ones.
pub fn hanging(text: &str) -> String {
    let lines = text.split(['\n', '\u{2028}', '\u{2029}']).map(str::trim_end).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n    ")
}

/// Session text as the body of a list item.
pub fn quoted(text: &str) -> String {
    hanging(&inert(text))
}

/// Collapses each run of whitespace to one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most the first `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most the last `bytes`.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// [`head`] without the half of a word at its end, which as half of a credential would not be masked.
pub fn unbroken_head(text: &str, bytes: usize) -> &str {
    let start = head(text, bytes);
    let half = start.bytes().rev().take(LONGEST_WORD).position(|byte| !byte.is_ascii_graphic());
    &start[..start.len() - half.filter(|_| start.len() < text.len()).unwrap_or(0)]
}

/// At most the first `bytes`, with an ellipsis if there was more.
pub fn shorten(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes { Cow::Borrowed(text) } else { Cow::Owned(format!("{}…", head(text, bytes).trim_end())) }
}

/// The longest start of `text` within `budget` tokens.
pub fn head_within(text: &str, budget: usize) -> &str {
    within(text, budget, head)
}

/// The longest end of `text` within `budget` tokens.
pub fn tail_within(text: &str, budget: usize) -> &str {
    within(text, budget, tail)
}

fn within(text: &str, budget: usize, part: fn(&str, usize) -> &str) -> &str {
    let mut kept = part(text, budget.saturating_mul(8));
    loop {
        let size = estimate(kept);
        if size <= budget {
            return kept;
        }
        kept = part(kept, (kept.len() as u64 * budget as u64 / size as u64) as usize);
    }
}

/// The head and tail of `text` within `budget` tokens; borrowed if it fits whole.
pub fn clip(text: &str, budget: usize) -> Cow<'_, str> {
    let start = head_within(text, budget);
    if start.len() == text.len() {
        return Cow::Borrowed(text);
    }
    let budget = budget.saturating_sub(3);
    let start = head_within(start, budget * 2 / 3);
    let end = tail_within(&text[start.len()..], budget / 3);
    // Half a word misleads, but some scripts have no spaces to cut at.
    let start = start.rfind(char::is_whitespace).filter(|at| start.len() - at < 24).map_or(start, |at| &start[..at]);
    let end = end.find(char::is_whitespace).filter(|at| *at < 24).map_or(end, |at| &end[at..]);
    Cow::Owned(format!("{} […] {}", start.trim_end(), end.trim_start()))
}

/// The largest cap on each size that keeps their sum within `total`. Small ones stay whole and leave more for the rest.
///
/// ```
/// assert_eq!(checkpoint::fair_cap([900, 0, 10, 500], 310), 150);
/// assert_eq!(checkpoint::fair_cap([10, 20], 30), usize::MAX);
/// ```
pub fn fair_cap(sizes: impl IntoIterator<Item = usize>, mut total: usize) -> usize {
    let mut sizes: Vec<usize> = sizes.into_iter().collect();
    sizes.sort_unstable();
    for (done, &size) in sizes.iter().enumerate() {
        let share = total / (sizes.len() - done);
        if size > share {
            return share;
        }
        total -= size;
    }
    usize::MAX
}

/// The sentences and lines of `text`. Joined, they are the text again.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let ends = |(at, c): &(usize, char)| match c {
            '\n' | '。' | '！' | '？' => true,
            '.' | '!' | '?' => {
                rest[at + 1..].starts_with(' ') && !rest[..*at].trim().bytes().all(|byte| byte.is_ascii_digit())
            }
            _ => false,
        };
        let end = rest.char_indices().find(ends).map_or(rest.len(), |(at, c)| at + c.len_utf8());
        let sentence;
        (sentence, rest) = rest.split_at(end);
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// Such as `1 file` and `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A quick hash that is never stored.
pub fn hash(text: &str) -> u64 {
    FxBuildHasher.hash_one(text)
}
