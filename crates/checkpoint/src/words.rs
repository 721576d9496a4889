//! Splits text into the words that searches compare.

/// A longer word is known by its start.
const MAX_WORD_BYTES: usize = 64;

const PLAIN: u8 = 1;
const CAPITAL: u8 = 2;
const WIDE: u8 = 4;
/// What each byte is to a word. ASCII that is no part of one is 0.
static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([WIDE; 256], 0u8);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'_' => PLAIN,
            b'A'..=b'Z' => CAPITAL,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Calls `visit` with the offset and the folded form of each word.
///
/// Scripts that are written without spaces give each pair of neighbouring characters.
pub fn each_word(text: &str, mut visit: impl FnMut(usize, &str)) {
    let (bytes, mut at, mut lower) = (text.as_bytes(), 0, String::new());
    let mut in_pair = false;
    loop {
        at += bytes[at..].iter().take_while(|&&byte| CLASSES[usize::from(byte)] == 0).count();
        let (mut end, mut classes) = (at, 0);
        while let Some(class @ 1..) = bytes.get(end).map(|&byte| CLASSES[usize::from(byte)]) {
            classes |= class;
            if class == WIDE {
                break;
            }
            end += 1;
        }
        let rest = &text[at..];
        if classes & WIDE != 0 {
            end = at + rest.find(|c| !is_spaced_word(c)).unwrap_or(rest.len());
        }
        if end > at {
            let word = crate::text::head(&text[at..end], MAX_WORD_BYTES);
            if classes == PLAIN {
                visit(at, word);
            } else {
                fold(word, &mut lower);
                visit(at, &lower);
            }
            at = end;
            continue;
        }
        let mut chars = rest.chars();
        let Some(first) = chars.next() else { return };
        let second = chars.next().filter(|&second| is_unspaced(first) && is_unspaced(second));
        if is_unspaced(first) && (second.is_some() || !in_pair) {
            visit(at, &rest[..first.len_utf8() + second.map_or(0, char::len_utf8)]);
        }
        in_pair = second.is_some();
        at += first.len_utf8();
    }
}

/// `text` as a search spells its words: without capitals, accents and full-width forms.
pub fn folded(text: &str) -> String {
    let mut folded = String::new();
    fold(text, &mut folded);
    folded
}

/// The folded letters and digits of `text`, by which lines are compared in any script.
pub fn letters(text: &str) -> String {
    let mut letters = folded(text);
    letters.retain(char::is_alphanumeric);
    letters
}

/// The distinct words of `text`, in order.
pub fn distinct_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    each_word(text, |_, word| {
        if !words.iter().any(|known| known == word) {
            words.push(word.to_owned());
        }
    });
    words
}

/// Writes `word` without what people leave out or vary when they search: capitals, accents and full-width forms.
fn fold(word: &str, folded: &mut String) {
    /// From `à` to `ÿ`.
    const UNACCENTED: &[u8; 32] = b"aaaaaaaceeeeiiiidnooooo/ouuuuyty";
    folded.clear();
    if word.is_ascii() {
        folded.push_str(word);
        return folded.make_ascii_lowercase();
    }
    for c in word.chars() {
        if c.is_ascii() {
            folded.push(c.to_ascii_lowercase());
            continue;
        }
        c.to_lowercase().for_each(|c| match c {
            'à'..='ÿ' if c != '÷' => folded.push(UNACCENTED[c as usize - 0xe0].into()),
            'ß' => folded.push_str("ss"),
            'ё' => folded.push('е'),
            '\u{300}'..='\u{36f}' if !folded.is_empty() => {}
            '０'..='ｚ' => folded.push(((c as u32 - 0xfee0) as u8).into()),
            _ => folded.push(c),
        });
    }
}

fn is_spaced_word(c: char) -> bool {
    (c.is_alphanumeric() || matches!(c, '_' | '\u{300}'..='\u{36f}' | '\u{94d}')) && !is_unspaced(c)
}

/// Thai, Lao, Burmese, Khmer, kana and Han.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}
