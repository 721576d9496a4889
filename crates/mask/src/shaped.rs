//! Credentials that their own form gives away, or their place in a URL or a command.

use std::ops::Range;

use crate::value::{self, has_digit, head, is_phrase, is_placeholder, is_random, is_token_byte};

/// How vendors' tokens start, and the least length of the rest.
#[rustfmt::skip]
const PREFIXES: &[(&str, usize)] = &[
    ("sk-", 16), ("sk_live_", 10), ("sk_test_", 10), ("rk_live_", 10), ("whsec_", 16), ("ghp_", 16), ("gho_", 16),
    ("ghu_", 16), ("ghs_", 16), ("ghr_", 16), ("github_pat_", 20), ("glpat-", 16), ("xoxb-", 10), ("xoxp-", 10),
    ("xoxa-", 10), ("xoxs-", 10), ("xapp-", 10), ("AKIA", 16), ("ASIA", 16), ("AIza", 30), ("GOCSPX-", 20),
    ("hf_", 30), ("npm_", 30), ("pypi-", 40), ("gsk_", 30), ("xai-", 30), ("pplx-", 30), ("dop_v1_", 30),
    ("shpat_", 30), ("lin_api_", 30), ("dckr_pat_", 20), ("sbp_", 30), ("r8_", 30), ("AGE-SECRET-KEY-", 30),
    ("LTAI", 16), ("AKID", 28), ("tvly-", 20), ("nvapi-", 30), ("sb_secret_", 20),
];
/// Programs, and what comes just before a password on their command lines.
const COMMANDS: &[(&str, &[&str])] = &[
    ("curl", &[" -u ", " --user "]),
    ("mysql", &[" -p"]),
    ("mysqldump", &[" -p"]),
    ("mariadb", &[" -p"]),
    ("sshpass", &[" -p "]),
    ("login", &[" -p "]),
    ("sqlcmd", &[" -P "]),
    ("redis-cli", &[" -a "]),
    ("ConvertTo-SecureString", &[" -String ", " "]),
    ("IDENTIFIED", &[" BY "]),
    ("secret", &[" --body ", " --body=", " -b ", " --value ", " --value="]),
    ("secretsmanager", &[" --secret-string "]),
];
/// Where the rest of a URL is the credential.
const WEBHOOKS: &[&str] = &["://hooks.slack.com/services/", "://discord.com/api/webhooks/", "://api.telegram.org/bot"];
/// What else [`at`] looks for.
const OTHER_CUES: &[&str] = &["BEGIN", "Bearer", "eyJ", "ya29", "hvs", "://", "SG.", ":AA", "echo", "printf"];
/// Flags with which a command reads a credential from its input, and commands that always do.
const READERS: &[&str] = &[
    "password-stdin",
    "token-stdin",
    "passwd --stdin",
    "--with-token",
    "sudo -S",
    "chpasswd",
    "secret set",
    "secret put",
    "secret create",
    "--passphrase-fd",
];

pub fn cues() -> impl Iterator<Item = &'static str> {
    let (prefixes, programs) = (PREFIXES.iter().map(|it| it.0), COMMANDS.iter().map(|it| it.0));
    prefixes.chain(programs).chain(OTHER_CUES.iter().copied())
}

/// The credential that `word` is, starts or leads to.
pub fn at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (before, name, rest) = (&text[..word.start], &text[word.clone()], &text[word.end..]);
    if let Some(start) = vendor_token(before, name) {
        return Some(word.start + start..word.end);
    }
    let within = match (name, rest.as_bytes().first()?) {
        ("-----BEGIN" | "------BEGIN", _) => private_key(rest),
        ("Bearer" | "bearer", b' ') => value::at(rest, 1).filter(|it| it.len() >= 12 && has_digit(&rest[it.clone()])),
        (_, b'.') if name.starts_with("eyJ") || matches!(name, "ya29" | "hvs" | "SG") => {
            let tail = &rest[..rest.bytes().take_while(|&byte| is_token_byte(byte) || byte == b'.').count()];
            return (tail.len() >= 24 && (name != "SG" || is_random(tail)))
                .then_some(word.start..word.end + tail.len());
        }
        (_, b':') if rest.starts_with("://") => in_url(rest),
        ("echo" | "printf", b' ') => piped(rest),
        (_, b' ') => on_command_line(name, rest),
        _ => None,
    }?;
    Some(word.end + within.start..word.end + within.end)
}

