//! Credentials that are known by the name that they are given.

use std::ops::Range;

use crate::value::{self, MARK, has_digit, head, is_code, is_mixed, is_phrase, is_placeholder, is_random};

/// How the name of a password ends.
const PASSWORDS: &[&str] =
    &["password", "passwd", "passphrase", "passwort", "kennwort", "senha", "_pass", "-pass", "pwd"];
/// How the name of a generated secret ends.
#[rustfmt::skip]
const SECRETS: &[&str] = &[
    "secret", "token", "credential", "credentials", "auth", "authorization", "cookie", "key_base", "key-data", "_pat",
];
/// What makes a `key` secret, when it comes just before.
#[rustfmt::skip]
const KEY_KINDS: &[&str] = &[
    "api", "access", "secret", "private", "account", "signing", "encryption", "master", "subscription", "license", "app",
];
/// What may follow a name to say which of several is meant.
const STAGES: &[&str] =
    &["prod", "production", "live", "staging", "stage", "dev", "development", "test", "local", "old", "new", "value"];
/// After these, a name is of something public about a credential.
const ABOUT: &[&str] = &["ID", "HASH", "SHA", "NAME", "URL", "URI", "ARN", "PATH", "FILE", "ADDRESS"];
/// Words that end in `PASS` and are no password.
const NOT_PASSWORDS: &[&str] = &["BYPASS", "COMPASS", "ASKPASS", "LOWPASS", "HIGHPASS", "RENDERPASS"];
/// How the name of a type ends, which in an annotation stands where YAML has a value.
const TYPES: &[&str] = &["string", "str", "bytes", "required", "type", "field", "schema", "hash", "input"];
/// Names beyond ASCII, without a first letter that may be a capital.
#[rustfmt::skip]
pub const OTHER_NAMES: &[(&str, Kind)] = &[
    ("密码", Kind::Password), ("密碼", Kind::Password), ("口令", Kind::Password), ("パスワード", Kind::Password),
    ("비밀번호", Kind::Password), ("ароль", Kind::Password), ("ontraseña", Kind::Password), ("密钥", Kind::Secret),
    ("令牌", Kind::Secret), ("トークン", Kind::Secret), ("APIキー", Kind::Secret), ("окен", Kind::Secret),
];
/// What may stand between a name and its value in prose, markup and code.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    " ", "\t", ":", "=", "\",", "',", "\"", "'", "`", "*", "]", ">", "|", "\\", "is ", "ist ", "lautet ", "es ", "value",
    "string", "String", "str ", "&str", "：", "是", "为", "は", "는", "은", "—",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Any word may be one.
    Password,
    /// A password only if it is given as a literal, since the word has other meanings.
    Pass,
    Secret,
    /// The name may as well be of something public, so only a value that looks made up counts.
    Unsure,
}

pub fn cues() -> impl Iterator<Item = &'static str> {
    PASSWORDS.iter().chain(SECRETS).copied().chain(["key", "pass", "sig="])
}

/// A tool's argument, or the mark if its key makes it a credential.
pub fn argument<'a>(key: &str, text: &'a str) -> &'a str {
    let is_secret =
        |kind| assigned(key, kind, &format!(": \"{}\"", head(text.trim(), 200).replace('\n', " "))).is_some();
    if kind("", key).is_some_and(is_secret) { MARK } else { text }
}

/// The credential that `word` names.
pub fn after(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (name, rest) = (&text[word.clone()], &text[word.end..]);
    let kind = kind(&text[..word.start], name)?;
    let found = cookies(name, rest).or_else(|| assigned(name, kind, rest)).or_else(|| nearby(kind, rest))?;
    Some(word.end + found.start..word.end + found.end)
}

fn kind(before: &str, name: &str) -> Option<Kind> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    by_ending(before, name).or_else(|| {
        let (start, last) = name.rsplit_once(['_', '-'])?;
        if STAGES.iter().any(|stage| stage.eq_ignore_ascii_case(last)) {
            return by_ending(before, start);
        }
        let is_variable = !name.contains(char::is_lowercase) && !ABOUT.contains(&last);
        by_ending(before, start).filter(|_| is_variable).map(|_| Kind::Unsure)
    })
}

fn by_ending(before: &str, name: &str) -> Option<Kind> {
    let is_variable = !name.contains(char::is_lowercase);
    let is_secret_key = || {
        let start = name[..name.len() - 3].trim_end_matches(['_', '-']);
        let start = if start.is_empty() { before.strip_suffix(' ').unwrap_or_default() } else { start };
        KEY_KINDS.iter().any(|it| ends(start, it))
    };
    let is_in_query = matches!(name, "key" | "sig") && before.ends_with(['?', '&']);
    // `PWD` is the shell's working folder.
    if matches!(name, "PWD" | "OLDPWD") || NOT_PASSWORDS.iter().any(|it| ends(name, it)) {
        None
    } else if PASSWORDS.iter().any(|it| ends(name, it)) || (is_variable && name.len() > 4 && name.ends_with("PASS")) {
        Some(Kind::Password)
    } else if ends(name, "pass") {
        Some(Kind::Pass)
    } else if is_in_query || SECRETS.iter().any(|it| ends(name, it)) || (ends(name, "key") && is_secret_key()) {
        Some(Kind::Secret)
    } else {
        (is_variable && name.ends_with("_KEY")).then_some(Kind::Unsure)
    }
}

