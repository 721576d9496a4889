//! The notes in force: the sum of what each compaction added.

use std::collections::BTreeMap;

use pi_session::tokens::estimate;
use pi_session::{Body, Entries};

use super::list::List;
use super::quotes::UsersWords;
use crate::corrections::Corrections;
use crate::history::{Added, History};
use crate::stored::{Chapter, Notes};

#[derive(Clone, Debug, Default)]
pub struct Notebook {
    /// Oldest first, each with the numbers of its parts.
    pub chapters: Vec<Chapter>,
    pub list: List,
    pub state: Present,
    pub next_steps: Present,
    pub unheaded: String,
    /// The position of the compaction that holds each part as it was written.
    originals: BTreeMap<usize, usize>,
}

/// A text about how things stood.
#[derive(Clone, Debug, Default)]
pub struct Present {
    pub text: String,
    /// The part at whose end it was written, and the id of that part's last entry.
    pub part: usize,
    pub through: String,
}

impl Notebook {
    pub fn in_force(history: &History, entries: &dyn Entries) -> Self {
        let mut book = Self::default();
        for (position, added) in history.additions() {
            let from_summary;
            let notes = match added {
                Added::Nothing => continue,
                Added::Notes(notes) => notes,
                Added::Summary { cut } => {
                    let Body::Compaction(compaction) = &entries.get(position).body else { continue };
                    // Such a summary is made from the one before it.
                    book.chapters.pop_if(|last| last.is_foreign);
                    let through = cut.checked_sub(1).map_or("", |last| history.id(last));
                    from_summary = Notes::from_summary(&compaction.summary, through);
                    &from_summary
                }
            };
            let known = if notes.is_whole() { 0 } else { book.parts() };
            book.add_stored(history, notes);
            book.originals.extend((known + 1..=book.parts()).map(|part| (part, position)));
        }
        book
    }

    /// Adds what was written for one compaction.
    pub fn add_stored(&mut self, history: &History, notes: &Notes) {
        let end = history.position(notes.through()).unwrap_or(0);
        if notes.is_whole() {
            let words = UsersWords::of(history, 0..end + 1, &Corrections::default());
            *self = Self { list: List::of_wishes(&notes.wishes, &words, end), ..Self::default() };
        }
        self.list.forget_struck();
        self.list.add(notes, |id| history.position(id), end);
        self.add_chapters(notes);
    }

    pub fn add_chapters(&mut self, notes: &Notes) {
        for chapter in &notes.chapters {
            let (first, last) = chapter.parts.unwrap_or((self.parts() + 1, self.parts() + 1));
            let from = self.chapters.iter().position(|it| numbers(it).0 == first);
            let to = self.chapters.iter().position(|it| numbers(it).1 == last && it.through == chapter.through);
            let chapter = Chapter { parts: Some((first, last)), ..chapter.clone() };
            match from.zip(to) {
                _ if chapter.merges == 0 => self.chapters.push(chapter),
                Some((from, to)) if from <= to => drop(self.chapters.splice(from..=to, [chapter])),
                // Its parts lie before a break in the file, and the summary at that break stands for them.
                _ => {}
            }
        }
        let (part, through) = (self.parts(), self.through().to_owned());
        for (present, text) in [(&mut self.state, &notes.state), (&mut self.next_steps, &notes.next_steps)] {
            if let Some(text) = text {
                *present = Present { text: text.clone(), part, through: through.clone() };
            }
        }
        self.unheaded.clone_from(&notes.unheaded);
    }

    /// Leaves out what the user took out, and what has been hidden since.
    pub fn correct(&mut self, history: &History, corrections: &Corrections) {
        let correct = |text: &mut String, through: &str| {
            *text = corrections.apply(history.position(through).unwrap_or(0), std::mem::take(text));
        };
        let end = self.through().to_owned();
        correct(&mut self.unheaded, &end);
        [&mut self.state, &mut self.next_steps].into_iter().for_each(|it| correct(&mut it.text, &it.through));
        self.chapters.iter_mut().for_each(|it| correct(&mut it.text, &it.through));
        self.list.correct(history, corrections);
    }

    /// The number of the newest part.
    pub fn parts(&self) -> usize {
        self.chapters.last().map_or(0, |chapter| numbers(chapter).1)
    }

    /// The id of the last entry that the chapters cover, or empty.
    pub fn through(&self) -> &str {
        self.chapters.last().map_or("", |chapter| &chapter.through)
    }

    /// The size of State and Next steps.
    pub fn present_tokens(&self) -> usize {
        estimate(&self.state.text) + estimate(&self.next_steps.text)
    }

    /// The position of the entry behind a reference such as `part-3`.
    pub fn original(&self, id: &str) -> Option<usize> {
        self.originals.get(&id.strip_prefix(PART)?.parse().ok()?).copied()
    }
}

/// How the reference to a part starts.
pub const PART: &str = "part-";

/// The first and the last part of a chapter in a notebook.
pub fn numbers(chapter: &Chapter) -> (usize, usize) {
    chapter.parts.unwrap_or_default()
}

/// Such as `Parts 1 to 3`. A part keeps its number, so that later notes can refer to it.
pub fn title(chapter: &Chapter) -> String {
    match numbers(chapter) {
        (first, last) if first == last => format!("Part {first}"),
        (first, last) => format!("Parts {first} to {last}"),
    }
}
