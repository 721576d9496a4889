//! An inverted index from words to lines.
//!
//! Ranking needs no text, so a search rereads only the entries that it shows. Parts of words are found by scanning
//! the vocabulary, which is far smaller than the session.

use std::ops::Range;

use pi_session::{Entries, Role};
use rustc_hash::FxHashSet;

use super::params::Error;
use super::vocabulary::Vocabulary;
use crate::document;
use crate::history::History;
use crate::text::{clean, hash};
use crate::words::{distinct_words, each_word};

/// Each term has a bit in each half of a line's marks. Further words of a query are ignored.
pub const MAX_TERMS: usize = 16;
/// What a term is worth when it is only part of a word.
const PARTIAL: f32 = 0.8;
/// The most lines that one hit shows.
const SHOWN_LINES: usize = 8;
/// A line with this share of another's score is as good.
const EQUAL: f32 = 0.95;
/// An entry of up to this many words is read at a glance.
const BRIEF_WORDS: usize = 100;
const NONE: u32 = u32::MAX;

/// The share of the query that each term stands for.
pub type Weights = [f32; MAX_TERMS];

/// The search index. It follows the history, across navigation too.
#[derive(Default)]
pub struct Index {
    /// How many entries it has seen, and the id of the last.
    seen: (usize, String),
    documents: Vec<Document>,
    /// The cleaned text of the last document, and how much of it has been read, while that is not all.
    unread: Option<(String, usize)>,
    vocabulary: Vocabulary,
    /// By word.
    postings: Vec<Postings>,
    /// The gaps between the lines of each word that is on several, as variable-length numbers.
    gaps: Vec<Vec<u8>>,
    /// By line, counted through all documents: a hash of its text, with its number of words in the low byte.
    lines: Vec<u32>,
    /// The entries that the last search showed, each with its best line.
    pub(super) last_hits: Vec<(usize, usize)>,
}

struct Document {
    position: usize,
    /// The context edit that it was read under. A later one makes it stale.
    hidden_by: Option<usize>,
    lines: Range<usize>,
    words: usize,
    /// Whether someone said it, with no tool involved.
    is_message: bool,
    is_clean: bool,
}

/// Most words occur once, and need no list.
struct Postings {
    last_line: u32,
    gaps: u32,
}

/// An entry that matches.
pub struct Hit {
    pub position: usize,
    /// Whether its text needs no cleaning.
    pub is_clean: bool,
    pub is_message: bool,
    pub score: f32,
    /// Its best distinct lines, best first.
    best: [Line; SHOWN_LINES],
}

#[derive(Clone, Copy, Default)]
struct Line {
    score: f32,
    number: u32,
    hash: u32,
}

/// The words of a query that are looked for, spelled as [`folded`](crate::recall::folded) spells them.
pub fn query_words(query: &str) -> Result<Vec<String>, Error> {
    let mut words = distinct_words(query);
    words.truncate(MAX_TERMS);
    if words.is_empty() { Err(Error::NoWords) } else { Ok(words) }
}

impl Document {
    /// The marks of all its lines together.
    fn marks(&self, marks: &[u32]) -> u32 {
        marks[self.lines.clone()].iter().fold(0, |all, mark| all | mark)
    }
}

impl Hit {
    /// The numbers of the lines to show, in order.
    pub fn lines(&self) -> Vec<usize> {
        let mut lines: Vec<usize> = self.shown().map(|line| line.number as usize).collect();
        lines.sort_unstable();
        lines
    }

    pub fn best_line(&self) -> usize {
        self.best[0].number as usize
    }

    /// The lines that match about as well as the best.
    fn shown(&self) -> impl Iterator<Item = &Line> {
        self.best.iter().filter(|line| line.score >= self.best[0].score * 0.85)
    }
}

impl Index {
    pub(super) fn documents(&self) -> usize {
        self.documents.len()
    }

    /// Reads about `bytes` more of the branch, and says whether all of it has been read. A search reads what is left.
    pub fn advance(&mut self, history: &History, entries: &dyn Entries, mut bytes: usize) -> bool {
        if self.seen.0 > 0 && history.position(&self.seen.1).map(|last| last + 1) != Some(self.seen.0) {
            *self = Self::default();
        }
        while bytes > 0 {
            if let Some((text, done)) = self.unread.take() {
                let read = self.read_lines(&text[done..], bytes);
                bytes = bytes.saturating_sub(read);
                self.unread = (done + read < text.len()).then_some((text, done + read));
            } else if self.seen.0 < history.len() {
                self.begin_next(history, entries);
                // An entry with no text takes time too.
                bytes = bytes.saturating_sub(64);
            } else {
                break;
            }
        }
        self.unread.is_none() && self.seen.0 == history.len()
    }

