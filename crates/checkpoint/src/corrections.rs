//! What the user's edits of earlier checkpoints add up to.

use rustc_hash::FxHashMap;

use crate::stored::Correction;

/// How a line of the conversation starts in a checkpoint.
pub const USER: &str = "User: ";
pub const ANSWER: &str = "User, through a question tool: ";
pub const RELAYED: &str = "Relayed by an extension, not typed by the user: ";
pub const SAID: &str = "Assistant said: ";
/// In stored corrections only.
const CLAIMED: &str = "Assistant's claim: ";
pub const LEFT_BRANCH: &str = "Summary of a branch that was left: ";
/// A shorter line within an item, such as a closing bracket, is not told from its like in other items.
const DISTINCT_BYTES: usize = 8;

#[derive(Default)]
pub struct Corrections {
    /// The lines that later checkpoints carry.
    pub added: Vec<String>,
    /// Each line that was taken out, with the position of that edit.
    removed: FxHashMap<String, usize>,
}

impl Corrections {
    /// Applies a later correction.
    pub fn push(&mut self, position: usize, Correction { removed, added }: &Correction) {
        self.added.retain(|line| !removed.iter().chain(added).any(|other| bare(other) == bare(line)));
        self.added.extend_from_slice(added);
        self.removed.extend(removed.iter().map(|line| (bare(line).to_owned(), position)));
    }

    /// The lines that were taken out at or after `position` and not put back, in a fixed order.
    pub fn removed_since(&self, position: usize) -> Vec<&str> {
        let lines = self.removed.iter().filter(|(_, at)| **at >= position).map(|(line, _)| line.as_str());
        let mut lines: Vec<_> = lines.filter(|line| self.added.iter().all(|it| bare(it) != *line)).collect();
        lines.sort_unstable();
        lines
    }

    /// A text about the entry at `position`, without the lines that the user took out since.
    pub fn apply(&self, position: usize, text: String) -> String {
        if self.removed.is_empty() {
            return text;
        }
        let mut follows_removed = false;
        let stays = |line: &&str| {
            let is_vague = line.starts_with(' ') && bare(line).len() < DISTINCT_BYTES && !follows_removed;
            let is_frame = line.starts_with("####") || line.starts_with("```");
            follows_removed = !is_vague && !is_frame && self.removed.get(bare(line)).is_some_and(|at| position <= *at);
            !follows_removed
        };
        text.lines().filter(stays).collect::<Vec<_>>().join("\n")
    }
}

/// A line without its indentation, bullet, speaker and reference, which is how lines are compared.
fn bare(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '\t', '-', '#', '>']);
    let speakers = [USER, ANSWER, RELAYED, SAID, CLAIMED, LEFT_BRANCH];
    let line = speakers.iter().find_map(|speaker| line.strip_prefix(speaker)).unwrap_or(line);
    line.rsplit_once(" [ref ").map_or(line, |(start, _)| start).trim_end()
}
