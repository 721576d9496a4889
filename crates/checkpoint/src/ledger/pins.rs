//! What the user has told every checkpoint to carry: pins, and the lines that corrections added.

use pi_session::tokens::estimate;

use crate::corrections::Corrections;
use crate::history::History;
use crate::options::Budget;
use crate::section::{Section, cost};
use crate::stored::{Correction, Pin};
use crate::text::{clean, inert};

/// Why a pin or a correction is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is about {tokens} tokens and there is room for {room}")]
pub struct TooLarge {
    /// Its estimated size.
    pub tokens: usize,
    /// What the others of its kind leave.
    pub room: usize,
}

/// Checks that `text` can be pinned: pins together may take half of the room for the user's words.
pub fn check_pin(history: &History, text: &str, budget: Budget) -> Result<(), TooLarge> {
    let taken = history.pins().iter().map(|pin| estimate(&fenced(&pin.text))).sum();
    fit(estimate(&fenced(text)), taken, budget.words / 2)
}

/// Checks that later checkpoints can carry all that a correction adds: such lines may take a third of that room.
pub fn check_correction(history: &History, correction: &Correction, budget: Budget) -> Result<(), TooLarge> {
    let size = |lines: &[String]| lines.iter().map(|line| cost(&item(line))).sum::<usize>();
    let mut all = history.corrections();
    all.push(history.len(), correction);
    fit(size(&correction.added), size(&all.added) - size(&correction.added), budget.words / 3)
}

pub fn pinned(pins: &[Pin]) -> Section {
    Section::whole("Pinned by the user", pins.iter().map(|pin| fenced(&pin.text)))
}

pub fn corrected(corrections: &Corrections) -> Section {
    // Masked together, since a credential may span lines.
    let added = clean(&corrections.added.join("\n")).into_owned();
    Section::whole(
        "The user's corrections to an earlier checkpoint (they outrank what came before them)",
        added.lines().map(item),
    )
}

fn fit(tokens: usize, taken: usize, most: usize) -> Result<(), TooLarge> {
    let room = most.saturating_sub(taken);
    if tokens <= room { Ok(()) } else { Err(TooLarge { tokens, room }) }
}

fn item(line: &str) -> String {
    format!("- {}", inert(line.trim_start().trim_start_matches("- ")))
}

/// A pin cannot be escaped, so it stands in a fence that nothing in it can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}
