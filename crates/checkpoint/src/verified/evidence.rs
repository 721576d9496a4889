//! What the summariser is shown: all that was said, and what the tools did in brief.
//!
//! Decisions are made in prose, which is a small part of a session, so prose goes whole. File contents, the bulk,
//! do not go at all.

use std::collections::HashSet;

use pi_session::Role;
use pi_session::tokens::estimate;

use crate::ledger::Span;
use crate::ledger::failures::Failures;
use crate::ledger::requests::Requests;
use crate::notes::speech::{gist, without_skill_body};
use crate::notes::{self, Step};
use crate::text::{clean, clean_ends, clip, fair_cap, head_within, one_line, quoted, shorten};

/// Evidence that needs more requests than this is thinned.
const MAX_REQUESTS: usize = 12;
/// A longer message is a paste, and is reduced to its ends and the sentences that sound binding.
const MESSAGE_TOKENS: usize = 6000;
/// No message is thinned to less.
const LEAST_MESSAGE_TOKENS: usize = 120;
/// Tool records may take this part of what they stand for.
const TOOL_SHARE: usize = 20;
/// Only this much at each end of an output is read. A key block fits in it.
const OUTPUT_END_BYTES: usize = 16 << 10;

struct Item {
    position: usize,
    speaker: &'static str,
    text: String,
    tokens: usize,
}

/// The evidence from `start` on: one part of up to `single` tokens if that is enough, else parts of up to `each`.
pub fn pack(span: Span, start: usize, single: usize, each: usize) -> Vec<String> {
    let mut items: Vec<Item> = (start..span.cut).filter_map(|position| prose(span, position)).collect();
    let mut room = single;
    if size(&items) > single {
        thin(&mut items, each * (MAX_REQUESTS - 1));
        room = size(&items).div_ceil(each.max(1)) * each * 9 / 10;
    }
    let is_single = size(&items) <= single && room == single;
    let allowance = (span.history.tokens(start..span.cut) / TOOL_SHARE + 600).min(room.saturating_sub(size(&items)));
    items.extend(tool_records(span, start, allowance));
    items.sort_by_key(|item| item.position);
    if is_single { vec![items.iter().map(|item| item.line(&item.text)).collect()] } else { split(&items, each) }
}

/// What code knows at the cut, and the user's messages from before `start`.
pub fn closing(span: Span, start: usize, budget: usize) -> String {
    let failures = Failures::of(span).section((budget / 2).min(700));
    let correction = span.history.correction();
    let lines = |label: &str, lines: &[String]| match quoted(&clip(&clean(&lines.join("\n")), budget / 8)) {
        text if text.is_empty() => text,
        text => format!("{label}: {text}\n"),
    };
    let corrections = lines("USER, correcting earlier notes", &correction.added)
        + &lines("Struck from earlier notes by the user; leave out", &correction.removed);
    let left = budget.saturating_sub(failures.tokens + estimate(&corrections));
    let earlier = Requests::before(span, start).earlier(left.min(3000));
    let sections = [earlier.text, failures.text].into_iter().filter(|text| !text.is_empty());
    sections.map(|text| format!("\n{text}\n")).collect::<String>() + &corrections
}

impl Item {
    fn new(position: usize, speaker: &'static str, text: &str) -> Self {
        let text = quoted(text);
        Self { position, speaker, tokens: estimate(&text) + estimate(speaker) + 3, text }
    }

    fn line(&self, text: &str) -> String {
        format!("{}: {text}\n", self.speaker)
    }
}

fn size(items: &[Item]) -> usize {
    items.iter().map(|item| item.tokens).sum()
}

fn prose(span: Span, position: usize) -> Option<Item> {
    let note = &span.history.notes.all[position];
    let (speaker, cap) = match span.history.outlines()[position].role? {
        Role::User if note.request().is_some() => ("USER", MESSAGE_TOKENS),
        Role::User | Role::Custom => ("EXTENSION, not the user", 300),
        Role::Assistant if note.text_bytes > 0 => ("ASSISTANT", MESSAGE_TOKENS),
        Role::BranchSummary => ("SUMMARY of a branch that was left", MESSAGE_TOKENS),
        _ => return None,
    };
    let message = span.history.open(span.entries, position)?;
    let text = without_skill_body(&message.text()).0 + &" (image)".repeat(notes::images(&message).min(4));
    Some(Item::new(position, speaker, &reduced(&clean(text.trim()), cap)))
}

