//! Finds the successes that a sentence claims. It reads English, in which the summariser is asked to write.

use crate::notes::proof;

#[rustfmt::skip]
const SUBJECTS: &[(u8, &[&str])] = &[
    (proof::TESTS, &["test", "tests", "suite", "suites", "specs", "pytest", "vitest", "jest"]),
    (proof::BUILD, &["build", "builds", "compilation", "compiles", "typecheck", "tsc"]),
    (proof::LINT, &["lint", "linter", "linting", "clippy", "eslint"]),
    (proof::CHECKS, &["check", "checks", "verification"]),
    (proof::DEPLOY, &["deploy", "deployment", "rollout"]),
    (proof::PUBLISH, &["publish", "publication"]),
    (proof::PUSH, &["push"]),
];
#[rustfmt::skip]
const SUCCESSES: &[&str] = &[
    "pass", "passes", "passed", "passing", "green", "succeed", "succeeds", "succeeded", "successful", "successfully",
    "clean", "cleanly", "ok",
];
/// Other ways to say the same.
#[rustfmt::skip]
const IDIOMS: &[(&str, &str)] = &[
    ("no tests fail ", "all tests pass "), ("no failing tests remain", "all tests pass"), ("no failing tests", "all tests pass"),
    ("no test failures", "all tests pass"), ("exits 0 ", "passes "),
];
/// What may stand between a subject and its success, beside numbers, code and adverbs.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "are", "was", "were", "has", "have", "now", "all", "both", "still", "again", "also", "run", "runs", "ran",
    "completed", "completes", "finished", "cases", "files", "status", "results", "step", "and", ",", CODE,
];
/// These start a phrase that may stand there too, or follow the success.
const PREPOSITIONS: &[&str] =
    &["in", "on", "for", "of", "under", "with", "against", "across", "after", "without", "at"];
/// What else may follow a success. After any other word, it describes or hands over something else.
const FOLLOWERS: &[&str] = &[",", ";", "and", "but", "now", "again", "too", "as", "via", "since", "so", "except"];
/// Verbs that are a claim by themselves, when one of the other words shows that software is meant.
#[rustfmt::skip]
const SHIPPED: &[(u8, &str, &[&str])] = &[
    (proof::DEPLOY, "deployed", &["successfully", "production", "prod", "staging"]),
    (proof::PUBLISH, "published", &["successfully", "npm", "crates.io", "pypi", "registry", "package"]),
    (proof::PUSH, "pushed", &["successfully", "origin", "remote", "committed", "main", "commit"]),
];
/// Before a claim, these make it a wish, a condition or a plan.
#[rustfmt::skip]
const UNREAL: &[&str] = &[
    "if", "when", "once", "until", "unless", "whether", "ensure", "sure", "verify", "confirm", "should", "must", "need",
    "needs", "will", "would", "could", "may", "might", "want", "wants", "wanted", "asked", "get", "make", "keep", "let",
    "goal", "todo", "require", "requires", "required", "expect", "before",
];
/// In its clause, these deny a claim or put it in the past.
#[rustfmt::skip]
const DENIALS: &[&str] = &[
    "not", "no", "never", "none", "nothing", "cannot", "yet", "be", "earlier", "previously", "initially", "originally",
    "claimed", "some", "most", "other", "only", "remaining",
];
/// These show that the sentence owns up to a failure.
const FAILURES: &[&str] = &["fail", "fails", "failed", "failing", "failure", "failures", "broke"];
/// After a claim, these limit it.
const LIMITS: &[&str] = &["except", "earlier", "before", "until", "first", "not", "error"];
/// Stands for quoted code that names no check.
const CODE: &str = "quoted_code";
/// A longer run of words is data, not a sentence.
const MAX_WORDS: usize = 300;

/// A success that is stated as a present fact.
pub struct Claim {
    /// Bits of [`proof`].
    pub kind: u8,
    /// Whether it speaks of all tests or checks.
    pub is_of_all: bool,
    /// Whether it may say only how things are, as in "it is published on npm".
    pub may_describe: bool,
}

