//! What the user asked a compaction to keep, found without a model: the passages that hold its words.

use std::cmp::Reverse;

use pi_session::Role;
use rustc_hash::FxHashSet;

use super::Span;
use super::section::Section;
use crate::document;
use crate::text::{clean, clip, head, quoted, unbroken_head};
use crate::vocabulary::hash;
use crate::words::{distinct_words, folded};

const HEADING: &str = "Focus that the user asked for, and passages on it";
/// Only this much of the newest text is searched.
const SEARCHED_BYTES: usize = 2 << 20;
/// Words of the request itself, which say nothing of its subject.
#[rustfmt::skip]
const FILLER: &[&str] = &[
    "keep", "preserve", "retain", "remember", "focus", "include", "mention", "the", "all", "and", "any", "about",
    "every", "please", "exact", "exactly", "verbatim", "details", "that", "this", "with", "for", "from", "our", "what",
    "always", "only", "especially", "summary", "are", "was", "not", "保留",
];

pub struct Focus<'a> {
    span: Span<'a>,
    request: String,
    /// Best first, each with its entry.
    passages: Vec<(usize, String)>,
}

impl<'a> Focus<'a> {
    pub fn of(span: Span<'a>, focus: &str) -> Self {
        let request = clean(focus.trim()).into_owned();
        let mut terms = distinct_words(head(&request, 1000));
        terms.retain(|term| term.len() >= 3 && !FILLER.contains(&&**term));
        let holds = |text: &str, term: &str| {
            let stem = term.strip_suffix('s').filter(|stem| stem.len() >= 4).unwrap_or(term);
            text.contains(stem)
        };
        let (mut found, mut seen, mut searched) = (Vec::new(), FxHashSet::default(), 0);
        for position in (0..span.cut).rev().filter(|_| !terms.is_empty()) {
            let Some(role) = span.history.outlines()[position].role else { continue };
            // The ledger has a short request already, and recall's answers repeat other entries.
            let is_repeat = span.history.notes.all[position].request().is_some_and(|speech| !speech.is_clipped)
                || span.history.notes.step(position).is_some_and(|step| step.action.is_recall);
            let Some(text) = document::text(span.history, span.entries, position).filter(|_| !is_repeat) else {
                continue;
            };
            let text = clean(unbroken_head(&text, SEARCHED_BYTES / 8));
            for passage in passages(&text) {
                let lower = folded(passage);
                let matches = terms.iter().filter(|term| holds(&lower, term)).count();
                if matches > 0 && seen.insert(hash(passage)) {
                    let first = passage.lines().position(|line| terms.iter().any(|it| holds(&folded(line), it)));
                    let lines = passage.lines().skip(first.unwrap_or(0).saturating_sub(3)).take(40);
                    let rank = (Reverse(matches), role == Role::ToolResult, !passage.contains("```"));
                    found.push((rank, position, lines.collect::<Vec<_>>().join("\n")));
                }
            }
            searched += text.len();
            if searched > SEARCHED_BYTES {
                break;
            }
        }
        found.sort_by_key(|(rank, ..)| *rank);
        Self { span, request, passages: found.into_iter().take(16).map(|(_, at, text)| (at, text)).collect() }
    }

    pub fn section(&self, budget: usize) -> Section {
        let request = Some(quoted(&clip(&self.request, budget / 2))).filter(|_| !self.request.is_empty());
        let passages = self.passages.iter().map(|(position, text)| {
            format!("- {} {}", self.span.reference(*position), quoted(&clip(text, budget / 2)))
        });
        Section::within(HEADING, budget, request.map(|text| format!("- Focus: {text}")).into_iter().chain(passages))
    }
}

/// Paragraphs; a fenced block is never split.
fn passages(text: &str) -> impl Iterator<Item = &str> {
    let (mut in_fence, mut start, mut end) = (false, 0, 0);
    let ends = text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        in_fence ^= line.trim_start().starts_with("```");
        let is_over = end == text.len() || (!in_fence && line.trim().is_empty());
        is_over.then(|| text[std::mem::replace(&mut start, end)..end].trim())
    });
    ends.filter(|passage| !passage.is_empty())
}