/// Where in `word` a vendor's token starts.
fn vendor_token(before: &str, word: &str) -> Option<usize> {
    if word.len() < 15 {
        return None;
    }
    let rest = |start: usize| {
        let mut fitting = PREFIXES.iter().filter(|(prefix, _)| word.as_bytes().get(start) == prefix.as_bytes().first());
        fitting.find_map(|(prefix, least)| word[start..].strip_prefix(prefix).filter(|rest| rest.len() >= *least))
    };
    // In JSON text a token may follow an escaped line break, and in a URL an escaped `=`.
    let start = usize::from(before.ends_with('\\')) + 2 * usize::from(before.ends_with('%'));
    let is_telegram =
        word.starts_with("AA") && before.strip_suffix(':').is_some_and(|it| it.ends_with(char::is_numeric));
    let is_made_up = |rest: &str| (has_digit(rest) || rest.contains(char::is_uppercase)) && !is_phrase(rest);
    let is_token = |start| rest(start).is_some_and(is_made_up);
    let mut joined = head(word, 64).match_indices(['-', '_']).map(|(at, _)| at + 1);
    let whole = [0, start].into_iter().find(|&start| is_token(start) || (is_telegram && word.len() == 35));
    whole.or_else(|| joined.find(|&start| rest(start).is_some_and(|it| is_random(it) && !is_phrase(it))))
}

/// The body of a key block. Output that was cut short has no end line, and lines may be numbered or indented.
fn private_key(rest: &str) -> Option<Range<usize>> {
    let label = head(rest, 48).split_once("-----")?.0;
    let start = label.contains("PRIVATE KEY").then_some(label.len() + 5)?;
    let body = head(&rest[start..], 16_384);
    let body = &body[..body.find("-----BEGIN").unwrap_or(body.len())];
    let is_key = |line: &&str| {
        let mut runs = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
        // The line at which the output was cut may be of any length.
        line.len() < 8 || runs.any(|run| run.len() >= 24 || run == line.trim())
    };
    let length = body
        .find("-----END")
        .unwrap_or_else(|| body[..body.split_inclusive('\n').take_while(is_key).map(str::len).sum()].trim_end().len());
    (length >= 16).then_some(start..start + length)
}

fn in_url(rest: &str) -> Option<Range<usize>> {
    if let Some(address) = WEBHOOKS.iter().find(|address| rest.starts_with(**address)) {
        return value::at(rest, address.len()).filter(|it| is_random(&rest[it.clone()]));
    }
    let url = head(&rest[3..], 4096).split(|c: char| c.is_whitespace() || "\"'".contains(c)).next()?;
    let authority = url.split('/').next()?;
    // People paste passwords that hold a slash. What comes before the slash then reads as a port that is no number.
    let past_a_slash = || {
        let (name, port) = authority.split_once(':')?;
        let is_port = port.bytes().all(|byte| byte.is_ascii_digit()) || is_placeholder(port);
        url.find('@').filter(|&at| name.bytes().all(is_token_byte) && !is_port && has_digit(&url[name.len()..at]))
    };
    let user = &url[..authority.rfind('@').or_else(past_a_slash)?];
    // A token may stand in the user's place.
    let start = if is_random(user.split(':').next()?) { 0 } else { user.find(':')? + 1 };
    (!is_placeholder(&user[start..])).then_some(3 + start..3 + user.len())
}

/// What is printed into a command that reads a credential.
fn piped(rest: &str) -> Option<Range<usize>> {
    let skipped = ["-n ", "-e ", "%s ", "'%s' ", "\"%s\" ", "'%s\\n' ", "\"%s\\n\" "];
    let start = 1 + skipped.iter().find(|it| rest[1..].starts_with(**it)).map_or(0, |it| it.len());
    let found = value::at(rest, start)?;
    let reader = head(&rest[found.end..], 400).trim_start_matches(['\\', '"', '\'', ' ', '\n']).strip_prefix('|')?;
    let reader = reader.split(['|', ';', '&']).next()?.replace("\\\n", " ");
    let reads = |line: &str| READERS.iter().any(|it| line.contains(it));
    (reader.lines().next().is_some_and(reads) && !is_placeholder(&rest[found.clone()])).then_some(found)
}

fn on_command_line(program: &str, rest: &str) -> Option<Range<usize>> {
    let (_, flags) = COMMANDS.iter().find(|(name, _)| *name == program)?;
    let line = head(rest, 400);
    let ends = |&(at, end): &(usize, &str)| end != "\n" || !line[..at].ends_with(['\\', '`']);
    let line = &line[..line.match_indices(['\n', ';', '|', '&']).find(ends).map_or(line.len(), |(at, _)| at)];
    if program == "secret" && !line.starts_with(" set ") {
        return None;
    }
    let mut found = value::at(rest, flags.iter().find_map(|flag| Some(line.find(flag)? + flag.len()))?)?;
    if program == "curl" {
        found.start += rest[found.clone()].find(':')? + 1;
    }
    // `docker run --name mysql -p3306:3306` gives a port.
    let is_port = rest[found.clone()].split_once(':').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!is_port && !is_placeholder(&rest[found.clone()])).then_some(found)
}
