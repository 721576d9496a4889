//! One headed part of a checkpoint, built within a budget.

use pi_session::tokens::estimate;

#[derive(Default)]
pub struct Section {
    /// Empty if it has no item.
    pub text: String,
    pub tokens: usize,
}

/// What is left of a budget.
pub struct Room(usize);

impl Section {
    /// A section with every item that is not empty.
    pub fn whole(heading: &str, items: impl IntoIterator<Item = String>) -> Self {
        let body: String = items.into_iter().filter(|it| !it.is_empty()).flat_map(|it| ["\n".to_owned(), it]).collect();
        if body.is_empty() { Self::default() } else { Self::of(format!("## {heading}{body}")) }
    }

    /// A section with each item that still fits.
    pub fn within(heading: &str, budget: usize, items: impl IntoIterator<Item = String>) -> Self {
        let mut room = Room::under(heading, budget);
        Self::whole(heading, items.into_iter().filter(|item| room.take(cost(item))))
    }

    pub fn of(text: String) -> Self {
        Self { tokens: cost(&text), text }
    }
}

impl Room {
    pub fn of(tokens: usize) -> Self {
        Self(tokens)
    }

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