    /// The number of hits among the first `documents`, and the best of them, up to `most`. Without `given`
    /// weights, the terms weigh by how rare they are here.
    pub(super) fn search(
        &self,
        history: &History,
        terms: &[String],
        documents: usize,
        most: usize,
        given: Option<&Weights>,
    ) -> (usize, Vec<Hit>) {
        let documents = &self.documents[..documents];
        let mut marks = vec![0u32; documents.last().map_or(0, |last| last.lines.end)];
        let mut counts = [0; MAX_TERMS];
        for (bit, term) in terms.iter().enumerate() {
            counts[bit] = self.mark(term, bit, &mut marks);
        }
        let weights = given.copied().unwrap_or_else(|| weights(counts, marks.len()));
        let ranked = documents.iter().filter_map(|document| {
            let outline = &history.outlines()[document.position];
            let (score, top) =
                self.score(document, &marks, &weights).filter(|_| outline.hidden_by == document.hidden_by)?;
            Some((score + f32::from(outline.role == Some(Role::User)), top, document))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.2.position.cmp(&a.2.position)));
        // Long files hold any common words on some line. The best short entry that has them all is likelier meant.
        let is_short_and_whole = |&(_, top, document): &(f32, f32, &Document)| {
            let all = || coverage(document.marks(&marks), &weights) > 0.999;
            // The lines of a message are one thought.
            document.words <= BRIEF_WORDS && if document.is_message { all() } else { top >= 100.0 }
        };
        if let Some(at) = ranked.iter().position(is_short_and_whole) {
            ranked[..=at].rotate_right(1);
        }
        // A file that was read ten times would fill the page with the same lines, so entries with none new come last.
        let (mut hits, mut repeats, mut shown) = (Vec::new(), Vec::new(), FxHashSet::default());
        for &(_, top, document) in &ranked {
            if hits.len() == most {
                break;
            }
            let hit = self.hit(document, &marks, &weights, &shown);
            if hit.best[0].score >= top * EQUAL {
                shown.extend(hit.shown().map(|line| line.hash));
                hits.push(hit);
            } else {
                repeats.push(document);
            }
        }
        let repeats = repeats.into_iter().take(most - hits.len());
        hits.extend(repeats.map(|document| self.hit(document, &marks, &weights, &FxHashSet::default())));
        (ranked.len(), hits)
    }

    /// Starts on the next entry, or on the new text of the one that it edits.
    fn begin_next(&mut self, history: &History, entries: &dyn Entries) {
        let next = self.seen.0;
        self.seen = (next + 1, history.id(next).to_owned());
        let edit = history.edits().binary_search_by_key(&next, |edit| edit.position).ok();
        let position = edit.map_or(next, |index| history.edits()[index].target);
        // An entry that another extension has edited is read when that edit is reached.
        let hidden_by = history.outlines()[position].hidden_by;
        if hidden_by != edit.map(|_| next) || history.facts.is_recalled(position) {
            return;
        }
        let Some(text) = document::text(history, entries, position) else { return };
        let cleaned = clean(&text);
        let (lines, is_clean) = (self.lines.len()..self.lines.len(), cleaned == text);
        let facts = &history.facts.0[position];
        let is_message = facts.calls.is_empty() && facts.outcome.is_none();
        self.documents.push(Document { position, hidden_by, lines, words: 0, is_message, is_clean });
        self.unread = Some((cleaned.into_owned(), 0));
    }

    /// Adds whole lines to the last document until `bytes` are read, and gives how many were.
    fn read_lines(&mut self, text: &str, bytes: usize) -> usize {
        let (mut read, mut total) = (0, 0);
        for line in text.split_inclusive('\n') {
            let (number, mut words) = (self.lines.len() as u32, 0usize);
            if !is_encoded(line.trim_end()) {
                each_word(line, |_, word| {
                    words += 1;
                    self.post(word, number);
                });
            }
            self.lines.push((hash(line.trim()) as u32) << 8 | words.min(255) as u32);
            (read, total) = (read + line.len(), total + words);
            if read >= bytes {
                break;
            }
        }
        if let Some(document) = self.documents.last_mut() {
            (document.lines.end, document.words) = (self.lines.len(), document.words + total);
        }
        read
    }

    fn post(&mut self, word: &str, line: u32) {
        let Some(postings) = self.postings.get_mut(self.vocabulary.add(word) as usize) else {
            return self.postings.push(Postings { last_line: line, gaps: NONE });
        };
        if postings.last_line == line {
            return;
        }
        if postings.gaps == NONE {
            postings.gaps = self.gaps.len() as u32;
            self.gaps.push(Vec::new());
        }
        let (gaps, mut gap) = (&mut self.gaps[postings.gaps as usize], line - postings.last_line);
        // The list is read from its end, so the byte that ends a number comes first.
        gaps.push(gap as u8 & 0x7f);
        while gap > 0x7f {
            gap >>= 7;
            gaps.push(gap as u8 | 0x80);
        }
        postings.last_line = line;
    }

