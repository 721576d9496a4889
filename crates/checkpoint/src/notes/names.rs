//! The file names and compound identifiers that an entry mentions.

use crate::text::{clean, unbroken_head, word_around};
use crate::vocabulary::Vocabulary;

/// Only this much of each text is searched.
const MAX_TEXT_BYTES: usize = 48 << 10;
/// No entry has more mentions, which keeps the index far smaller than the session.
const MAX_MENTIONS: usize = 600;
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "ts", "tsx", "js", "jsx", "mjs", "cjs", "json", "jsonl", "md", "rs", "py", "go", "java", "kt", "rb", "php", "c",
    "h", "cc", "cpp", "hpp", "cs", "swift", "sh", "toml", "yaml", "yml", "html", "css", "scss", "sql", "txt", "xml",
    "vue", "svelte", "lock", "csv", "ipynb", "proto", "tf", "ex", "exs", "dart", "lua", "zig", "scala", "ini", "cfg",
    "csproj", "sln", "xaml", "razor", "cshtml", "ps1", "bat", "gradle", "kts", "properties", "mts", "mdx", "astro",
    "prisma", "graphql", "cmake", "tex", "rst", "hs", "ml", "nix", "erb", "sol",
];

/// The bytes that a word is made of.
static IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
        byte += 1;
    }
    table
};

/// A name in an entry.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub name: u32,
    /// Which of the entry's tool calls has it.
    pub call: u16,
    pub times: u8,
    pub place: Place,
}

/// Where in an entry a name stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Prose,
    Arguments,
    Output,
}

/// Every name on the branch.
#[derive(Default)]
pub struct Names {
    pub vocabulary: Vocabulary,
    /// For each name, whether it is a file's.
    pub is_file: Vec<bool>,
    /// For each name, where it last went in a list of mentions. It may be stale, so it is checked before use.
    slots: Vec<u16>,
}

impl Names {
    /// Adds the names in `text` to one entry's mentions.
    pub fn collect(&mut self, text: &str, place: Place, mentions: &mut Vec<Mention>) {
        self.add(text, place, 0, mentions);
    }

    /// The same for an argument of the entry's tool call number `call`.
    pub fn collect_argument(&mut self, key: &str, text: &str, call: usize, mentions: &mut Vec<Mention>) {
        self.add(mask::argument(key, text), Place::Arguments, call as u16, mentions);
    }

    fn add(&mut self, text: &str, place: Place, call: u16, mentions: &mut Vec<Mention>) {
        let text = &*clean(unbroken_head(text, MAX_TEXT_BYTES));
        let most = MAX_MENTIONS.min(mentions.len() + 16 + text.len() / 48);
        each_name(text, |word, is_file| {
            let name = self.vocabulary.add(word);
            if name as usize == self.slots.len() {
                self.slots.push(0);
                self.is_file.push(is_file);
            }
            let slot = &mut self.slots[name as usize];
            if let Some(seen) = mentions.get_mut(*slot as usize).filter(|it| (it.name, it.place) == (name, place)) {
                seen.times = seen.times.saturating_add(1);
                return true;
            }
            *slot = mentions.len() as u16;
            let has_room = mentions.len() < most;
            mentions.extend(has_room.then_some(Mention { name, call, times: 1, place }));
            has_room
        });
    }
}

/// Calls `visit` with each file name and compound identifier in `text`, and whether it is a file's, until it says no.
fn each_name(text: &str, mut visit: impl FnMut(&str, bool) -> bool) {
    let (bytes, mut done) = (text.as_bytes(), 0);
    while let Some(joint) = first_joint(&bytes[done..]) {
        let mut range = word_around(bytes, done, done + joint, |byte| IN_WORD[usize::from(byte)]);
        done = range.end;
        if !(4..=120).contains(&range.len()) {
            continue;
        }
        // JSON text has `\n` between its lines.
        if let [.., b'\\', b'n' | b't', b'A'..=b'Z'] = bytes[..range.start + 2] {
            range.start += 1;
        }
        while range.len() > 1 && matches!(bytes[range.end - 1], b'.' | b'-') {
            range.end -= 1;
        }
        let word = &text[range];
        if is_file(word) {
            if visit(word, true) {
                continue;
            }
            return;
        }
        let mut start = 0;
        for part in word.as_bytes().split(|byte| matches!(byte, b'.' | b'-')) {
            if is_compound(part) && !visit(&word[start..start + part.len()], false) {
                return;
            }
            start += part.len() + 1;
        }
    }
}

/// Where the first `_x`, `xY` or `.x` starts. Looking for these is far faster than finding the ends of every word.
fn first_joint(bytes: &[u8]) -> Option<usize> {
    let is_letter = |byte: u8, first: u8| byte.wrapping_sub(first) < 26;
    let is_joint = |before: u8, byte: u8| {
        (before == b'_')
            | (is_letter(before, b'a') & is_letter(byte, b'A'))
            | ((before == b'.') & is_letter(byte, b'a'))
    };
    let mut at = 0;
    // Written so that the compiler tests sixteen pairs at a time.
    while let Some(block) = bytes[at..].first_chunk::<17>() {
        let mut marks = [0; 16];
        for ((mark, &before), &byte) in marks.iter_mut().zip(&block[..16]).zip(&block[1..]) {
            *mark = u8::from(is_joint(before, byte));
        }
        match u128::from_le_bytes(marks) {
            0 => at += 16,
            marks => return Some(at + marks.trailing_zeros() as usize / 8),
        }
    }
    bytes[at..].windows(2).position(|pair| is_joint(pair[0], pair[1])).map(|found| at + found)
}

fn is_file(word: &str) -> bool {
    let dot = word.bytes().rposition(|byte| byte == b'.');
    dot.is_some_and(|at| at > 0 && EXTENSIONS.contains(&&word[at + 1..]))
}

/// `snake_case` or `camelCase`, and not random characters.
fn is_compound(word: &[u8]) -> bool {
    if !(5..=48).contains(&word.len()) || word[0].is_ascii_digit() {
        return false;
    }
    let (mut joints, mut digits) = (0, 0);
    for pair in word.windows(2) {
        let is_hump = pair[0].is_ascii_lowercase() & pair[1].is_ascii_uppercase();
        joints += usize::from(is_hump | ((pair[1] == b'_') & (pair[0] != b'_')));
        digits += usize::from(pair[1].is_ascii_digit());
    }
    joints > 0 && (joints + digits) * 4 <= word.len()
}
