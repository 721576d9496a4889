//! The stretch of a branch that a checkpoint stands for.

use std::borrow::Cow;
use std::ops::Range;

use pi_session::{Entries, Message};

use crate::corrections::Corrections;
use crate::facts::Facts;
use crate::facts::action::Step;
use crate::facts::speech::Speech;
use crate::history::History;
use crate::options::Options;
use crate::stored::{Chapter, Notes};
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

    /// The new notes or else those in force, without the lines that the user took out.
    pub fn notes(&self, new: Option<&Notes>) -> Option<Notes> {
        let in_force = || self.history.details(self.entries).notes.filter(|_| !self.is_left);
        let mut notes = new.cloned().or_else(in_force)?;
        let end = self.history.position(notes.through()).unwrap_or(0);
        for text in [&mut notes.wishes, &mut notes.state, &mut notes.next_steps, &mut notes.unheaded] {
            *text = self.corrections.apply(end, std::mem::take(text));
        }
        for Chapter { text, through, .. } in &mut notes.chapters {
            *text = self.corrections.apply(self.history.position(through).unwrap_or(0), std::mem::take(text));
        }
        Some(notes)
    }

    /// The first position in the span that the notes do not cover, or the cut.
    pub fn reach(&self, notes: Option<&Notes>) -> usize {
        notes.and_then(|notes| self.history.reach(notes)).unwrap_or(0).clamp(self.start, self.cut)
    }

    /// The same for the chapters that were written to our prompt.
    pub fn own_reach(&self, notes: Option<&Notes>) -> usize {
        let own = notes.and_then(|notes| notes.chapters.iter().rfind(|chapter| !chapter.is_foreign));
        own.and_then(|it| self.history.position(&it.through)).map_or(0, |last| last + 1).clamp(self.start, self.cut)
    }
}
