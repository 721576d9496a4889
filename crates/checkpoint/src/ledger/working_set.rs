//! The names most likely to be needed next, under the file that they belong to.
//!
//! A name scores each time that it comes up: more when the assistant used it than when it only saw it, more when
//! that was recent, and more when its file is still being worked on after the cut. What the kept tail shows
//! anyway is left out.

use std::collections::BinaryHeap;

use pi_session::tokens::estimate;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Span;
use super::files::Files;
use super::section::{Room, Section, cost};
use crate::notes::Notes;
use crate::notes::names::{Mention, Place};
use crate::notes::paths::file_name;
use crate::text::inert;

const HEADING: &str = "Working set (names in recent use, by file)";
/// Entries further back than this add nothing.
const HORIZON: usize = 1500;
/// More names than this never fit.
const MOST_NAMES: usize = 400;
const MOST_FILES: usize = 6;
/// No file may take the whole set.
const MOST_NAMES_IN_FILE: usize = 60;
/// A mention this many entries back counts half.
const HALF_WEIGHT_ENTRIES: f32 = 200.0;
/// What a name in a tool's output counts, against one that the assistant or the user wrote.
const SEEN_WEIGHT: f32 = 0.2;
/// What a name counts whose file comes up after the cut.
const ACTIVE_WEIGHT: f32 = 5.0;

pub struct WorkingSet<'a> {
    /// The files that were touched most, and most lately.
    busiest: Vec<&'a str>,
    /// Best first, each with its file or none.
    names: Vec<(&'a str, &'a str)>,
    /// File names that more than one path has.
    ambiguous: FxHashSet<&'a str>,
}

struct Candidate<'a> {
    name: u32,
    score: f32,
    file: &'a str,
    /// The score of the mention that gave the file.
    best: f32,
}

/// What is known of a name: [`UNSEEN`], [`IN_TAIL`], or its place among the candidates.
type Slot = u32;
const UNSEEN: Slot = Slot::MAX;
const IN_TAIL: Slot = Slot::MAX - 1;

impl<'a> WorkingSet<'a> {
    pub fn of(span: Span<'a>, files: &Files<'a>) -> Self {
        let (mut known, mut ambiguous) = (FxHashSet::default(), FxHashSet::default());
        ambiguous.extend(files.paths().map(file_name).filter(|name| !known.insert(*name)));
        Self { busiest: busiest(span, files), names: names(span, files), ambiguous }
    }

    pub fn section(&self, budget: usize) -> Section {
        let mut room = Room::under(HEADING, budget);
        let label = |path: &str| match file_name(path) {
            "" => "elsewhere".to_owned(),
            name => inert(if self.ambiguous.contains(name) { path } else { name }),
        };
        let busiest = self.busiest.iter().take(budget / 60).map(|path| label(path)).collect::<Vec<_>>().join(", ");
        let busiest =
            Some(format!("- Files most in use: {busiest}")).filter(|line| !busiest.is_empty() && room.take(cost(line)));
        let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
        for &(name, file) in &self.names {
            match groups.iter_mut().find(|(known, _)| *known == file) {
                Some((_, names)) if names.len() == MOST_NAMES_IN_FILE => {}
                Some((_, names)) => names.extend(room.take(estimate(name)).then_some(name)),
                None => groups.extend(room.take(cost(&label(file)) + 2 + estimate(name)).then(|| (file, vec![name]))),
            }
        }
        groups.sort_by_key(|(file, _)| file.is_empty());
        if let [headed @ .., ("", loose)] = &mut groups[..] {
            loose.retain(|name| headed.iter().all(|(file, _)| file_name(file) != *name));
        }
        groups.retain(|(_, names)| !names.is_empty());
        let lines = groups.into_iter().map(|(file, names)| format!("- {}: {}", label(file), names.join(" ")));
        Section::within(HEADING, budget, busiest.into_iter().chain(lines))
    }
}

