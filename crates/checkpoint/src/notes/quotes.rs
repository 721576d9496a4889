//! Finds the user's own words behind a line that a model wrote.
//!
//! What is found is always whole sentences of the user's, so a model cannot turn "never push" into "push".

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::parts::numbered;
use crate::corrections::Corrections;
use crate::history::History;
use crate::stored::Quote;
use crate::text::{one_line, sentences};
use crate::words::{distinct_words, each_word, letters};

/// Only this much of the user's newest words is searched.
const SEARCHED_BYTES: usize = 512 << 10;
/// Fewer bytes of letters, as in "yes", point to nothing.
const LEAST_LETTERS: usize = 6;
/// A longer passage is no wish, but a text to work from.
const MOST_BYTES: usize = 1200;
/// A line without a quotation points to a sentence of so many words or more, if it has three quarters of it.
const LEAST_WORDS: usize = 3;
const SPEAKER_BYTES: usize = 24;
const BULLETS: [char; 3] = ['-', '*', '•'];
/// Between the line that introduces a list and one of its items.
const GAP: &str = " … ";
const MARKS: &[char] = &['"', '“', '”', '„', '«', '»', '「', '」', '『', '』'];

/// The user's messages and answers, newest first.
#[derive(Clone, Debug, Default)]
pub struct UsersWords(Vec<Said>);

#[derive(Clone, Debug)]
struct Said {
    position: usize,
    id: String,
    text: String,
    letters: std::sync::OnceLock<String>,
}

/// A line of a model's, with what it points to.
pub struct Found {
    pub position: usize,
    pub quote: Quote,
    /// The letters by which it was found.
    pub key: String,
    /// Whether those are all the letters of its sentences.
    pub is_whole: bool,
    /// What else the line says.
    pub rest: String,
}

impl UsersWords {
    pub fn of(history: &History, range: Range<usize>, corrections: &Corrections) -> Self {
        let (range, mut bytes) = (range.start..range.end.min(history.len()), 0);
        let speeches = range.rev().filter_map(|at| Some((at, history.facts.speech(at).filter(|it| it.is_users())?)));
        let newest = speeches.take_while(|(_, speech)| {
            bytes += speech.text.len();
            bytes <= SEARCHED_BYTES
        });
        let said = newest.map(|(position, speech)| Said {
            position,
            id: history.id(position).to_owned(),
            text: unwrapped(&corrections.apply(position, speech.text.clone())),
            letters: Default::default(),
        });
        Self(said.collect())
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.0.iter().find(|said| said.id == id).map(|said| said.position)
    }

    /// The words that the line quotes, from the position `from` on.
    pub fn quoted(&self, line: &str, from: usize) -> Option<Found> {
        // A line without marks may be a quotation by itself, and marks may nest.
        let quotations = line.split(MARKS).skip(usize::from(line.contains(MARKS))).step_by(2);
        let mut pieces: Vec<&str> = quotations.flat_map(|it| it.split("...")).flat_map(|it| it.split('…')).collect();
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        let whole = line.find(MARKS).zip(line.rfind(MARKS)).map(|(first, last)| &line[first..last]);
        whole.into_iter().chain(pieces.into_iter().take(8)).find_map(|piece| {
            let key = Some(letters(piece)).filter(|key| key.len() >= LEAST_LETTERS)?;
            let later = self.0.iter().take_while(|said| said.position >= from);
            let holders = later.filter_map(|said| Some((said, said.around(&key)?)));
            // The newest sentence that it is most of, or else the shortest.
            let (said, words) = holders.min_by_key(|(_, words)| letters(words).len().max(2 * key.len()))?;
            // One word in quotation marks is a name.
            let is_quotation = distinct_words(piece).len() > 1 || letters(words) == key;
            said.found(words, &key, &without(line, piece)).filter(|_| is_quotation)
        })
    }