pub fn of(sentence: &str) -> Vec<Claim> {
    let text = format!("; {} ;", words(&without_code(sentence)).join(" "));
    let text = IDIOMS.iter().fold(text, |text, (idiom, plain)| text.replace(idiom, plain));
    let words: Vec<&str> = text.split(' ').filter(|word| !word.is_empty()).collect();
    let is_candidate = |word: &str| SUCCESSES.contains(&word) || SHIPPED.iter().any(|(_, verb, _)| *verb == word);
    let mut claims = Vec::new();
    if sentence.trim_end().ends_with('?') || words.len() > MAX_WORDS || admits_failure(&words) {
        return claims;
    }
    for at in (0..words.len()).filter(|&at| is_candidate(words[at])) {
        let (before, after) = (&words[..at], &words[at + 1..]);
        let before = before.rsplit(|word| *word == ";").next().unwrap_or_default();
        let clause = before.rsplit(|word| matches!(*word, "," | "but" | "and")).next().unwrap_or_default();
        // "Fix it so that the tests pass", but not "Fixed it so that they do".
        let is_purpose = clause.contains(&"so") && !before.iter().any(|word| word.ends_with("ed"));
        let is_denied = among(DENIALS, clause) || clause.iter().any(|word| word.ends_with("n't"));
        let is_limited = among(LIMITS, after.split(|word| *word == ";").next().unwrap_or_default());
        if is_purpose || is_denied || is_limited || among(UNREAL, before) {
            continue;
        }
        let is_of_all = among(&["all", "full", "whole", "entire"], before);
        match SHIPPED.iter().find(|(_, verb, _)| *verb == words[at]) {
            Some((kind, _, signs)) => {
                let may_describe = matches!(before.last(), Some(&("is" | "are")));
                claims.extend(among(signs, &words).then_some(Claim { kind: *kind, is_of_all, may_describe }));
            }
            None if is_filler(after[0]) || among(&[FOLLOWERS, PREPOSITIONS].concat(), &after[..1]) => {
                claims.extend(subjects(before, words[at]).map(|kind| Claim { kind, is_of_all, may_describe: false }));
            }
            None => {}
        }
    }
    claims
}

/// Whether it opens as a statement about a check does, and not as an order.
pub fn starts_with_subject(sentence: &str) -> bool {
    let is_article = |word: &&String| matches!(word.as_str(), "all" | "the");
    words(&without_code(sentence))
        .iter()
        .find(|word| !is_article(word))
        .is_some_and(|it| it != "check" && subject(it).is_some())
}

/// Lower-case words, with a comma or a semicolon for each break between clauses.
pub fn words(sentence: &str) -> Vec<String> {
    let spaced = sentence.to_lowercase().replace('’', "'").replace([',', '—'], " , ").replace(';', " ; ");
    let is_mark = |c: char| !c.is_alphanumeric() && c != ',' && c != ';';
    spaced
        .split_whitespace()
        .map(|word| word.trim_matches(is_mark))
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The checks that the words `before` a success are about, nearest first.
fn subjects<'a>(before: &'a [&str], success: &str) -> impl Iterator<Item = u8> + 'a {
    let is_link = |word: &str| LINKS.contains(&word) || is_filler(word);
    let links = before.iter().rev().take_while(|word| is_link(word)).count();
    let (mut named, links) = before.split_at(before.len() - links);
    // As in "the tests in the repo pass".
    let phrase = named.iter().rev().take(4).position(|word| PREPOSITIONS.contains(word));
    if let Some(length) = phrase.filter(|_| named.last().is_some_and(|last| subject(last).is_none())) {
        named = &named[..named.len() - length - 1];
    }
    let is_plural = matches!(success, "pass" | "succeed") || among(&["are", "all", "both"], links);
    let is_another_clause = links.contains(&",") && !links.contains(&"all");
    let most = if is_another_clause {
        0
    } else if is_plural {
        usize::MAX
    } else {
        1
    };
    let list = named.iter().rev().filter(|word| !matches!(**word, "and" | ","));
    list.map_while(|word| subject(word)).take(most)
}

fn subject(word: &str) -> Option<u8> {
    SUBJECTS.iter().find(|(_, names)| names.contains(&word)).map(|(kind, _)| *kind)
}

/// A failure that is neither denied nor fixed, or a count such as `41 of 42`.
fn admits_failure(words: &[&str]) -> bool {
    let differ = |a: &str, b: &str| a != b && a.parse::<u32>().is_ok() && b.parse::<u32>().is_ok();
    let is_fixed = words.iter().any(|word| matches!(*word, "fixed" | "fixing" | "resolved"));
    words.windows(3).any(|around| {
        let is_none = among(&["0", "no", "zero", "without"], &around[..1]) || around[2] == "0";
        (FAILURES.contains(&around[1]) && !is_none && !is_fixed)
            || (around[1] == "of" && differ(around[0], around[2]))
            || around[1].split_once('/').is_some_and(|(part, all)| differ(part, all))
    })
}

/// Quoted code as the check that it names, or as one word.
fn without_code(sentence: &str) -> String {
    let check = |code: &str| {
        let mut parts = code.split([' ', ':']).take(4);
        format!(" {} ", parts.find(|part| subject(part).is_some()).unwrap_or(CODE))
    };
    sentence.split('`').enumerate().map(|(at, part)| if at % 2 == 0 { part.to_owned() } else { check(part) }).collect()
}

/// A number or an adverb.
fn is_filler(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) || word.ends_with("ly")
}

fn among(list: &[&str], words: &[&str]) -> bool {
    words.iter().any(|word| list.contains(word))
}
