//! Ties a summary's claims to what the session shows.
//!
//! In doubt a sentence stands: a false alarm takes a true statement out of the context, while the ledger lists the
//! open failures either way.

use std::collections::HashSet;

use super::Struck;
use super::claims::{self, Claim, words};
use crate::History;
use crate::notes::proof;
use crate::text::{inert, reference, sentences, shorten};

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
                let proves = sentences(&speech.text).flat_map(claims::of).fold(0, |all, claim| all | claim.kind);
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
        let (mut in_code, mut in_goal, mut in_plan) = (false, false, false);
        for sentence in sentences(text) {
            let body = sentence.trim_start_matches([' ', '\t', '-', '*']).trim_end();
            in_code ^= body.starts_with("```");
            if body.starts_with('#') {
                let has = |words: &[&str]| words.iter().any(|word| body.to_lowercase().contains(word));
                (in_goal, in_plan) = (has(&["goal", "constraint", "criteria"]), has(&["next", "plan", "remaining"]));
            }
            let is_statement = !in_code && !body.starts_with("[ ]");
            // Under such a heading "tests passing" is an aim, but "the tests pass" is still a claim.
            let is_aim = in_goal && !words(body).iter().any(|word| ["pass", "passes", "passed"].contains(&&**word));
            let is_aim = is_aim || (in_plan && !claims::starts_with_subject(body));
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
        claims::of(sentence).into_iter().find_map(|Claim { kind, is_of_all, may_describe }| {
            let newest = || self.runs.iter().rev();
            let marks: Vec<_> = distinctive(sentence).collect();
            let named = newest().find(|run| {
                run.proves & (kind | proof::UNKNOWN) != 0 && marks.iter().any(|mark| run.label.contains(mark))
            });
            let mut runs = newest().filter(|run| run.proves & kind != 0);
            if let Some(run) = named.or_else(|| runs.next()) {
                // That one test passes says nothing of all, while the last run of all failed.
                let own = scope(&run.label);
                let is_wider = |other: &&Run| {
                    let other = scope(&other.label);
                    !other.is_empty() && other.len() < own.len() && own.starts_with(&other)
                };
                let wider = || runs.find(is_wider).filter(|_| is_of_all && named.is_none())?.failure.clone();
                return run.failure.clone().or_else(wider);
            }
            // Tests that ran were built, and a script that we cannot read may have done anything.
            let others =
                proof::UNKNOWN | if kind & proof::TESTS == 0 && kind & proof::CHECKS != 0 { proof::TESTS } else { 0 };
            let is_possible = may_describe || newest().any(|run| run.proves & others != 0 && run.failure.is_none());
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

/// The words of a command that say what it covers: one with more of them runs only a part.
fn scope(label: &str) -> Vec<&str> {
    let words: Vec<&str> = label.split(' ').take_while(|word| !word.contains(['|', '>'])).collect();
    let selects = |at: &usize| {
        let is_setting = *at > 0 && words[at - 1].starts_with('-') && !["--", "-k", "-run"].contains(&words[at - 1]);
        let word = words[*at];
        word.contains(char::is_alphabetic)
            && !word.starts_with('-')
            && word != "run"
            && (!is_setting || word.contains("test"))
    };
    (0..words.len()).filter(selects).map(|at| words[at]).collect()
}
