//! Where a value ends, and whether it could be a credential.

use std::ops::Range;

/// What stands in for a credential.
pub const MARK: &str = "[masked]";
/// No quoted value is longer.
const MAX_BYTES: usize = 4096;
/// A bare value is judged by this much of it, so that a run of names costs little.
const JUDGED_BYTES: usize = 160;

/// At most the first `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The quoted or bare value at `start`, without its quotes.
pub fn at(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = head(&text[start..], MAX_BYTES);
    let quote = ["\"", "'", "`", "\\\""].into_iter().find(|quote| rest.starts_with(quote));
    let (skip, length) = match quote {
        Some(quote) => (quote.len(), rest[quote.len()..].lines().next()?.find(quote)?),
        None => (0, bare_length(head(rest, JUDGED_BYTES))),
    };
    Some(start + skip..start + skip + length)
}

/// A value that was judged by its start, with the rest of it.
pub fn whole(text: &str, value: Range<usize>) -> Range<usize> {
    let is_cut = value.len() > JUDGED_BYTES / 2 && !text[value.clone()].contains(char::is_whitespace);
    value.start..value.end + if is_cut { bare_length(&text[value.end..]) } else { 0 }
}

/// A separator within a password is part of it, unless another setting follows: `a;b` but `a;Port=1`.
fn bare_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let goes_on = |at: usize| {
        let word =
            bytes[at + 1..].iter().take_while(|&&byte| is_token_byte(byte) || (0x80..0xd8).contains(&byte)).count();
        word > 0 && !matches!(bytes.get(at + 1 + word), Some(b'=' | b':' | b'(' | b'.'))
    };
    let ends = |&(at, c): &(usize, char)| match c {
        '"' | '\'' | '`' | '\\' => true,
        ',' | ';' | '&' | ')' | '}' => !goes_on(at),
        // Chinese and Japanese go on without a space.
        _ => !(c.is_ascii_graphic() || (c < '\u{600}' && c.is_alphabetic())),
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether it has digits and more, and is one word.
pub fn is_mixed(value: &str) -> bool {
    has_digit(value) && value.bytes().any(|byte| !byte.is_ascii_digit()) && !value.contains(' ')
}

/// Whether a machine made it up, as far as its look shows.
pub fn is_random(value: &str) -> bool {
    let pairs = |is: fn(u8, u8) -> bool| value.as_bytes().windows(2).filter(|pair| is(pair[0], pair[1])).count();
    let numbers = pairs(|a, b| a.is_ascii_alphabetic() && b.is_ascii_digit());
    let humps = pairs(|a, b| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    value.len() >= 16 && is_mixed(value) && (numbers >= 3 || (numbers + humps) * 5 >= value.len().min(26) + 4)
}

/// Short words and numbers with joints between them, as people name things: `auth0-react`, `1234-fix-login`.
pub fn is_phrase(value: &str) -> bool {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let most_digits = if letters.is_empty() { 6 } else { 3 };
        let is_cased = letters.bytes().all(|byte| byte.is_ascii_uppercase())
            || letters.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        is_cased && !has_digit(letters) && letters.len() <= 14 && part.len() - letters.len() <= most_digits
    };
    let joints = ['-', '_', '.', ':', '/'];
    value.contains(joints) && value.split(joints).all(is_word)
}

/// Such as `read_token()` or `config.oauth2.token`.
pub fn is_code(value: &str) -> bool {
    let is_member = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic())
            && part.bytes().filter(u8::is_ascii_digit).count() <= 2
            && part.bytes().all(|byte| is_token_byte(byte) || b"?!".contains(&byte))
    };
    let callee = value.split_once(['(', '[', '<']).map(|(callee, _)| callee);
    callee.is_some_and(|callee| callee.len() > 2 || !has_digit(value) || callee.is_empty())
        || (value.contains('.') && value.split('.').all(is_member))
}

pub fn is_placeholder(value: &str) -> bool {
    value.is_empty()
        || value.starts_with(['<', '{', '*', '%', '-'])
        || value.strip_prefix('$').is_some_and(|name| {
            name.starts_with(['{', '(']) || name.starts_with("env:") || !name.contains(char::is_lowercase)
        })
        || value.starts_with(MARK)
        || ["true", "false", "null", "None", "undefined"].contains(&value)
}