fn reduced(text: &str, budget: usize) -> String {
    if head_within(text, budget).len() == text.len() {
        return text.to_owned();
    }
    let chars = head_within(text, budget / 3).chars().count();
    clip(&gist(text, chars, budget / 60), budget).into_owned()
}

/// Shortens the longest messages, then leaves out the oldest, the user's last of all.
fn thin(items: &mut Vec<Item>, budget: usize) {
    let cap = fair_cap(items.iter().map(|item| item.tokens), budget).max(LEAST_MESSAGE_TOKENS);
    for item in items.iter_mut().filter(|item| item.tokens > cap) {
        item.text = reduced(&item.text, cap - 10);
        item.tokens = estimate(&item.text) + 10;
    }
    let mut excess = size(items).saturating_sub(budget);
    for spares_user in [true, false] {
        items.retain(|item| {
            let stays = excess == 0 || (spares_user && item.speaker == "USER");
            excess = excess.saturating_sub(if stays { 0 } else { item.tokens });
            stays
        });
    }
}

/// One line for each step, newest first while there is room, then the output of as many as still fit.
fn tool_records(span: Span, start: usize, mut room: usize) -> Vec<Item> {
    let mut steps: Vec<Step> = span.history.notes.steps(start..span.cut).collect();
    steps.reverse();
    // Repeats of a step that went the same way say nothing new.
    let mut seen = HashSet::new();
    steps.retain(|step| seen.insert((step.action.key, step.status.failed)));
    steps.sort_by_key(|step| !(step.status.failed || step.action.proves & !notes::proof::UNKNOWN != 0));
    let mut records = Vec::new();
    for step in &steps {
        let reason = step.status.reasons.first().map_or(String::new(), |reason| format!(": {reason}"));
        let text = format!("{} → {}{reason}", shorten(&step.action.label, 140), step.verdict());
        let item = Item::new(step.position, "TOOL", &text);
        let Some(left) = room.checked_sub(item.tokens) else { break };
        room = left;
        records.push(item);
    }
    for (record, step) in records.iter_mut().zip(&steps) {
        // A file can be read again; a command's output or a fetched page may never come back.
        let is_worth_showing = !step.status.failed && (step.action.is_command || step.action.touches.is_empty());
        let budget = if step.action.is_command { 50 } else { 150 };
        if is_worth_showing
            && room >= budget + 8
            && let Some(message) = span.history.open(span.entries, step.position)
        {
            let output = quoted(&clip(&one_line(&clean_ends(&message.text(), OUTPUT_END_BYTES)), budget));
            room = room.saturating_sub(estimate(&output) + 2);
            record.tokens += estimate(&output) + 2;
            record.text.extend([": ", &output]);
        }
    }
    records
}

/// Fills parts of `room` tokens in order. A message that does not fit goes on in the next part.
fn split(items: &[Item], room: usize) -> Vec<String> {
    const SPEAKER_TOKENS: usize = 12;
    let room = room.max(4 * SPEAKER_TOKENS);
    let (mut parts, mut part, mut left) = (Vec::new(), String::new(), room);
    for item in items {
        let mut rest = item.text.as_str();
        while !rest.is_empty() {
            let mut piece = head_within(rest, left.saturating_sub(SPEAKER_TOKENS));
            let is_partial = piece.len() < rest.len();
            if is_partial {
                // Ending between sentences keeps a decision in one piece.
                let end = piece.rfind('\n').max(piece.rfind(". ").map(|at| at + 1));
                piece = end.map_or(if left == room { piece } else { "" }, |end| &piece[..end]);
            }
            if !piece.is_empty() {
                let line = item.line(piece);
                left = left.saturating_sub(estimate(&line));
                part.push_str(&line);
            }
            if is_partial {
                parts.push(std::mem::take(&mut part));
                left = room;
            }
            rest = rest[piece.len()..].trim_start();
        }
    }
    parts.push(part);
    parts
}
