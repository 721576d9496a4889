//! Hides credentials.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use crate::text::cued_words;

/// What stands in for a credential.
const MARK: &str = "[masked]";

/// How vendors' tokens start, and the least length of the rest.
#[rustfmt::skip]
const PREFIXES: &[(&str, usize)] = &[
    ("sk-", 16), ("sk_live_", 10), ("sk_test_", 10), ("rk_live_", 10), ("whsec_", 16), ("ghp_", 16), ("gho_", 16),
    ("ghu_", 16), ("ghs_", 16), ("ghr_", 16), ("github_pat_", 20), ("glpat-", 16), ("xoxb-", 10), ("xoxp-", 10),
    ("xoxa-", 10), ("xoxs-", 10), ("xapp-", 10), ("AKIA", 16), ("ASIA", 16), ("AIza", 30), ("GOCSPX-", 20),
    ("hf_", 30), ("npm_", 30), ("pypi-", 40), ("gsk_", 30), ("xai-", 30), ("pplx-", 30), ("dop_v1_", 30),
    ("shpat_", 30), ("lin_api_", 30), ("dckr_pat_", 20), ("sbp_", 30), ("r8_", 30), ("AGE-SECRET-KEY-", 30),
];
/// How the name of a password ends. Any word may be one.
const PASSWORD_NAMES: &[&str] = &["password", "passwd", "passphrase", "passwort", "_pass", "_pwd", "-pass"];
/// How the name of a generated secret ends.
#[rustfmt::skip]
const SECRET_NAMES: &[&str] = &[
    "secret", "token", "apikey", "api_key", "api-key", "accesskey", "access_key", "secretkey", "secret_key",
    "privatekey", "private_key", "accountkey", "signing_key", "encryption_key", "master_key", "key_base",
    "credential", "credentials", "auth", "authorization", "cookie",
];

/// What else [`secret_at`] looks for.
const OTHER_CUES: &[&str] = &["BEGIN", "Bearer", "curl", "eyJ", "ya29", "hvs", "://", "_KEY"];
const SLOT_BITS: u32 = 14;

/// Has the slot of the last three or four bytes of each text above. Only words with one are examined.
static CUES: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let mut cues = vec![false; 1 << SLOT_BITS];
    let prefixes = PREFIXES.iter().map(|(prefix, _)| prefix);
    for cue in prefixes.chain(PASSWORD_NAMES).chain(SECRET_NAMES).chain(OTHER_CUES) {
        cues[slot(cue.bytes().fold(0, |window, byte| window << 8 | u32::from(byte)))] = true;
    }
    cues
});

/// Replaces each credential that can be recognised with `[masked]`.
///
/// It knows vendors' token prefixes, JSON web tokens, private key blocks, passwords in URLs, authorization headers,
/// and values given to a name such as `API_KEY` or `--password`. Mask before clipping: half a key is not recognised.
///
/// ```
/// assert_eq!(checkpoint::mask("postgres://app:hunter2@db/main"), "postgres://app:[masked]@db/main");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    let cues = &*CUES;
    let is_cue = |window: u32| cues[slot(window)] | cues[slot(window & 0xff_ffff)];
    for word in cued_words(text, is_token_byte, is_cue) {
        if word.start >= done
            && let Some(secret) = secret_at(text, word.clone())
        {
            // What lies between a name and its value, such as a URL's user, may be a credential too.
            let between = word.end.min(secret.start);
            masked.extend([&text[done..between], &mask(&text[between..secret.start]), MARK]);
            done = secret.end;
        }
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
}