    /// The same, or else the sentence that the line has most of, for a model that does not quote.
    pub fn behind(&self, line: &str) -> Option<Found> {
        self.quoted(line, 0).or_else(|| {
            let mut words = FxHashSet::default();
            each_word(line, |_, word| _ = words.insert(word.to_owned()));
            let shared = |sentence: &str| {
                let (mut count, mut all, mut shared) = (0, 0, 0);
                each_word(sentence, |_, word| {
                    let size = word.len();
                    (count, all, shared) = (count + 1, all + size, shared + size * usize::from(words.contains(word)));
                });
                (count >= LEAST_WORDS && 4 * shared >= 3 * all).then_some(shared)
            };
            let all = self.0.iter().rev().flat_map(|said| sentences(&said.text).map(move |it| (said, it)));
            let (_, said, sentence) =
                all.filter_map(|(said, it)| Some((shared(it)?, said, it))).max_by_key(|(shared, ..)| *shared)?;
            said.found(sentence, &letters(sentence), line)
        })
    }
}

impl Said {
    /// The sentences whose letters hold `key`.
    fn around(&self, key: &str) -> Option<&str> {
        let at = self.letters.get_or_init(|| letters(&self.text)).find(key)?;
        let (mut start, mut end, mut passed) = (0, 0, 0);
        for sentence in sentences(&self.text) {
            (end, passed) = (end + sentence.len(), passed + letters(sentence).len());
            if passed <= at {
                start = end;
            } else if passed >= at + key.len() {
                break;
            }
        }
        Some(&self.text[start..end])
    }

    /// What introduces the line of `words`, which are a part of the text: an item may stand under "Never do this:".
    fn lead_in(&self, words: &str) -> Option<&str> {
        let start = words.as_ptr().addr() - self.text.as_ptr().addr();
        let (above, _) = self.text[..start].rsplit_once('\n')?;
        let own = self.text[above.len() + 1..].lines().next()?;
        let indent = |line: &str| line.len() - line.trim_start().len();
        let is_item = |line: &str| line.trim_start().starts_with(BULLETS) || numbered(line.trim_start()).0.is_some();
        let is_of_list =
            |line: &str| is_item(own) && (indent(line) > indent(own) || (indent(line) == indent(own) && is_item(line)));
        let line = above.lines().rfind(|line| !line.trim().is_empty() && !is_of_list(line))?;
        let introduces = line.trim_end_matches([' ', '*']).ends_with([':', '：']) || line.starts_with('#');
        sentences(line).last().filter(|_| introduces)
    }

    fn found(&self, words: &str, key: &str, rest: &str) -> Option<Found> {
        let bare = |text: &str| one_line(text.trim_start_matches([' ', '#']).trim_start_matches(BULLETS));
        let is_whole = letters(words) == key;
        let words = self.lead_in(words).into_iter().chain([words]).map(bare).collect::<Vec<_>>().join(GAP);
        let rest = rest.trim_start_matches(|c: char| MARKS.contains(&c) || " *:：.,;-–—…".contains(c));
        let rest = if letters(&words).contains(&letters(rest)) { "" } else { rest };
        let quote = Quote { entry: self.id.clone(), words };
        (quote.words.len() <= MOST_BYTES).then(|| Found {
            position: self.position,
            quote,
            key: key.into(),
            is_whole,
            rest: one_line(rest),
        })
    }
}

/// Whether an extension has since edited these words out of their message.
pub fn is_hidden(quote: &Quote, history: &History) -> bool {
    let edited = history.position(&quote.entry).filter(|at| history.outlines()[*at].hidden_by.is_some());
    let text = |at| history.facts.speech(at).map(|speech| one_line(&speech.text)).unwrap_or_default();
    edited.is_some_and(|at| !quote.words.split(GAP).all(|words| text(at).contains(words)))
}

/// The line without a piece of it and the marks around that.
fn without(line: &str, piece: &str) -> String {
    let (before, after) = line.split_once(piece).unwrap_or((line, ""));
    // A word or two before a quotation only say who spoke.
    let before = if before.len() <= SPEAKER_BYTES { "" } else { before.trim_end_matches(MARKS) };
    format!("{before}{}", after.trim_start_matches(MARKS))
}

/// A line that starts with a small letter goes on with the sentence above it.
fn unwrapped(text: &str) -> String {
    let joint = |line: &str| if line.trim_start().starts_with(char::is_lowercase) { " " } else { "\n" };
    text.lines().flat_map(|line| [joint(line), line]).skip(1).collect()
}
