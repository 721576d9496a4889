//! The file names and compound identifiers that an entry mentions.

use crate::mask;
use crate::text::{clean, cued_words, unbroken_head};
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
        for word in names(text) {
            let name = self.vocabulary.add(word);
            self.slots.resize(self.vocabulary.len(), 0);
            let slot = &mut self.slots[name as usize];
            if let Some(seen) = mentions.get_mut(*slot as usize).filter(|it| (it.name, it.place) == (name, place)) {
                seen.times = seen.times.saturating_add(1);
            } else if mentions.len() < most {
                *slot = mentions.len() as u16;
                mentions.push(Mention { name, call, times: 1, place });
            } else {
                break;
            }
        }
    }
}

/// The file names and compound identifiers in `text`, in order.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_joint = |window: u32| {
        let [.., before, byte] = window.to_be_bytes();
        (before == b'_')
            | (before.is_ascii_lowercase() & byte.is_ascii_uppercase())
            | ((before == b'.') & byte.is_ascii_lowercase())
    };
    let words = cued_words(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-'), is_joint);
    words.filter(|word| (4..=120).contains(&word.len())).flat_map(|mut word| {
        // JSON text has `\n` between its lines.
        if let [.., b'\\', b'n' | b't', b'A'..=b'Z'] = text.as_bytes()[..word.start + 2] {
            word.start += 1;
        }
        let word = text[word].trim_end_matches(['.', '-']);
        let is_file = is_file(word);
        word.split(move |c| !is_file && (c == '.' || c == '-')).filter(move |part| is_file || is_compound(part))
    })
}

pub fn is_file(word: &str) -> bool {
    let dot = word.bytes().rposition(|byte| byte == b'.');
    dot.is_some_and(|at| at > 0 && EXTENSIONS.contains(&&word[at + 1..]))
}

/// `snake_case` or `camelCase`, and not random characters.
fn is_compound(word: &str) -> bool {
    let has_joint = |pair: &[u8]| {
        (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()) || (pair[1] == b'_' && pair[0] != b'_')
    };
    let changes = || word.as_bytes().windows(2).filter(|pair| has_joint(pair) || pair[1].is_ascii_digit()).count();
    (5..=48).contains(&word.len())
        && word.as_bytes().windows(2).any(has_joint)
        && !word.as_bytes()[0].is_ascii_digit()
        && changes() * 4 <= word.len()
}
