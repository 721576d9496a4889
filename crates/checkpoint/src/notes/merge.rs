//! Which chapters to merge when the notes are too long.
//!
//! Each merge loses something. So like is merged with like, as in a counter: fresh chapters with one another while
//! that frees enough, and only then those that have been merged before.

use std::ops::Range;

use pi_session::tokens::estimate;
use rustc_hash::FxHashSet;

use crate::stored::Chapter;
use crate::words::each_word;

/// A text is never rewritten more often. After that it stays as it is while there is room, and then goes to recall.
pub const MOST_MERGES: usize = 6;
/// A merged chapter is a third of its parts, and at most a seventh of the notes.
const SHRINKS_BY: usize = 3;
const ONE_IN: usize = 7;
const LEAST_TOKENS: usize = 150;

#[derive(Clone, Debug)]
pub struct Merge {
    /// Indexes of chapters.
    pub chapters: Range<usize>,
    /// The size to ask for.
    pub tokens: usize,
}

/// The least merge that frees `excess` tokens, or else the one that frees most. The newest chapter stays whole, and
/// the others must fit in a request of `room` tokens.
pub fn choose(chapters: &[Chapter], excess: usize, budget: usize, room: usize) -> Option<Merge> {
    let older = &chapters[..chapters.len().saturating_sub(1)];
    let mut best: Option<(usize, Merge)> = None;
    for merges in 0..MOST_MERGES {
        let (start, mut total) = (older.iter().rposition(|it| it.merges > merges).map_or(0, |at| at + 1), 0);
        for (last, chapter) in older.iter().enumerate().skip(start) {
            total += estimate(&chapter.text);
            let tokens = (total / SHRINKS_BY).min(budget / ONE_IN).max(LEAST_TOKENS);
            let has_partner = last == start && last + 1 < older.len();
            if total > room {
                break;
            } else if total < 2 * tokens {
                continue;
            }
            let (freed, merge) = (total - tokens, Merge { chapters: start..last + 1, tokens });
            if freed >= excess && !has_partner {
                return Some(merge);
            }
            best = best.filter(|(most, _)| *most >= freed).or(Some((freed, merge)));
        }
    }
    best.map(|(_, merge)| merge)
}

impl Merge {
    /// Whether a text can stand for these chapters: it is shorter, not a stub, and made mostly of their words.
    pub fn accepts(&self, chapters: &[Chapter], text: &str) -> bool {
        let sources = &chapters[self.chapters.clone()];
        let total: usize = sources.iter().map(|chapter| estimate(&chapter.text)).sum();
        let (mut theirs, mut ours) = (FxHashSet::default(), FxHashSet::default());
        sources.iter().for_each(|chapter| each_word(&chapter.text, |_, word| _ = theirs.insert(word.to_owned())));
        each_word(text, |_, word| _ = ours.insert(word.to_owned()));
        let is_one_of_them = sources.iter().any(|chapter| chapter.text == text);
        (self.tokens / 4..total * 9 / 10).contains(&estimate(text))
            && 2 * ours.intersection(&theirs).count() >= ours.len()
            && !is_one_of_them
    }
}