/// A hash of four bytes, whatever their letter case.
fn slot(window: u32) -> usize {
    ((window & 0xdfdf_dfdf).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The credential that `word` is, starts or names.
fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    if word.len() < 2 {
        return None;
    }
    let (name, rest) = (&text[word.clone()], &text[word.end..]);
    // In JSON text a token may follow an escaped line break.
    let start = word.start + usize::from(text[..word.start].ends_with('\\'));
    if word.len() >= 15 && is_vendor_token(&text[start..word.end]) {
        return Some(start..word.end);
    }
    let within = match (name, rest.as_bytes().first()?) {
        ("-----BEGIN", _) => private_key(rest),
        ("Bearer" | "bearer", b' ') => value(rest, 1).filter(|it| it.len() >= 12 && has_digit(&rest[it.clone()])),
        ("curl", b' ') => curl_password(rest),
        (_, b'.') if name.starts_with("eyJ") || matches!(name, "ya29" | "hvs") => {
            let tail = rest.bytes().take_while(|&byte| is_token_byte(byte) || byte == b'.').count();
            return (tail >= 24).then_some(word.start..word.end + tail);
        }
        (_, b':') if rest.starts_with("://") => url_password(rest),
        (_, b':' | b'=' | b' ' | b'"' | b'\'' | b'\\') => assigned(name, rest),
        _ => None,
    }?;
    Some(word.end + within.start..word.end + within.end)
}

fn is_vendor_token(word: &str) -> bool {
    let is_random = |rest: &str| has_digit(rest) || rest.bytes().any(|byte| byte.is_ascii_uppercase());
    PREFIXES.iter().any(|(prefix, least)| {
        prefix.as_bytes()[0] == word.as_bytes()[0]
            && word.strip_prefix(prefix).is_some_and(|rest| rest.len() >= *least && is_random(rest))
    })
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// The body of a key block. Output that was cut short has no end line.
fn private_key(rest: &str) -> Option<Range<usize>> {
    let label = &rest[..rest.floor_char_boundary(48)];
    let label = &label[..label.find("-----")?];
    let start = label.contains("PRIVATE KEY").then_some(label.len() + 5)?;
    let body = &rest[start..rest.floor_char_boundary(start + 16_384)];
    let is_key_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=\\\r\n".contains(byte);
    let length = body.find("-----END").unwrap_or_else(|| body.bytes().take_while(is_key_byte).count());
    (length >= 16).then_some(start..start + length)
}

fn url_password(rest: &str) -> Option<Range<usize>> {
    let authority = rest[3..].split(|c: char| c.is_whitespace() || "/\"'".contains(c)).next()?;
    let user = &authority[..authority.rfind('@')?];
    let start = user.find(':')? + 1;
    (!is_placeholder(&user[start..])).then_some(3 + start..3 + user.len())
}

fn curl_password(rest: &str) -> Option<Range<usize>> {
    let line = rest[..rest.floor_char_boundary(300)].lines().next()?;
    let (flag, at) = [" -u ", " --user "].into_iter().find_map(|flag| Some((flag, line.find(flag)?)))?;
    let pair = value(rest, at + flag.len())?;
    let start = pair.start + rest[pair.clone()].find(':')? + 1;
    (!is_placeholder(&rest[start..pair.end])).then_some(start..pair.end)
}

/// The value in `NAME=value`, `"name": "value"`, `--name value` or `password is value`.
fn assigned(name: &str, rest: &str) -> Option<Range<usize>> {
    let gap = rest.bytes().take(12).take_while(|byte| b"\\\"' ".contains(byte)).count();
    let (after, is_prose) = match &rest.as_bytes()[gap..] {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (gap + 2, false),
        [b':' | b'=', ..] => (gap + 1, false),
        [b'i', b's', b' ', ..] => (gap + 2, true),
        _ if name.starts_with("--") => (0, true),
        _ => return None,
    };
    let ends_with =
        |ends: &[&str]| ends.iter().any(|end| name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end));
    let is_password = ends_with(PASSWORD_NAMES);
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    if !(is_password || ends_with(SECRET_NAMES) || is_variable && name.ends_with("_KEY")) {
        return None;
    }
    let mut start = after + rest[after..].bytes().take_while(|&byte| byte == b' ').count();
    let quote = rest[start..].bytes().take(2).take_while(|byte| b"\\\"'".contains(byte)).count();
    let scheme = ["Bearer ", "Basic ", "Token ", "token "].into_iter().find(|it| rest[start + quote..].starts_with(it));
    start += scheme.map_or(0, |scheme| quote + scheme.len());
    let range = value(rest, start)?;
    let found = &rest[range.clone()];
    let is_literal = range.start > start || (is_variable && after == 1 && start == 1) || scheme.is_some();
    let is_code = range.start == start && (found.contains(['(', '[', '<']) || is_member_path(found));
    let looks_random = has_digit(found) && found.bytes().any(|byte| !byte.is_ascii_digit()) && !found.contains(' ');
    // As in YAML. A type annotation looks the same, but is capitalised or one of a few words.
    let is_setting = rest.starts_with(": ")
        && matches!(rest.as_bytes().get(range.end), None | Some(b'\r' | b'\n'))
        && !found.starts_with(|c: char| c.is_ascii_uppercase())
        && !["string", "bytes", "required"].contains(&found);
    let is_secret = match is_password {
        true => {
            found.len() >= 4
                && found != name
                && (has_digit(found) || is_literal || is_setting || (start == 1 && !is_prose))
        }
        false => (found.len() >= 8 && looks_random) || (found.len() >= 12 && is_literal && !found.contains([' ', '/'])),
    };
    (is_secret && !is_code && !is_placeholder(found)).then_some(range)
}

/// The quoted or bare value at `start`, without its quotes.
fn value(rest: &str, start: usize) -> Option<Range<usize>> {
    let text = &rest[start..rest.floor_char_boundary(start + 4096)];
    let quote = ["\"", "'", "`", "\\\""].into_iter().find(|quote| text.starts_with(quote));
    let (skip, length) = match quote {
        Some(quote) => (quote.len(), text[quote.len()..].lines().next()?.find(quote)?),
        None => (0, text.find(|c: char| !c.is_ascii_graphic() || "\"'`\\,;&)}".contains(c)).unwrap_or(text.len())),
    };
    Some(start + skip..start + skip + length)
}

/// Such as `config.oauth2.token`, which is code and not a value.
fn is_member_path(value: &str) -> bool {
    let is_member = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic())
            && part.bytes().filter(u8::is_ascii_digit).count() <= 2
            && part.bytes().all(|byte| is_token_byte(byte) || b"?!".contains(&byte))
    };
    value.contains('.') && value.split('.').all(is_member)
}

fn is_placeholder(value: &str) -> bool {
    value.is_empty()
        || value.starts_with(['<', '{', '*', '%', '-'])
        || value
            .strip_prefix('$')
            .is_some_and(|name| name.starts_with(['{', '(']) || !name.contains(char::is_lowercase))
        || [MARK, "true", "false", "null", "None", "undefined"].contains(&value)
}
