//! Splits text into the words that searches compare.

/// A longer word is known by its start.
const MAX_WORD_BYTES: usize = 64;

/// Calls `visit` with the offset and the lower-case form of each word.
///
/// Scripts that are written without spaces give each pair of neighbouring characters.
pub fn each_word(text: &str, mut visit: impl FnMut(usize, &str)) {
    let (bytes, mut at, mut lower) = (text.as_bytes(), 0, String::new());
    let mut in_pair = false;
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii() && !is_ascii_word(byte) {
            at += 1;
            continue;
        }
        let rest = &text[at..];
        let mut length = rest.bytes().take_while(|&byte| is_ascii_word(byte)).count();
        if rest.as_bytes().get(length).is_some_and(|byte| !byte.is_ascii()) {
            length = rest.find(|c| !is_spaced_word(c)).unwrap_or(rest.len());
        }
        if length > 0 {
            let word = crate::text::head(&rest[..length], MAX_WORD_BYTES);
            lower.clear();
            if word.is_ascii() {
                lower.push_str(word);
                lower.make_ascii_lowercase();
            } else {
                lower.extend(word.chars().flat_map(char::to_lowercase));
            }
            visit(at, &lower);
            at += length;
            continue;
        }
        let mut chars = rest.chars();
        let first = chars.next().unwrap_or_default();
        let second = chars.next().filter(|&second| is_unspaced(first) && is_unspaced(second));
        if is_unspaced(first) && (second.is_some() || !in_pair) {
            visit(at, &rest[..first.len_utf8() + second.map_or(0, char::len_utf8)]);
        }
        in_pair = second.is_some();
        at += first.len_utf8();
    }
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

fn is_ascii_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_spaced_word(c: char) -> bool {
    (c.is_alphanumeric() || matches!(c, '_' | '\u{300}'..='\u{36f}' | '\u{94d}')) && !is_unspaced(c)
}

/// Thai, Lao, Burmese, Khmer, kana and Han.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}
