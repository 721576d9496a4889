//! Ties a summary's claims to what the session shows.
//!
//! It reads English, in which the summariser is asked to write. In doubt a sentence stands: a false alarm takes a
//! true statement out of the context, while the ledger lists the open failures either way.

use std::collections::HashSet;

use super::Struck;
use crate::History;
use crate::notes::proof;
use crate::text::{inert, reference, sentences, shorten};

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
    "clean", "cleanly",
];
/// Verbs that are a claim by themselves, when one of the other words shows that software is meant.
#[rustfmt::skip]
const SHIPPED: &[(u8, &str, &[&str])] = &[
    (proof::DEPLOY, "deployed", &["successfully", "production", "prod", "staging"]),
    (proof::PUBLISH, "published", &["successfully", "npm", "crates.io", "pypi", "registry", "package"]),
    (proof::PUSH, "pushed", &["successfully", "origin", "remote", "committed", "branch", "commit"]),
];
/// Anywhere before a claim, these make it a wish, a condition or a plan.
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
    "claimed", "some", "most", "other", "only",
];
/// After a claim, these show that the sentence owns up to a failure.
const ADMISSIONS: &[&str] =
    &["fail", "fails", "failed", "failing", "failure", "failures", "except", "earlier", "before"];
/// After "pass", these show that something is being handed over.
const OBJECTS: &[&str] = &["the", "a", "an", "it", "its", "their", "through", "to", "up"];
#[rustfmt::skip]
const ATTRIBUTIONS: &[&str] = &[
    "said", "says", "told", "asked", "wants", "requested", "instructed", "approved", "confirmed", "agreed", "gave",
    "authorized", "authorised", "approval",
];
const CONSENTS: &[&str] = &["approved", "approval", "authorized", "authorised", "ahead", "permission", "consent"];

/// What claims are checked against.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    runs: Vec<Run>,
    /// Pairs of neighbouring words that extensions sent as the user, and the user never wrote.
    borrowed_words: HashSet<String>,
    /// Whether an extension gave a go-ahead after the user last spoke.
    borrowed_consent: bool,
}

/// A command that proves something, or the user's own report of one.
#[derive(Clone, Debug)]
struct Run {
    proves: u8,
    label: String,
    /// The fact to state, if it failed.
    failure: Option<String>,
}

impl Facts {
    pub fn of(history: &History, cut: usize) -> Self {
        let mut facts = Self::default();
        let mut own_words = HashSet::new();
        let has_notices = history.notes.all[..cut].iter().any(|note| note.notice().is_some());
        for (position, note) in history.notes.all[..cut].iter().enumerate() {
            if let Some(notice) = note.notice() {
                let words = words(notice);
                facts.borrowed_consent |= words.iter().any(|word| CONSENTS.contains(&&**word) || word == "proceed");
                facts.borrowed_words.extend(pairs(&words));
            } else if let Some(speech) = &note.speech {
                facts.borrowed_consent = false;
                own_words.extend(has_notices.then(|| pairs(&words(&speech.text))).into_iter().flatten());
                let proves = sentences(&speech.text).flat_map(claims).fold(0, |all, kind| all | kind);
                facts.runs.extend((proves != 0).then(|| Run { proves, label: String::new(), failure: None }));
            }
            for step in history.notes.steps(position..position + 1).filter(|step| step.action.proves != 0) {
                let failure = step.status.failed.then(|| {
                    let (label, place) = (inert(&shorten(&step.action.label, 100)), reference(history.id(position)));
                    format!("the last run of `{label}` ended: {} {place}", step.verdict())
                });
                facts.runs.push(Run { proves: step.action.proves, label: step.action.label.to_lowercase(), failure });
            }
        }
        facts.borrowed_words.retain(|pair| !own_words.contains(pair));
        facts
    }

    /// The text with each unsupported sentence replaced by the fact, and what was replaced.
    pub fn check(&self, text: &str) -> (String, Vec<Struck>) {
        let (mut checked, mut struck) = (String::new(), Vec::new());
        let (mut in_code, mut in_goal) = (false, false);
        for sentence in sentences(text) {
            let body = sentence.trim_start_matches([' ', '\t', '-', '*']).trim_end();
            in_code ^= body.starts_with("```");
            if body.starts_with('#') {
                in_goal = ["goal", "constraint", "criteria"].iter().any(|word| body.to_lowercase().contains(word));
            }
            let is_statement = !in_code && !body.starts_with("[ ]") && !body.ends_with('?');
            // Under such a heading "tests passing" is an aim, but "the tests pass" is still a claim.
            let is_aim = in_goal && !words(body).iter().any(|word| ["pass", "passes", "passed"].contains(&&**word));
            let against = || self.misattribution(body).or_else(|| self.contradiction(body).filter(|_| !is_aim));
            match is_statement.then(against).flatten() {
                Some(fact) => {
                    checked.push_str(&sentence.replacen(body, &format!("(A claim was struck here: {fact}.)"), 1));
                    struck.push(Struck { claim: body.to_owned(), fact });
                }
                None => checked.push_str(sentence),
            }
        }
        (checked, struck)
    }

