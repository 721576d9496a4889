//! Writes a checkpoint. Each part has a module that renders it within a budget; this one shares the budget out.

mod activity;
pub(crate) mod failures;
mod files;
mod focus;
pub(crate) mod narrative;
pub(crate) mod requests;
mod section;
mod working_set;

use pi_session::Entries;
use pi_session::tokens::estimate;
use serde::{Deserialize, Serialize};

use crate::classifier::Transcript;
use crate::stored::{Details, Method, Narrative};
use crate::text::{clean, clip, inert};
use crate::{History, Kinds};
use section::Section;

const INTRODUCTION: &str = "The earlier conversation was replaced by this checkpoint. `session_recall` \
    searches all of it and opens any [ref ID].";

/// What to write. The method follows from what is given: a narrative, a transcript, or neither.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The first entry that stays in the context; the history's length if none does.
    pub cut: usize,
    /// How large the parts may be.
    pub budget: Budget,
    /// What the user asked this compaction to keep, or empty.
    pub focus: &'a str,
    /// A new narrative. Without one, the last is carried over.
    pub narrative: Option<&'a Narrative>,
    /// What a classifier retained. It comes on top of the budget.
    pub transcript: Option<&'a Transcript>,
}

/// The sizes of a checkpoint's parts, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// For all that code writes. Only pins can exceed it, if they were made under a larger one.
    pub ledger: usize,
    /// For the narrative and branch summaries.
    pub narrative: usize,
}

/// A compaction's result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// The text that replaces the entries before the cut.
    pub summary: String,
    /// What to store with it.
    pub details: Details,
    /// What became of the entries.
    pub tally: Tally,
}

/// The figures of a receipt. It holds no session text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tally {
    /// What leaves the context: the last summary, and the entries from its cut to this one.
    pub replaced: Kinds,
    /// What stays: the entries from the cut on.
    pub kept: Kinds,
    /// The size of the ledger.
    pub ledger_tokens: usize,
    /// The size of the narrative and branch summaries.
    pub narrative_tokens: usize,
    /// The size of the retained transcript.
    pub transcript_tokens: usize,
    /// The user's messages.
    pub user_messages: Fate,
    /// Open failures.
    pub failures: Fate,
    /// The names of changed files.
    pub changed_files: Fate,
    /// The names of files that were only read.
    pub read_files: Fate,
    /// Tool results.
    pub tool_results: Fate,
    /// The number of pins, which are always whole.
    pub pins: usize,
}

/// How many things of a kind, on the whole branch before the cut, met each end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fate {
    /// In the checkpoint as they were.
    pub whole: usize,
    /// In it in part.
    pub clipped: usize,
    /// Left to recall.
    pub left: usize,
}

/// Why a pin is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the pin is about {tokens} tokens and there is room for {room}; shorten it or remove another pin")]
pub struct PinTooLarge {
    /// Its estimated size.
    pub tokens: usize,
    /// What the other pins leave.
    pub room: usize,
}

impl Options<'_> {
    /// A digest with the full budget.
    pub fn new(cut: usize) -> Self {
        Self { cut, budget: Budget::FULL, focus: "", narrative: None, transcript: None }
    }
}

impl Budget {
    /// The budget on a window of 40,000 tokens or more.
    pub const FULL: Self = Self { ledger: 4000, narrative: 4000 };

    /// The budget for a conversation model with this window: a tenth of it for each part, at most.
    pub fn for_window(window: usize) -> Self {
        Self { ledger: Self::FULL.ledger.min(window / 10), narrative: Self::FULL.narrative.min(window / 10) }
    }
}

/// Checks that `text` can be pinned: pins together may take half of the ledger.
pub fn check_pin(history: &History, text: &str, budget: Budget) -> Result<(), PinTooLarge> {
    let taken = history.pins().iter().map(|pin| estimate(&fenced(&pin.text))).sum();
    let (tokens, room) = (estimate(&fenced(text)), (budget.ledger / 2).saturating_sub(taken));
    if tokens <= room { Ok(()) } else { Err(PinTooLarge { tokens, room }) }
}