/// All of a `Cookie` header.
fn cookies(name: &str, rest: &str) -> Option<Range<usize>> {
    let all = head(rest.strip_prefix(": ")?, 4096).split(['\n', '"', '\'', '`', '\\']).next()?;
    (name.ends_with("Cookie") && all.split([';', '=']).skip(1).any(is_random)).then_some(2..2 + all.len())
}

/// The value in `NAME=value`, `"name": "value"`, `--name value` or `password is value`.
fn assigned(name: &str, kind: Kind, rest: &str) -> Option<Range<usize>> {
    let gap = rest.bytes().take(40).take_while(|byte| b"\\\"' \t".contains(byte)).count();
    let (after, is_prose) = match &rest.as_bytes()[gap..] {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (gap + 2, false),
        [b':' | b'=', ..] => (gap + 1, false),
        [b'i', b's', b' ', ..] => (gap + 2, true),
        _ if name.starts_with('-') => (0, true),
        _ => return None,
    };
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let mut start = after + rest[after..].bytes().take_while(|&byte| byte == b' ').count();
    let quote = rest[start..].bytes().take(2).take_while(|byte| b"\\\"'".contains(byte)).count();
    let scheme = ["Bearer ", "Basic ", "Token ", "token "].into_iter().find(|it| rest[start + quote..].starts_with(it));
    start += scheme.map_or(0, |scheme| quote + scheme.len());
    let range = value::at(rest, start)?;
    let found = &rest[range.clone()];
    let is_exported = is_variable && after == 1 && start == 1;
    let is_literal = range.start > start || is_exported || scheme.is_some();
    // As in YAML. A type annotation looks the same, but for its last word.
    let is_setting = rest.starts_with(": ")
        && matches!(rest.as_bytes().get(range.end), None | Some(b'\r' | b'\n'))
        && !TYPES.iter().any(|end| ends(found, end))
        && !matches!(found, "Password" | "Secret");
    let is_secret = match kind {
        _ if is_prose && !is_literal && !name.starts_with('-') && describes(kind, found) => false,
        Kind::Unsure => is_random(found) && !is_phrase(found),
        Kind::Pass => {
            let is_given =
                range.start > start || (rest.starts_with('=') && start == 1 && found.parse::<u32>().is_err());
            found.len() >= 4 && is_given && !found.contains(' ')
        }
        Kind::Password => {
            found.len() >= 4
                && found != name
                && !is_folder(found)
                && (has_digit(found) || is_literal || is_setting || (start == 1 && !is_prose))
        }
        Kind::Secret => {
            let shortest_word = if is_exported { 8 } else { 12 };
            (found.len() >= 8 && is_mixed(found))
                || (found.len() >= shortest_word && is_literal && !found.contains([' ', '/']))
        }
    };
    (is_secret && !(range.start == start && is_code(found)) && !is_placeholder(found)).then_some(range)
}

/// The next word after a name, if it looks like a credential by itself.
pub fn nearby(kind: Kind, rest: &str) -> Option<Range<usize>> {
    let mut next = rest;
    for _ in 0..24 {
        // YAML puts a value on the next line.
        let indented = next.strip_prefix('\n').filter(|line| {
            (line.starts_with(' ') && rest[..rest.len() - next.len()].ends_with(':'))
                || head(line, 40).trim_start().starts_with("value")
        });
        let Some(after) = indented.or_else(|| FILLERS.iter().find_map(|it| next.strip_prefix(it))) else { break };
        next = after;
    }
    let start = rest.len() - next.len();
    let range = value::at(rest, start)
        .filter(|_| start > 0 && !rest[..start].contains("::") && !rest[..start].contains("=="))?;
    let found = rest[range.clone()].split("</").next()?.trim_end_matches(['*', '.', '|']);
    let is_secret = match kind {
        Kind::Password => found.len() >= 6 && (is_mixed(found) || (has_digit(found) && rest[..start].trim().len() > 1)),
        Kind::Secret | Kind::Unsure => is_random(found) && !is_phrase(found),
        Kind::Pass => false,
    };
    let is_other =
        is_code(found) || is_placeholder(found) || is_folder(found) || found.ends_with(':') || describes(kind, found);
    (is_secret && !is_other).then_some(range.start..range.start + found.len())
}

/// Whether a word in prose says what a credential is like: `8-64`, `base64-encoded`, `auth0-react`.
fn describes(kind: Kind, word: &str) -> bool {
    let is_range =
        word.split_once('-').is_some_and(|(least, most)| [least, most].iter().all(|it| it.parse::<u8>().is_ok()));
    is_range || (is_phrase(word) && (kind != Kind::Password || word.ends_with("ed")))
}

fn ends(text: &str, end: &str) -> bool {
    text.len() >= end.len() && text.as_bytes()[text.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

/// `pwd` also names the working folder.
fn is_folder(value: &str) -> bool {
    value.starts_with('/') && value[1..].contains('/') && !is_random(value)
}
