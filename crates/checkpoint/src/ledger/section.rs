//! One headed part of a checkpoint, built within a budget.

use std::collections::HashSet;

use pi_session::tokens::estimate;

use super::Fate;
use crate::text::bare;

const DISTINCT_BYTES: usize = 8;

#[derive(Default)]
pub struct Section {
    /// Empty if it has no item.
    pub text: String,
    pub tokens: usize,
    pub fate: Fate,
}

/// What is left of a budget.
pub struct Room(usize);

impl Section {
    /// A section with every item.
    pub fn whole(heading: &str, items: impl IntoIterator<Item = String>) -> Self {
        let body: String = items.into_iter().flat_map(|item| ["\n".to_owned(), item]).collect();
        if body.is_empty() { Self::default() } else { Self::of(format!("## {heading}{body}")) }
    }

    /// A section with each item that still fits.
    pub fn within(heading: &str, budget: usize, items: impl IntoIterator<Item = String>) -> Self {
        let mut room = Room::under(heading, budget);
        Self::whole(heading, items.into_iter().filter(|item| room.take(cost(item))))
    }

    pub fn of(text: String) -> Self {
        Self { tokens: cost(&text), text, fate: Fate::default() }
    }

    pub fn with(self, fate: Fate) -> Self {
        Self { fate, ..self }
    }

    /// Takes out the lines that the user removed from an earlier checkpoint.
    pub fn remove_lines(&mut self, removed: &[String]) {
        let Some((heading, body)) = self.text.split_once('\n').filter(|_| !removed.is_empty()) else { return };
        let removed: HashSet<&str> = removed.iter().map(|line| bare(line)).collect();
        let is_tag = |line: &str| line.starts_with("</");
        let mut follows_removed = false;
        let stays = |line: &&str| {
            // A short line within an item, such as a closing bracket, is not told from its like in other items.
            let is_vague = line.starts_with(' ') && bare(line).len() < DISTINCT_BYTES && !follows_removed;
            follows_removed = !is_tag(line) && !is_vague && removed.contains(bare(line));
            !follows_removed
        };
        let kept: Vec<&str> = body.lines().filter(stays).collect();
        let is_empty = kept.iter().all(|line| is_tag(line));
        *self = if is_empty { Self::default() } else { Self::of(format!("{heading}\n{}", kept.join("\n"))) }
            .with(self.fate);
    }
}

impl Room {
    /// The room for items under a heading.
    pub fn under(heading: &str, budget: usize) -> Self {
        Self(budget.saturating_sub(cost(heading) + 3))
    }

    pub fn left(&self) -> usize {
        self.0
    }

    /// Uses `tokens`, if they are left.
    pub fn take(&mut self, tokens: usize) -> bool {
        self.0.checked_sub(tokens).map(|left| self.0 = left).is_some()
    }
}

/// The size of an item with its line break.
pub fn cost(item: &str) -> usize {
    estimate(item) + 1
}
