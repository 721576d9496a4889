//! Finds what in a line of the notes the session can be asked about: claims of success, and quotations.
//!
//! A find only ever adds a fact, so these rules can be generous.

use crate::facts::check::Proves;
use crate::text::{sentences, tail};

#[rustfmt::skip]
const SUBJECTS: &[(Proves, &[&str])] = &[
    (Proves::TESTS, &["test", "tests", "suite", "suites", "specs", "pytest", "vitest", "jest"]),
    (Proves::BUILD, &["build", "builds", "compilation", "typecheck", "tsc"]),
    (Proves::LINT, &["lint", "linter", "linting", "clippy", "eslint"]),
    (Proves::QUALITY, &["check", "checks"]),
];
const SUCCESSES: &[&str] =
    &["pass", "passes", "passed", "passing", "green", "succeeds", "succeeded", "successful", "clean", "ok"];
/// Verbs that are a claim by themselves, when one of the other words shows that software is meant.
const SHIPPED: &[(Proves, &str, &[&str])] = &[
    (Proves::DEPLOY, "deployed", &["successfully", "production", "prod", "staging"]),
    (Proves::PUBLISH, "published", &["successfully", "npm", "crates.io", "pypi", "registry"]),
    (Proves::PUSH, "pushed", &["successfully", "origin", "remote", "committed", "main"]),
];
/// With one of these, a clause denies, wishes or plans.
#[rustfmt::skip]
const HEDGES: &[&str] = &[
    "not", "never", "don't", "doesn't", "didn't", "if", "once", "until", "whether", "should", "must", "will", "make",
    "ensure", "verify", "confirm", "fails", "except",
];
/// A success is about a subject no more than this many words before it.
const SUBJECT_DISTANCE: usize = 6;
const QUOTES: &[(char, char)] = &[('"', '"'), ('“', '”'), ('„', '”'), ('„', '“'), ('«', '»'), ('「', '」')];
/// Shorter words in quotation marks are a name.
const QUOTATION_BYTES: usize = 8;

/// What the line says has succeeded.
pub fn successes(line: &str) -> Proves {
    let mut claimed = Proves::empty();
    let lower = line.to_lowercase().replace('’', "'");
    for clause in sentences(&lower).flat_map(|sentence| sentence.split(';')).filter(|it| !it.contains("[ ]")) {
        let words: Vec<&str> =
            clause.split_whitespace().map(|it| it.trim_matches(|c: char| !c.is_alphanumeric())).collect();
        let has = |list: &[&str], words: &[&str]| words.iter().any(|word| list.contains(word));
        if has(HEDGES, &words) {
            continue;
        }
        for at in (0..words.len()).filter(|&at| SUCCESSES.contains(&words[at])) {
            let before = &words[at.saturating_sub(SUBJECT_DISTANCE)..at];
            claimed.extend(SUBJECTS.iter().filter(|(_, names)| has(names, before)).map(|(proves, _)| *proves));
        }
        claimed.extend(
            SHIPPED.iter().filter(|(_, verb, signs)| words.contains(verb) && has(signs, &words)).map(|it| it.0),
        );
    }
    claimed
}

/// The words that the line gives as the user's. In a list of wishes, every quotation is.
pub fn quotations(line: &str, is_wish: bool) -> Vec<&str> {
    let start = line.trim_start_matches([' ', '-', '*']);
    if start.get(..5).is_some_and(|it| it.eq_ignore_ascii_case("user:")) && !start.contains('"') {
        return vec![&start[5..]];
    }
    let (mut found, mut done) = (Vec::new(), 0);
    for (at, mark) in line.char_indices() {
        let (before, rest) = (&line[done.min(at)..at], &line[at + mark.len_utf8()..]);
        let ends = QUOTES.iter().filter(|(open, _)| *open == mark).filter_map(|(_, close)| rest.find(*close));
        let in_code = || line[..at].matches('`').count() % 2 == 1;
        let Some(length) = ends.min().filter(|_| at >= done && !in_code()) else { continue };
        let names_user = tail(before, 32).to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| word == "user");
        found.extend(((is_wish || names_user) && length >= QUOTATION_BYTES).then_some(&rest[..length]));
        done = line.ceil_char_boundary(at + mark.len_utf8() + length + 1);
    }
    found
}
