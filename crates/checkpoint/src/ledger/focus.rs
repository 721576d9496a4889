//! What the user asked a compaction to keep, found without a model: the passages that hold its words.

use std::cmp::Reverse;

use pi_session::Role;
use rustc_hash::FxHashSet;

use crate::document;
use crate::section::Section;
use crate::span::Span;
use crate::text::{clean, clip, hash, head, quoted, unbroken_head};
use crate::words::{distinct_words, folded};

const HEADING: &str = "Focus that the user asked for, and passages on it";
/// Only this much of the newest text is searched.
const SEARCHED_BYTES: usize = 1 << 20;
/// Words of the request itself, which say nothing of its subject.
#[rustfmt::skip]
const FILLER: &[&str] = &[
    "keep", "preserve", "retain", "remember", "focus", "include", "mention", "the", "all", "and", "any", "about",
    "every", "please", "exact", "exactly", "verbatim", "details", "that", "this", "with", "for", "from", "our", "what",
    "always", "only", "especially", "summary", "are", "was", "not", "保留",
];

pub fn section(span: &Span, focus: &str, budget: usize) -> Section {
    let request = clean(focus.trim());
    let mut terms = distinct_words(head(&request, 1000));
    terms.retain(|term| term.len() >= 3 && !FILLER.contains(&&**term));
    let passages = best_passages(span, &terms).into_iter().filter_map(|(position, text)| {
        let text = span.corrections.apply(position, quoted(&clip(&text, budget / 2)));
        (!text.is_empty()).then(|| format!("- {}{}", text.trim_start(), span.reference(position)))
    });
    let request = (!request.is_empty()).then(|| format!("- Focus: {}", quoted(&clip(&request, budget / 2))));
    Section::within(HEADING, budget, request.into_iter().chain(passages))
}

/// Best first, each with its entry.
fn best_passages(span: &Span, terms: &[String]) -> Vec<(usize, String)> {
    let holds =
        |text: &str, term: &str| text.contains(term.strip_suffix('s').filter(|it| it.len() >= 4).unwrap_or(term));
    let (mut found, mut seen, mut searched) = (Vec::new(), FxHashSet::default(), 0);
    for position in span.range().rev().filter(|_| !terms.is_empty()) {
        let Some(role) = span.history.outlines()[position].role else { continue };
        // The ledger has the user's words already, and recall's answers repeat other entries.
        if span.facts.is_request(position) || span.facts.is_recalled(position) {
            continue;
        }
        let Some(text) = document::text(span.history, span.entries, position) else { continue };
        let text = clean(unbroken_head(&text, SEARCHED_BYTES / 8));
        for passage in passages(&text) {
            let lower = folded(passage);
            let matches = terms.iter().filter(|term| holds(&lower, term)).count();
            if matches > 0 && seen.insert(hash(passage)) {
                let first = lower.lines().position(|line| terms.iter().any(|term| holds(line, term)));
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
    found.into_iter().take(16).map(|(_, position, text)| (position, text)).collect()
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
