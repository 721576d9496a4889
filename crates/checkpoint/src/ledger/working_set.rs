//! The names most likely to be needed next, under the file that they belong to.
//!
//! A name scores each time that it comes up: more when the assistant used it than when it only saw it, more when
//! that was recent, and more when its file is still being worked on after the cut. What the kept tail shows
//! anyway is left out.

use pi_session::tokens::estimate;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Span;
use super::files::Files;
use super::section::{Room, Section, cost};
use crate::notes::names::{Mention, Place, is_file};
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

#[derive(Default)]
struct Candidate<'a> {
    score: f32,
    file: &'a str,
    /// The score of the mention that gave the file.
    best: f32,
}

impl<'a> WorkingSet<'a> {
    pub fn of(span: Span<'a>, files: &Files<'a>) -> Self {
        let notes = &span.history.notes;
        let vocabulary = &notes.names.vocabulary;
        let in_tail: FxHashSet<u32> =
            notes.all[span.cut..].iter().flat_map(|it| &it.mentions).map(|it| it.name).collect();
        let is_active = |path: &str| vocabulary.find(file_name(path)).is_some_and(|name| in_tail.contains(&name));
        let start = span.cut.saturating_sub(HORIZON);
        let recency = |position: usize| 1.0 / (1.0 + (span.cut - position) as f32 / HALF_WEIGHT_ENTRIES);

        let mut candidates = FxHashMap::<u32, Candidate>::default();
        for position in start..span.cut {
            let mut last = (None, "", 0.0);
            for mention in notes.all[position].mentions.iter().filter(|it| !in_tail.contains(&it.name)) {
                if last.0 != Some((mention.place, mention.call)) {
                    let file = file_of(span, position, mention);
                    let place = if mention.place == Place::Output { SEEN_WEIGHT } else { 1.0 };
                    let weight = place * recency(position) * if is_active(file) { ACTIVE_WEIGHT } else { 1.0 };
                    last = (Some((mention.place, mention.call)), file, weight);
                }
                let (_, file, weight) = last;
                let score = weight * f32::from(mention.times).sqrt();
                let candidate = candidates.entry(mention.name).or_default();
                candidate.score += score;
                if !file.is_empty() && score > candidate.best {
                    (candidate.file, candidate.best) = (file, score);
                }
            }
        }

        let (mut known, mut ambiguous) = (FxHashSet::default(), FxHashSet::default());
        ambiguous.extend(files.paths().map(file_name).filter(|name| !known.insert(*name)));
        let changed: FxHashSet<&str> = files.changed_paths().map(file_name).collect();
        let ranked = candidates.into_iter().map(|(name, it)| (vocabulary.word(name), it));
        let ranked = ranked.filter(|(name, _)| !changed.contains(name)).map(|(name, it)| {
            // A file name has no file to stand under, and is the harder to guess. A long name costs more.
            let (file, weight) = if is_file(name) { ("", 1.5) } else { (it.file, 1.0) };
            (it.score * weight / (name.len() + 8) as f32, (name, file))
        });
        let names = best(ranked.collect(), MOST_NAMES);

        let mut activity = FxHashMap::<&str, (f32, usize)>::default();
        for step in notes.steps(start..span.cut) {
            for (_, path) in step.touches() {
                let (score, touches) = activity.entry(path).or_default();
                (*score, *touches) = (*score + recency(step.position), *touches + 1);
            }
        }
        let busiest = files.paths().filter_map(|path| Some((activity.get(path).filter(|it| it.1 > 1)?.0, path)));
        Self { busiest: best(busiest.collect(), MOST_FILES), names, ambiguous }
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
        let lines = groups.into_iter().map(|(file, names)| format!("- {}: {}", label(file), names.join(" ")));
        Section::within(HEADING, budget, busiest.into_iter().chain(lines))
    }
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

/// The `most` highest scorers. Ties go by value, so that the order never depends on a hash.
fn best<T: Ord>(mut scored: Vec<(f32, T)>, most: usize) -> Vec<T> {
    let order = |a: &(f32, T), b: &(f32, T)| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1));
    if scored.len() > most {
        scored.select_nth_unstable_by(most, order);
        scored.truncate(most);
    }
    scored.sort_unstable_by(order);
    scored.into_iter().map(|(_, item)| item).collect()
}