    fn contradiction(&self, sentence: &str) -> Option<String> {
        claims(sentence).into_iter().find_map(|kind| {
            let newest = || self.runs.iter().rev();
            let marks: Vec<_> = distinctive(sentence).collect();
            let named = newest().find(|run| {
                run.proves & (kind | proof::UNKNOWN) != 0 && marks.iter().any(|mark| run.label.contains(mark))
            });
            if let Some(run) = named.or_else(|| newest().find(|run| run.proves & kind != 0)) {
                return run.failure.clone();
            }
            // Tests that ran were built, and a script that we cannot read may have done anything.
            let others =
                proof::UNKNOWN | if kind & proof::TESTS == 0 && kind & proof::CHECKS != 0 { proof::TESTS } else { 0 };
            let is_possible = newest().any(|run| run.proves & others != 0 && run.failure.is_none());
            (!is_possible).then(|| "no command in the session shows that success".to_owned())
        })
    }

    fn misattribution(&self, sentence: &str) -> Option<String> {
        let words = words(sentence);
        let has = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
        let credits_user = has(&["user", "user's"]) && has(ATTRIBUTIONS) && !has(&["extension", "not", "no"]);
        let is_borrowed = || {
            (self.borrowed_consent && has(CONSENTS)) || pairs(&words).iter().any(|it| self.borrowed_words.contains(it))
        };
        (credits_user && is_borrowed()).then(|| "those words came from an extension, not from the user".to_owned())
    }
}

/// The kinds of success that a sentence states as a present fact.
fn claims(sentence: &str) -> Vec<u8> {
    let words = words(sentence);
    let among = |list: &[&str], words: &[String]| words.iter().any(|word| list.contains(&&**word));
    let claim = |(at, word): (usize, &String)| {
        let (before, after) = (&words[..at], &words[at + 1..]);
        let clause = before.rsplit(|word| matches!(&**word, "," | "but" | "and")).next()?;
        let kind = if SUCCESSES.contains(&&**word) {
            let takes_object = after.first().is_some_and(|next| OBJECTS.contains(&&**next));
            let subject = |word: &String| SUBJECTS.iter().find(|(_, names)| names.contains(&&**word));
            clause.iter().rev().take(4).find_map(subject).filter(|_| !takes_object)?.0
        } else {
            SHIPPED.iter().find(|(_, verb, signs)| verb == word && among(signs, &words))?.0
        };
        let admits = |(at, word): (usize, &String)| {
            ADMISSIONS.contains(&&**word) && !among(&["0", "no", "zero", "without"], &after[at.saturating_sub(1)..at])
        };
        let is_denied = among(DENIALS, clause) || clause.iter().any(|word| word.ends_with("n't"));
        (!is_denied && !among(UNREAL, before) && !after.iter().enumerate().any(admits)).then_some(kind)
    };
    words.iter().enumerate().filter_map(claim).collect()
}

/// Lower-case words, with a comma for each break between clauses.
fn words(sentence: &str) -> Vec<String> {
    let spaced = sentence.to_lowercase().replace('’', "'").replace([',', ';', '—'], " , ");
    let trimmed = spaced.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && c != ','));
    trimmed.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Neighbouring words, unless they are too plain to tell whose they are.
fn pairs(words: &[String]) -> Vec<String> {
    let is_plain =
        |word: &String| word.len() < 2 || ["the", "to", "of", "in", "is", "and", "for", "user"].contains(&&**word);
    words.windows(2).filter(|pair| !pair.iter().any(is_plain)).map(|pair| pair.join(" ")).collect()
}

/// What might name one command: quoted code, and words such as `test_login` or `t15`.
fn distinctive(sentence: &str) -> impl Iterator<Item = String> {
    let is_name = |word: &String| {
        word.contains(char::is_alphabetic) && word.contains(|c: char| c.is_ascii_digit() || "_./-".contains(c))
    };
    let code = sentence.split('`').skip(1).step_by(2).map(str::to_lowercase);
    code.chain(words(sentence).into_iter().filter(is_name)).filter(|mark| mark.len() >= 3)
}
