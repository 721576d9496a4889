//! Bulky things that are worth opening again: skills, plans, reports, and documents that the user named.

use rustc_hash::FxHashSet;

use crate::facts::action::{End, Step, Touch, Work};
use crate::facts::paths::file_name;
use crate::facts::speech::Source;
use crate::section::Section;
use crate::span::Span;
use crate::text::{clean_head, inert, one_line, shorten};

const HEADING: &str = "Worth opening again (newest first)";
const MOST_REFERENCES: usize = 10;
const MOST_SKILLS: usize = 8;
/// What is smaller is carried well enough by the notes or the conversation.
const BULKY_TOKENS: usize = 100;
const LONG_REPLY_TOKENS: usize = 600;
const DOCUMENT_ENDINGS: &[&str] = &["md", "mdx", "txt", "rst", "adoc", "org", "pdf", "docx"];

/// The documents that the user's messages name.
pub struct Named(FxHashSet<String>);

impl Named {
    pub fn of(span: &Span) -> Self {
        let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
        let mut names = FxHashSet::default();
        for (_, speech) in span.speeches().rev().filter(|(at, _)| span.facts.is_request(*at)).take(500) {
            let words = speech.text.split(|c| !is_part(c)).map(|word| word.trim_end_matches('.'));
            let is_document =
                |word: &&str| word.rsplit_once('.').is_some_and(|(_, end)| DOCUMENT_ENDINGS.contains(&end));
            names.extend(words.filter(is_document).map(str::to_lowercase));
        }
        Self(names)
    }

    /// The one of them that the step reads.
    pub fn read_by<'a>(&self, step: Step<'a>) -> Option<&'a str> {
        let is_named = |path: &str| !self.0.is_empty() && self.0.contains(&file_name(path).to_lowercase());
        step.touches().iter().find(|(touch, path)| *touch == Touch::Read && is_named(path)).map(|(_, path)| &**path)
    }
}

pub fn section(span: &Span, budget: usize) -> Section {
    let (named, mut seen) = (Named::of(span), FxHashSet::default());
    let reference = |position: usize| {
        let outline = &span.history.outlines()[position];
        let opening = || Some(one_line(&clean_head(span.open(position)?.text().trim(), 90)));
        let what = match (span.facts.step(position), span.facts.speech(position)) {
            _ if outline.tokens < BULKY_TOKENS || span.is_left => return None,
            (Some(step), _) if step.action.work == Work::Delegate && step.status.end == End::Ok => {
                format!("The report of {}", shorten(&step.action.label, 120))
            }
            // Only the file's name is known to match, so the line does not say that the user meant it.
            (Some(step), _) => format!("{}, as it was read", named.read_by(step).filter(|it| seen.insert(*it))?),
            (_, Some(speech)) => match &speech.source {
                Source::Extension { custom_type, is_displayed: true } if seen.insert(custom_type) => {
                    format!("An extension's message: {}", opening()?)
                }
                _ => return None,
            },
            _ if span.facts.0[position].text_tokens >= LONG_REPLY_TOKENS => format!("A long reply: {}", opening()?),
            _ => return None,
        };
        Some(span.corrections.apply(position, format!("- {}{}", inert(&what), span.reference(position))))
    };
    let references: Vec<_> = span.range().rev().filter_map(reference).take(MOST_REFERENCES).collect();
    Section::within(HEADING, budget, skills(span).into_iter().chain(references))
}

fn skills(span: &Span) -> Option<String> {
    let called = span.speeches().rev().filter_map(|(_, speech)| speech.skill.as_deref());
    let read = span.steps().rev().flat_map(|step| step.touches());
    let read =
        read.filter(|(touch, path)| *touch == Touch::Read && path.ends_with("/SKILL.md")).map(|(_, path)| &**path);
    let mut seen = FxHashSet::default();
    let skills: Vec<_> = called.chain(read).filter(|path| seen.insert(*path)).take(MOST_SKILLS).collect();
    (!skills.is_empty()).then(|| format!("- Skill files seen, to read again before use: {}", inert(&skills.join(", "))))
}
