//! The stretch of a branch that a checkpoint stands for.

use std::borrow::Cow;
use std::ops::Range;

use pi_session::{Entries, Message};

use crate::corrections::Corrections;
use crate::facts::Facts;
use crate::facts::action::Step;
use crate::facts::speech::Speech;
use crate::history::History;
use crate::notes::book::Notebook;
use crate::options::Options;
use crate::stored::Notes;
use crate::text::reference;

pub struct Span<'a> {
    pub history: &'a History,
    pub entries: &'a dyn Entries,
    pub facts: &'a Facts,
    pub corrections: Corrections,
    pub start: usize,
    pub cut: usize,
    /// Whether it is a branch that is being left, which builds on nothing and which recall will not reach.
    pub is_left: bool,
}

impl<'a> Span<'a> {
    pub fn new(history: &'a History, entries: &'a dyn Entries, options: &Options) -> Self {
        let cut = options.cut.min(history.len());
        let (start, is_left) = (options.left_from.unwrap_or(0).min(cut), options.left_from.is_some());
        Self { history, entries, facts: &history.facts, corrections: history.corrections(), start, cut, is_left }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.cut
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = Step<'a>> + use<'a> {
        self.facts.steps(self.range())
    }

    pub fn speeches(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Speech)> + use<'a> {
        let facts = self.facts;
        self.range().filter_map(move |position| Some((position, facts.speech(position)?)))
    }

    pub fn open(&self, position: usize) -> Option<Cow<'a, Message>> {
        self.history.open(self.entries, position)
    }

    /// A space and a reference, if that can be opened.
    pub fn reference(&self, position: usize) -> String {
        if self.is_left { String::new() } else { format!(" {}", reference(self.history.id(position))) }
    }

    /// The notes in force with any new ones, without the lines that the user took out.
    pub fn notebook(&self, new: Option<&Notes>) -> Notebook {
        let mut book = if self.is_left { Notebook::default() } else { Notebook::in_force(self.history, self.entries) };
        new.into_iter().for_each(|notes| book.add_stored(self.history, notes));
        book.correct(self.history, &self.corrections);
        book
    }

    /// The first position in the span that the notes do not cover, or the cut.
    pub fn reach(&self, book: &Notebook) -> usize {
        self.history.position(book.through()).map_or(0, |last| last + 1).clamp(self.start, self.cut)
    }

    /// The same for the chapters that were written to our prompt.
    pub fn own_reach(&self, book: &Notebook) -> usize {
        let own = book.chapters.iter().rfind(|chapter| !chapter.is_foreign);
        own.and_then(|it| self.history.position(&it.through)).map_or(0, |last| last + 1).clamp(self.start, self.cut)
    }
}
