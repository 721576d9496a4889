//! Writes a checkpoint: shares the budget out, and puts the notes and the ledger together.

use pi_session::Entries;
use pi_session::tokens::estimate;

use crate::history::History;
use crate::ledger::conversation::Conversation;
use crate::ledger::files::Files;
use crate::ledger::{acts, checks, focus, pins, references};
use crate::notes;
use crate::options::{Options, Transcript};
use crate::section::Section;
use crate::span::Span;
use crate::stored::{Details, Kept, Method, Remark, Tally};

const INTRODUCTION: &str = "This checkpoint replaces the earlier conversation; the messages after it are newer. The \
    user's words, the commands with their exit codes, and the file lists are copied from it word for word, but for \
    cuts marked with … and masked credentials. Left out are the contents of files and the output of tools: for such \
    a detail, or anything else that is not here, call `session_recall` with a few words or a [ref ID].";
const LEFT_INTRODUCTION: &str = "A record of a branch of the conversation that was left. Its changes to files remain.";
/// The most that the assistant's own accounts take where they stand in for notes.
const OUTCOME_TOKENS: usize = 5000;
/// Files that were only read can be found again, so they get little.
const READ_FILES_TOKENS: usize = 300;

/// A compaction's result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// The text that replaces the entries before the cut.
    pub summary: String,
    /// What to store with it.
    pub details: Details,
    /// What became of the entries.
    pub tally: Tally,
    /// The fact that stands beside State, if there is one.
    pub remarks: Vec<Remark>,
}

/// Writes the checkpoint for the entries before the cut.
pub fn render(history: &History, entries: &dyn Entries, options: &Options) -> Checkpoint {
    let (span, budget) = (&Span::new(history, entries, options), options.budget);
    let introduction = Section::of(if span.is_left { LEFT_INTRODUCTION } else { INTRODUCTION }.to_owned());
    let book = span.notebook(options.notes);
    let gap = history.tokens(span.reach(&book)..span.cut);
    let has_gap = gap > 0;
    let wishes = book.list.wishes_section(budget.notes);
    let notes_budget = (budget.notes - gap.min(budget.notes / 4)).saturating_sub(wishes.tokens);
    let (notes, remark) = notes::section(span, &book, notes_budget, budget.notes);
    let notes_tokens = notes.tokens + wishes.tokens;

    let pins = if span.is_left { Vec::new() } else { history.pins() };
    let pinned = pins::pinned(&pins);
    let corrected = if span.is_left { Section::default() } else { pins::corrected(&span.corrections) };
    let mut conversation = Conversation::new(span, budget.words.saturating_sub(pinned.tokens + corrected.tokens));
    if options.transcript.is_none() {
        let budget = budget.notes.saturating_sub(notes_tokens).min(OUTCOME_TOKENS);
        conversation.add_outcomes(span, span.own_reach(&book), budget);
    }
    let user_messages = conversation.user_messages;
    let conversation = conversation.section();
    let retained = options.transcript.iter().flat_map(|transcript| &transcript.items);
    let transcript =
        Section::whole(Transcript::HEADING, retained.map(|(at, it)| span.corrections.apply(*at, it.clone())));

    // Each record may take a share of what those before it have left.
    let files = Files::of(span);
    let mut left = budget.records.saturating_sub(introduction.tokens);
    let mut take = |one_in: usize, write: &dyn Fn(usize) -> (Section, Kept)| {
        let written = write(left / one_in);
        left = left.saturating_sub(written.0.tokens);
        written
    };
    let uncounted = |section| (section, Kept::default());
    let (focus, _) = take(3, &|budget| uncounted(focus::section(span, options.focus, budget)));
    let (checks, failures) = take(3, &|budget| checks::section(span, budget));
    let (todos, _) = take(3, &|budget| uncounted(acts::todos(span, budget)));
    let (acts, _) = take(3, &|budget| uncounted(acts::section(span, budget)));
    let (references, _) = take(4, &|budget| uncounted(references::section(span, budget)));
    let (changed, changed_files) = take(1, &|budget| files.section(span, false, budget));
    let (read, read_files) = take(1, &|budget| files.section(span, true, budget.min(READ_FILES_TOKENS)));

    // Whichever reaches further comes later, so that the newest is read last.
    let [older, newer] = if has_gap { [&notes, &conversation] } else { [&conversation, &notes] };
    let told = [&introduction, &pinned, &wishes, older, newer, &transcript, &corrected];
    let records = [&focus, &todos, &checks, &acts, &references, &read, &changed];
    let texts: Vec<&str> =
        told.into_iter().chain(records).map(|it| &*it.text).filter(|text| !text.is_empty()).collect();
    let summary = texts.join("\n\n");

    let context = history.context();
    let mut replaced = history.kinds(options.left_from.unwrap_or(context.first_kept)..span.cut);
    replaced.summaries += if span.is_left { 0 } else { context.summary_tokens };
    let results = span.range().filter(|&at| span.facts.0[at].outcome.is_some()).count();
    let shown = Kept { clipped: failures.whole + failures.clipped, ..Kept::default() };
    let shown = options.transcript.map_or(shown, |transcript| transcript.results);
    let tally = Tally {
        replaced,
        kept: history.kinds(span.cut..history.len()),
        ledger_tokens: estimate(&summary).saturating_sub(notes_tokens + transcript.tokens),
        notes_tokens,
        transcript_tokens: transcript.tokens,
        user_messages,
        failures,
        changed_files,
        read_files,
        tool_results: Kept { left: results.saturating_sub(shown.whole + shown.clipped), ..shown },
        pins: pins.len(),
    };
    let (method, retained) = match options {
        Options { transcript: Some(transcript), .. } => {
            (Method::Classifier, transcript.items.iter().map(|(at, _)| history.id(*at).to_owned()).collect())
        }
        Options { notes: Some(_), .. } => (Method::Verified, history.details(entries).retained),
        _ => (Method::Digest, history.details(entries).retained),
    };
    let (read_files, modified_files) = (files.list(true), files.list(false));
    let builds_on = history.compaction_in_force().filter(|_| !span.is_left).map(|at| history.id(at).to_owned());
    let notes_in = options.notes.and_then(|notes| history.entry_with(notes)).map(str::to_owned);
    let notes = options.notes.filter(|_| notes_in.is_none()).map(|notes| Box::new(notes.clone()));
    let details =
        Details { method, read_files, modified_files, notes, notes_in, builds_on, retained, ..Details::default() };
    Checkpoint { summary, details, tally, remarks: Vec::from_iter(remark) }
}
