//! Credentials that are known by the name that they are given.

use std::ops::Range;

use super::MARK;
use super::value::{self, has_digit, is_code, is_mixed, is_placeholder, is_random};
use crate::text::head;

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
/// Names beyond ASCII, without a first letter that may be a capital.
#[rustfmt::skip]
const OTHER_NAMES: &[(&str, Kind)] = &[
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
enum Kind {
    /// Any word may be one.
    Password,
    Secret,
}

pub fn cues() -> impl Iterator<Item = &'static str> {
    PASSWORDS.iter().chain(SECRETS).copied().chain(["key", "sig="])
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

pub fn in_other_scripts(text: &str) -> impl Iterator<Item = Range<usize>> {
    let names = if text.is_ascii() { &[] } else { OTHER_NAMES };
    names.iter().flat_map(move |(name, kind)| {
        let ends = memchr::memmem::find_iter(text.as_bytes(), name).map(|at| at + name.len());
        ends.filter_map(|end| {
            nearby(*kind, &text[end..]).map(|found| value::whole(text, end + found.start..end + found.end))
        })
    })
}

fn kind(before: &str, name: &str) -> Option<Kind> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let ends = |text: &str, end: &str| {
        text.len() >= end.len() && text.bytes().rev().zip(end.bytes().rev()).all(|(a, b)| a.to_ascii_lowercase() == b)
    };
    let is_key = || {
        let start = name[..name.len() - 3].trim_end_matches(['_', '-']);
        let start = if start.is_empty() { before.strip_suffix(' ').unwrap_or_default() } else { start };
        (name.ends_with("_KEY") && !name.contains(char::is_lowercase)) || KEY_KINDS.iter().any(|it| ends(start, it))
    };
    let is_in_query = matches!(name, "key" | "sig") && before.ends_with(['?', '&']);
    // `PWD` is the shell's working folder.
    if PASSWORDS.iter().any(|it| ends(name, it)) && !matches!(name, "PWD" | "OLDPWD") {
        Some(Kind::Password)
    } else {
        (is_in_query || SECRETS.iter().any(|it| ends(name, it)) || (ends(name, "key") && is_key()))
            .then_some(Kind::Secret)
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
    let is_literal = range.start > start || (is_variable && after == 1 && start == 1) || scheme.is_some();
    // As in YAML. A type annotation looks the same, but is capitalised or one of a few words.
    let is_setting = rest.starts_with(": ")
        && matches!(rest.as_bytes().get(range.end), None | Some(b'\r' | b'\n'))
        && !found.starts_with(|c: char| c.is_ascii_uppercase())
        && !["string", "bytes", "required"].contains(&found);
    let is_secret = match kind {
        Kind::Password => {
            found.len() >= 4
                && found != name
                && !is_folder(found)
                && (has_digit(found) || is_literal || is_setting || (start == 1 && !is_prose))
        }
        Kind::Secret => {
            (found.len() >= 8 && is_mixed(found)) || (found.len() >= 12 && is_literal && !found.contains([' ', '/']))
        }
    };
    (is_secret && !(range.start == start && is_code(found)) && !is_placeholder(found)).then_some(range)
}

/// The next word after a name, if it looks like a credential by itself.
fn nearby(kind: Kind, rest: &str) -> Option<Range<usize>> {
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
        Kind::Secret => is_random(found),
    };
    let is_other = is_code(found) || is_placeholder(found) || is_folder(found) || found.ends_with(':');
    (is_secret && !is_other).then_some(range.start..range.start + found.len())
}

/// `pwd` also names the working folder.
fn is_folder(value: &str) -> bool {
    value.starts_with('/') && value[1..].contains('/') && !is_random(value)
}
