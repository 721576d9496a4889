//! Puts what the session shows beside a claim that it does not bear out. Nothing is ever taken out.

use std::cell::OnceCell;

use super::claims;
use crate::document;
use crate::facts::action::Work;
use crate::facts::check::Proves;
use crate::ledger::checks::{LastRun, last_runs};
use crate::span::Span;
use crate::stored::Remark;
use crate::text::{head, inert};
use crate::words::each_word;

/// Only this much of the newest text is searched for where a quotation came from, over all quotations.
const SEARCHED_TOKENS: usize = 500_000;
/// Only this much of the user's newest words is compared. A quotation is not doubted where more was said.
const USER_BYTES: usize = 1 << 20;

pub struct Remarks<'a> {
    span: &'a Span<'a>,
    /// The runs at the end of the branch.
    runs: OnceCell<Vec<LastRun<'a>>>,
    /// All that the user wrote, as bare words.
    users_words: OnceCell<Option<String>>,
    searched_tokens: usize,
    pub made: Vec<Remark>,
}

impl<'a> Remarks<'a> {
    pub fn new(span: &'a Span<'a>) -> Self {
        Self { span, runs: OnceCell::new(), users_words: OnceCell::new(), searched_tokens: 0, made: Vec::new() }
    }

    /// The text of notes that end at the entry `end`, with a fact under each line that needs one.
    pub fn add(&mut self, text: &str, end: Option<usize>, is_wishes: bool) -> String {
        let Some(end) = end else { return text.to_owned() };
        let (span, runs_then, mut lines) = (self.span, OnceCell::new(), Vec::new());
        for line in text.lines() {
            lines.push(line.to_owned());
            let claimed = if is_wishes { Proves::empty() } else { claims::successes(line) };
            // A claim that held when it was written, or that holds now, is true.
            let against = |proves| {
                self.against(runs_then.get_or_init(|| last_runs(span.facts, span.start..end + 1)), proves, line)?;
                self.against(
                    self.runs.get_or_init(|| last_runs(span.facts, span.start..span.history.len())),
                    proves,
                    line,
                )
            };
            let kinds =
                if claimed.contains(Proves::QUALITY) { vec![Proves::QUALITY] } else { claimed.iter().collect() };
            let mut facts: Vec<String> = kinds.into_iter().filter_map(against).collect();
            facts.extend(claims::quotations(line, is_wishes).into_iter().find_map(|words| self.origin(words, end)));
            facts.dedup();
            for fact in facts {
                let shown = span.corrections.apply(end, format!("    (Record: {fact})"));
                if !shown.is_empty() && lines.iter().rev().take(3).all(|line| *line != shown) {
                    lines.push(shown);
                    self.made.push(Remark { claim: line.trim_start_matches([' ', '-', '*']).to_owned(), fact });
                }
            }
        }
        lines.join("\n")
    }

    /// What the runs show, unless it is that success.
    fn against(&self, runs: &[LastRun], proves: Proves, line: &str) -> Option<String> {
        let matching = || runs.iter().filter(|run| run.proves().intersects(proves));
        let is_named =
            |run: &&LastRun| line.split('`').skip(1).step_by(2).any(|code| run.step.action.label.ends_with(code));
        let failed = match matching().find(is_named) {
            Some(run) => Some(run).filter(|run| run.step.has_failed()),
            None => matching().find(|run| run.step.has_failed()),
        };
        if let Some(run) = failed {
            return Some(format!("the last run of {}", run.fact(self.span)));
        }
        // Tests that ran were built, and a subagent's commands are not in this session.
        let may_have_run = matching().next().is_some()
            || (Proves::STATIC.contains(proves) && runs.iter().any(|run| run.proves().intersects(Proves::QUALITY)))
            || self.span.steps().any(|step| step.action.work == Work::Delegate);
        (!may_have_run).then(|| "no command that is known to show this ran in the session".to_owned())
    }

    /// Where a quotation came from, if not from the user.
    fn origin(&mut self, quotation: &str, end: usize) -> Option<String> {
        let span = self.span;
        let users_words = self.users_words.get_or_init(|| {
            let speeches = (0..span.history.len()).filter_map(|at| span.facts.speech(at)).filter(|it| it.is_users());
            let pins = span.history.pins();
            let texts =
                speeches.map(|it| &it.text).chain(&span.corrections.added).chain(pins.iter().map(|it| &it.text));
            let texts: Vec<&str> = texts.map(String::as_str).collect();
            (texts.iter().map(|text| text.len()).sum::<usize>() <= USER_BYTES).then(|| bare_words(&texts.join("\n")))
        });
        let users_words = users_words.as_ref()?;
        let mut pieces = quotation.split("...").flat_map(|piece| piece.split('…'));
        let piece = pieces.find(|piece| !users_words.contains(bare_words(piece).trim()))?.trim();
        let mut earlier = (span.start..=end).rev().take_while(|&at| {
            self.searched_tokens += span.history.outlines()[at].tokens;
            self.searched_tokens <= SEARCHED_TOKENS
        });
        let holds = |at: &usize| {
            span.history.outlines()[*at].role.is_some()
                && document::text(span.history, span.entries, *at).is_some_and(|text| text.contains(head(piece, 200)))
        };
        Some(match earlier.find(holds) {
            Some(at) => format!(
                "the quoted words are not the user's; source: {}{}",
                inert(&span.history.source(at)),
                span.reference(at)
            ),
            None => "the user's messages do not hold the quoted words".to_owned(),
        })
    }
}

/// The words of a text, without what a writer varies in quoting them.
fn bare_words(text: &str) -> String {
    let mut words = String::new();
    each_word(text, |_, word| words.extend([word, " "]));
    words
}