    /// Sets the term's bit for each line that has it, and its upper bit where it is a whole word. Counts the lines.
    fn mark(&self, term: &str, bit: usize, marks: &mut [u32]) -> usize {
        let whole = self.vocabulary.find(term);
        let longer = (term.len() >= 3).then(|| self.vocabulary.containing(term)).into_iter().flatten();
        let mut count = 0;
        for word in whole.into_iter().chain(longer.filter(|word| Some(*word) != whole)) {
            let bits = if Some(word) == whole { 1 << bit | 1 << (bit + MAX_TERMS) } else { 1 << bit };
            let mut set = |line: u32| {
                if let Some(mark) = marks.get_mut(line as usize) {
                    *mark |= bits;
                    count += 1;
                }
            };
            let Postings { last_line: mut line, gaps } = self.postings[word as usize];
            set(line);
            let mut gap = 0;
            for byte in self.gaps.get(gaps as usize).map_or(&[][..], Vec::as_slice).iter().rev() {
                gap = gap << 7 | u32::from(byte & 0x7f);
                if byte & 0x80 == 0 {
                    line -= std::mem::take(&mut gap);
                    set(line);
                }
            }
        }
        count
    }

    /// The scores of a document that matches and of its best line.
    ///
    /// What counts most is how much of the query one line holds, then how much the entry holds, then brevity.
    fn score(&self, document: &Document, marks: &[u32], weights: &Weights) -> Option<(f32, f32)> {
        let all = document.marks(marks);
        if all == 0 {
            return None;
        }
        let (mut top, mut equals) = (0.0, 0);
        for Line { score, .. } in self.matches(document, marks, weights) {
            equals = if score * EQUAL > top { 1 } else { equals + usize::from(score >= top * EQUAL) };
            top = if score > top { score } else { top };
        }
        Some((top + 20.0 * coverage(all, weights) + 0.3 * equals.min(SHOWN_LINES) as f32, top))
    }

    /// A document with its best lines, apart from those whose hashes are `shown`.
    fn hit(&self, document: &Document, marks: &[u32], weights: &Weights, shown: &FxHashSet<u32>) -> Hit {
        let mut best = [Line::default(); SHOWN_LINES];
        for line in self.matches(document, marks, weights) {
            let is_new = || !shown.contains(&line.hash) && best.iter().all(|other| other.hash != line.hash);
            if line.score > best[SHOWN_LINES - 1].score && is_new() {
                let rank = best.partition_point(|other| other.score >= line.score);
                best[rank..].rotate_right(1);
                best[rank] = line;
            }
        }
        let &Document { position, is_clean, is_message, words, .. } = document;
        let all = coverage(document.marks(marks), weights);
        // The shorter an entry, the more its lines are one thought.
        let together = 100.0 * all * BRIEF_WORDS as f32 / (BRIEF_WORDS + words / 4) as f32;
        Hit { position, is_clean, is_message, score: best[0].score.max(together) + 20.0 * all, best }
    }

    fn matches(&self, document: &Document, marks: &[u32], weights: &Weights) -> impl Iterator<Item = Line> {
        let lines = marks[document.lines.clone()].iter().zip(&self.lines[document.lines.clone()]).zip(0..);
        lines.filter(|((mark, _), _)| **mark != 0).map(|((&mark, &hash), number)| {
            let words = f32::from(hash as u8);
            Line { score: coverage(mark, weights) * (100.0 + 40.0 / (words + 8.0)), number, hash }
        })
    }
}

/// The weights of terms that are in so many of `total` places.
pub fn weights(counts: [usize; MAX_TERMS], total: usize) -> Weights {
    let weights = counts.map(|count| if count == 0 { 0.0 } else { (2.0 + total as f32 / count as f32).ln() });
    let sum: f32 = weights.iter().sum();
    weights.map(|weight| weight / sum)
}

/// The share of the query that these marks stand for, from 0 to 1.
pub fn coverage(marks: u32, weights: &Weights) -> f32 {
    let (mut terms, mut sum) = (marks as u16, 0.0);
    while terms != 0 {
        let bit = terms.trailing_zeros() as usize;
        sum += weights[bit] * if marks >> (bit + MAX_TERMS) & 1 == 1 { 1.0 } else { PARTIAL };
        terms &= terms - 1;
    }
    sum
}

/// A line of base64 has no words, and would fill the vocabulary.
fn is_encoded(line: &str) -> bool {
    line.len() >= 256 && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}
