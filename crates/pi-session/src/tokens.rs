//! Token estimates without a vocabulary.
//!
//! A tokenizer starts a new token where one kind of character meets another, and inside words that it does not know.
//! So each ASCII character costs an amount that depends on its kind and on the kind before it, and any other costs
//! the average of its script. The amounts are a least-squares fit to o200k on code, JSON, logs, encoded data and
//! prose in some thirty languages. `cargo xtask fit-tokens` fits them again.

use serde_json::Value;

/// What Pi's provider layer keeps free of a window before it lowers a request's output limit.
pub const HELD_BACK: u64 = 4_096;

/// The members of the first kinds. Other ASCII is [`PUNCTUATION`].
const MEMBERS: [&str; 9] =
    ["e", "aiou", "cdfhlmnprst", "bgvwy", "jkqxz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", " \t", "\r\n"];
const SPACE: usize = 7;
const PUNCTUATION: usize = 9;
const NOT_ASCII: usize = 10;
/// The number of kinds of ASCII character.
pub const KINDS: usize = 10;

/// Hundredths of a token, by the kind before (row) and the character's own kind (column).
#[rustfmt::skip]
const PAIRS: [[u8; KINDS]; KINDS + 1] = [
    [  2,  58,   6,   5,   8,  22,   0,  53, 102,  58], // e
    [  6,   5,   0,   0,  67, 157,  38,  71, 126,  74], // a i o u
    [  4,   0,  12,  10,  19,  15, 135,  34,  96,  46], // common consonants
    [  0,  33,  24, 141,  75, 103, 148,   0,  84,  55], // b g v w y
    [ 19,  52,  26,  29,  46, 118,  80,  83,  49,  68], // j k q x z
    [ 44,  34,  30,  73,  73,  19, 152,  23,  61,  45], // capitals
    [ 47,  92,  80, 114,  81, 207,  31,  50, 122,  88], // digits
    [ 17,  41,  46,  36,  99,  42, 236,  44,  57,  69], // spaces
    [ 87,  59,  99,  66,  67,  37,  53,  95,  30,  56], // line breaks
    [ 86,  65,  80,  72,  56, 100,  78,  42,   0,  36], // punctuation
    [ 62,   0,  11,  70,  62, 108,  64,   2, 124, 136], // not ASCII
];

/// Hundredths of a token: a repeated space, a repeated sign, then each answer of [`script`].
const OTHERS: [u8; 14] = [3, 6, 68, 92, 41, 27, 90, 37, 0, 12, 67, 81, 100, 200];
const OTHERS_START: usize = (KINDS + 1) * KINDS;

/// The kind of each ASCII byte, and last that of any other character.
const KIND_OF: [usize; 129] = {
    let mut kinds = [PUNCTUATION; 129];
    kinds[128] = NOT_ASCII;
    let mut at = 0;
    while at < MEMBERS.len() * 32 {
        let (members, index) = (MEMBERS[at / 32].as_bytes(), at % 32);
        if index < members.len() {
            kinds[members[index] as usize] = at / 32;
        }
        at += 1;
    }
    kinds
};

/// The costs spelled out for every two bytes, which leaves one lookup for each byte of a text.
static BYTE_PAIRS: [[u8; 128]; 129] = {
    let (mut costs, mut at) = ([[0; 128]; 129], 0);
    while at < 129 * 128 {
        costs[at / 128][at % 128] = match pair(at / 128, at % 128) {
            index if index < OTHERS_START => PAIRS[index / KINDS][index % KINDS],
            index => OTHERS[index - OTHERS_START],
        };
        at += 1;
    }
    costs
};

/// About how many o200k tokens `text` is.
pub fn estimate(text: &str) -> usize {
    let (mut hundredths, mut before, mut last_wide) = (0u64, usize::from(b'\n'), '\0');
    for c in text.chars() {
        if c.is_ascii() {
            hundredths += u64::from(BYTE_PAIRS[before][c as usize]);
            before = c as usize;
        } else {
            hundredths += u64::from(OTHERS[script(c, before == 128 && c == last_wide)]);
            (before, last_wide) = (128, c);
        }
    }
    hundredths.div_ceil(100) as usize
}

/// Every cost in hundredths of a token, for the program that fits them: the pairs row by row, then the others.
pub fn costs() -> impl Iterator<Item = u8> {
    PAIRS.into_iter().flatten().chain(OTHERS)
}

/// Which of the [`costs`] each character of `text` incurs.
pub fn cost_indexes(text: &str) -> impl Iterator<Item = usize> {
    std::iter::once('\n').chain(text.chars()).zip(text.chars()).map(|(before, c)| match c.is_ascii() {
        true => pair((before as usize).min(128), c as usize),
        false => OTHERS_START + script(c, before == c),
    })
}

/// The index of an ASCII byte's cost.
const fn pair(before: usize, byte: usize) -> usize {
    // Indentation and rules are a token or two, however long.
    match KIND_OF[byte] {
        SPACE if before == byte => OTHERS_START,
        PUNCTUATION if before == byte => OTHERS_START + 1,
        kind => KIND_OF[before] * KINDS + kind,
    }
}

/// The place in [`OTHERS`] of a character outside ASCII.
fn script(c: char, is_repeat: bool) -> usize {
    match u32::from(c) {
        0x80..=0xff => 2,
        0x100..=0x36f => 3,
        0x370..=0x3ff => 4, // Greek
        0x401 | 0x410..=0x451 => 5,
        0x400..=0x52f => 6,   // Cyrillic letters that Russian lacks
        0x530..=0x10ff => 7,  // Hebrew, Arabic, Indic scripts, Thai
        0x1e00..=0x1eff => 8, // Vietnamese vowels, whose neighbours carry the cost
        0x2000..=0x2bff if is_repeat => 9,
        0x3000..=0x30ff | 0xac00..=0xd7af => 10, // kana and Hangul
        0x4e00..=0x9fff => 11,                   // Han
        ..=0x2bff | 0xff00..=0xffff => 12,
        _ => 13,
    }
}

/// About how many tokens `value` is when written as JSON. Null is none.
pub fn of_json(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Bool(_) | Value::Number(_) => 2,
        Value::String(text) => estimate(text) + 1,
        Value::Array(items) => items.iter().map(of_json).sum::<usize>() + 1,
        Value::Object(map) => map.iter().map(|(key, value)| estimate(key) + 1 + of_json(value)).sum::<usize>() + 1,
    }
}