fn names<'a>(span: Span<'a>, files: &Files<'a>) -> Vec<(&'a str, &'a str)> {
    let Notes { all, names } = &span.history.notes;
    let mut slots = vec![UNSEEN; names.vocabulary.len()];
    all[span.cut..].iter().flat_map(|note| &note.mentions).for_each(|it| slots[it.name as usize] = IN_TAIL);
    let number = |path: &str| names.vocabulary.find(file_name(path)).map(|name| name as usize);
    let mut candidates = Vec::new();
    for (position, note) in all[..span.cut].iter().enumerate().skip(span.cut.saturating_sub(HORIZON)) {
        for mentions in note.mentions.chunk_by(|a, b| a.place == b.place && a.call == b.call) {
            let file = file_of(span, position, &mentions[0]);
            let place = if mentions[0].place == Place::Output { SEEN_WEIGHT } else { 1.0 };
            let activity = if number(file).is_some_and(|name| slots[name] == IN_TAIL) { ACTIVE_WEIGHT } else { 1.0 };
            count(mentions, file, place * recency(span, position) * activity, &mut slots, &mut candidates);
        }
    }
    // The list of changed files has these.
    for name in files.changed_paths().filter_map(number) {
        candidates.get_mut(slots[name] as usize).into_iter().for_each(|candidate| candidate.score = 0.0);
    }
    // A file name has no file to stand under, and is the harder to guess. A long name costs more.
    let is_file = |it: &Candidate| names.is_file[it.name as usize];
    let worth =
        |it: &Candidate| it.score * if is_file(it) { 1.5 } else { 1.0 } / (names.vocabulary.length(it.name) + 8) as f32;
    let chosen = best(candidates.iter().map(worth), MOST_NAMES).map(|index| &candidates[index]);
    chosen.map(|it| (names.vocabulary.word(it.name), if is_file(it) { "" } else { it.file })).collect()
}

/// Not inlined: an engine optimises a small, busy function long before a large one.
#[inline(never)]
fn count<'a>(
    mentions: &[Mention],
    file: &'a str,
    weight: f32,
    slots: &mut [Slot],
    candidates: &mut Vec<Candidate<'a>>,
) {
    for &Mention { name, times, .. } in mentions {
        let slot = &mut slots[name as usize];
        if *slot == UNSEEN {
            *slot = candidates.len() as Slot;
            candidates.push(Candidate { name, score: 0.0, file: "", best: 0.0 });
        }
        let Some(candidate) = candidates.get_mut(*slot as usize) else { continue };
        let score = weight * f32::from(times).sqrt();
        candidate.score += score;
        if !file.is_empty() && score > candidate.best {
            (candidate.file, candidate.best) = (file, score);
        }
    }
}

fn busiest<'a>(span: Span<'a>, files: &Files<'a>) -> Vec<&'a str> {
    let mut activity = FxHashMap::<&str, (f32, usize)>::default();
    for step in span.history.notes.steps(span.cut.saturating_sub(HORIZON)..span.cut) {
        for (_, path) in step.touches() {
            let (score, touches) = activity.entry(path).or_default();
            (*score, *touches) = (*score + recency(span, step.position), *touches + 1);
        }
    }
    let paths: Vec<&str> = files.paths().collect();
    let score = |path: &&str| activity.get(path).filter(|(_, touches)| *touches > 1).map_or(0.0, |(score, _)| *score);
    best(paths.iter().map(score), MOST_FILES).map(|index| paths[index]).collect()
}

fn recency(span: Span, position: usize) -> f32 {
    1.0 / (1.0 + (span.cut - position) as f32 / HALF_WEIGHT_ENTRIES)
}

/// The one file that the call or result with this mention is about, or none.
fn file_of<'a>(span: Span<'a>, position: usize, mention: &Mention) -> &'a str {
    let notes = &span.history.notes;
    let action = match mention.place {
        Place::Arguments => notes.all[position].calls.get(usize::from(mention.call)).map(|call| &call.action),
        Place::Output => notes.step(position).map(|step| step.action),
        Place::Prose => None,
    };
    match action.map(|action| &action.touches[..]) {
        Some([(_, path)]) => path,
        _ => "",
    }
}

/// The places of the `most` highest scores above zero, best first. Of two equal ones the earlier wins.
fn best(scores: impl Iterator<Item = f32>, most: usize) -> impl Iterator<Item = usize> {
    // Positive floats are ordered as their bits are.
    let key =
        |(score, index): (f32, u32)| (score > 0.0).then_some(u64::from(score.to_bits()) << 32 | u64::from(!index));
    let mut heap: BinaryHeap<u64> = scores.zip(0..).filter_map(key).collect();
    std::iter::from_fn(move || heap.pop()).take(most).map(|key| !(key as u32) as usize)
}