/// Writes the checkpoint for the entries before the cut.
pub fn render(history: &History, entries: &dyn Entries, options: &Options) -> Checkpoint {
    let span = Span::new(history, entries, options.cut);
    let (earlier, correction, pins) = (history.details(entries), history.correction(), history.pins());
    let is_new = options.narrative.is_some();
    let story = options.narrative.or(earlier.narrative.as_ref()).and_then(|it| narrative::corrected(it, &correction));
    let files = files::Files::of(span);

    let pinned = Section::whole("Pinned by the user", pins.iter().map(|pin| fenced(&pin.text)));
    let corrected = corrections(&correction.added, options.budget.ledger / 4);
    let room = options.budget.ledger.saturating_sub(estimate(INTRODUCTION) + pinned.tokens + corrected.tokens + 2);
    let mut parts = share_out(span, &files, options, room);
    parts.iter_mut().skip(1).for_each(|part| part.remove_lines(&correction.removed));
    let [live, requests, failures, changed, activity, focus, claims, working_set, read] = parts;
    let mut told = narrative::sections(span, story.as_ref(), is_new, options.budget.narrative);
    told[1].remove_lines(&correction.removed);
    let mut transcript = Section::whole(Transcript::HEADING, options.transcript.iter().flat_map(|it| it.items.clone()));
    transcript.remove_lines(&correction.removed);

    let order = [
        &pinned,
        &requests,
        &told[0],
        &told[1],
        &transcript,
        &corrected,
        &live,
        &focus,
        &failures,
        &activity,
        &claims,
        &working_set,
        &read,
        &changed,
    ];
    let texts = order.into_iter().map(|section| section.text.as_str()).filter(|text| !text.is_empty());
    let summary = [INTRODUCTION].into_iter().chain(texts).collect::<Vec<_>>().join("\n\n");

    let context = history.context();
    let mut replaced = history.kinds(context.first_kept..span.cut);
    replaced.summaries += context.summary_tokens;
    let narrative_tokens = told[0].tokens + told[1].tokens;
    let results = history.notes.all[..span.cut].iter().filter(|note| note.outcome.is_some()).count();
    let shown = Fate { clipped: failures.fate.whole + failures.fate.clipped, ..Fate::default() };
    let shown = options.transcript.map_or(shown, |transcript| transcript.results);
    let tally = Tally {
        replaced,
        kept: history.kinds(span.cut..history.len()),
        ledger_tokens: estimate(&summary).saturating_sub(narrative_tokens + transcript.tokens),
        narrative_tokens,
        transcript_tokens: transcript.tokens,
        user_messages: live.fate + requests.fate,
        failures: failures.fate,
        changed_files: changed.fate,
        read_files: read.fate,
        tool_results: Fate { left: results.saturating_sub(shown.whole + shown.clipped), ..shown },
        pins: pins.len(),
    };
    let method = match options {
        Options { transcript: Some(_), .. } => Method::Classifier,
        Options { narrative: Some(_), .. } => Method::Verified,
        _ => Method::Digest,
    };
    let retained = options.transcript.map_or(earlier.retained, |transcript| transcript.ids.clone());
    let (read_files, modified_files) = files.lists();
    let details = Details { method, read_files, modified_files, narrative: story, retained, ..Details::default() };
    Checkpoint { summary, details, tally }
}

/// The entries that a checkpoint stands for: the whole branch before the cut.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub history: &'a History,
    pub entries: &'a dyn Entries,
    pub cut: usize,
}

impl<'a> Span<'a> {
    pub fn new(history: &'a History, entries: &'a dyn Entries, cut: usize) -> Self {
        Self { history, entries, cut: cut.min(history.len()) }
    }

    pub fn reference(&self, position: usize) -> String {
        crate::text::reference(self.history.id(position))
    }
}

impl std::ops::Add for Fate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { whole: self.whole + other.whole, clipped: self.clipped + other.clipped, left: self.left + other.left }
    }
}

/// The tokens that are held for a part and its cap, both in a full ledger, and how to render it within a budget.
type Part<'a> = (usize, usize, &'a dyn Fn(usize) -> Section);

/// Renders the parts in order of priority. Each may take what the later ones do not hold, up to its cap.
fn share_out(span: Span, files: &files::Files, options: &Options, mut room: usize) -> [Section; 9] {
    let requests = requests::Requests::of(span);
    let failures = failures::Failures::of(span);
    let focus = focus::Focus::of(span, options.focus);
    let working_set = working_set::WorkingSet::of(span, files);
    let parts: [Part; 9] = [
        (0, 4000, &|budget| requests.live(budget)),
        (500, 4000, &|budget| requests.earlier(budget)),
        (400, 700, &|budget| failures.section(budget)),
        (800, 1600, &|budget| files.changed(budget)),
        (120, 250, &|budget| activity::state(span, budget)),
        (500, 800, &|budget| focus.section(budget)),
        (120, 350, &|budget| activity::claims(span, budget)),
        (300, 800, &|budget| working_set.section(budget)),
        (80, 300, &|budget| files.read(budget)),
    ];
    let whole = room;
    let scaled = |tokens: usize| (tokens as u64 * whole as u64 / Budget::FULL.ledger as u64) as usize;
    let wanted = parts.map(|(held, cap, render)| {
        let section = render(scaled(cap));

        (section.tokens.min(scaled(held)), section, render)
    });
    let mut held_back: usize = wanted.iter().map(|(held, ..)| held).sum();
    wanted.map(|(held, section, render)| {
        held_back -= held;
        let budget = room.saturating_sub(held_back);
        let section = if section.tokens <= budget { section } else { render(budget) };
        room = room.saturating_sub(section.tokens);
        section
    })
}

fn corrections(lines: &[String], budget: usize) -> Section {
    let text = inert(&clean(&lines.join("\n")));
    let text = clip(&text, budget);
    let items = text.lines().map(|line| format!("- {}", line.trim_start().trim_start_matches("- ")));
    Section::whole("The user's corrections to an earlier checkpoint (they outrank the above)", items)
}

/// A pin cannot be escaped, so it stands in a fence that nothing in it can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}
