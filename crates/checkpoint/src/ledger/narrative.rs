//! The parts that a model wrote: the narrative, and summaries of branches that were left.

use std::collections::HashSet;

use pi_session::Role;
use pi_session::tokens::estimate;

use super::Span;
use super::section::{Room, Section};
use crate::History;
use crate::stored::{Correction, Narrative};
use crate::text::{bare, clean, clip, fair_cap, quoted, without_tags};

const BRANCHES: &str = "Branches that were tried and left (model-written)";
/// For a bullet and a reference.
const ITEM_TOKENS: usize = 16;

/// A model's text, made fit to stand in a checkpoint: no credentials, and none of our headings or tags.
pub fn shaped(text: &str) -> String {
    let mut text = clean(text).into_owned();
    // The ledger has these lists, and has them right.
    for tag in ["modified-files", "read-files"] {
        if text.trim_end().ends_with(&format!("</{tag}>")) {
            text.truncate(text.rfind(&format!("<{tag}>")).unwrap_or(text.len()));
        }
    }
    let line = |line: &str| match line.trim_start().strip_prefix("##") {
        Some(rest) if !rest.starts_with('#') => format!("###{rest}"),
        _ => line.to_owned(),
    };
    without_tags(text.trim()).lines().map(line).collect::<Vec<_>>().join("\n")
}

/// The narrative without the lines that the user removed; `None` if nothing is left.
pub fn corrected(narrative: &Narrative, correction: &Correction) -> Option<Narrative> {
    let removed: HashSet<&str> = correction.removed.iter().map(|line| bare(line)).collect();
    let text = shaped(&narrative.text);
    let lines =
        text.lines().filter(|line| line.starts_with(['#', '`']) || line.is_empty() || !removed.contains(bare(line)));
    let text = lines.collect::<Vec<_>>().join("\n");
    (!text.is_empty()).then(|| Narrative { text, through: narrative.through.clone() })
}

/// The narrative in force, as the user corrected it.
pub fn last(span: Span) -> Option<Narrative> {
    corrected(&span.history.details(span.entries).narrative?, &span.history.correction())
}

/// The position of the first entry that the narrative does not cover.
pub fn reach(history: &History, narrative: &Narrative) -> usize {
    history.position(&narrative.through).map_or(0, |last| last + 1)
}

/// The narrative and the branch summaries, within `budget` together.
pub fn sections(span: Span, narrative: Option<&Narrative>, is_new: bool, budget: usize) -> [Section; 2] {
    let wanted = narrative.map_or(0, |it| estimate(&it.text) + 4 * ITEM_TOKENS);
    let branches = branches(span, budget.saturating_sub(wanted).max(budget / 3));
    let Some(narrative) = narrative else { return [Section::default(), branches] };
    let heading = match reach(span.history, narrative) {
        reach if reach >= span.cut => "Narrative (model-written)".to_owned(),
        0 => "Narrative (model-written, and older than the rest of this checkpoint)".to_owned(),
        reach => format!("Narrative (model-written; it ends at {} and knows nothing later)", span.reference(reach - 1)),
    };
    let room = Room::under(&heading, budget.saturating_sub(branches.tokens + ITEM_TOKENS));
    let stored = span.history.compaction_in_force().filter(|_| !is_new);
    let text = match clip(&narrative.text, room.left()) {
        whole if whole == narrative.text => whole.into_owned(),
        clipped => {
            format!("{clipped} {}", stored.map_or("(recall finds the rest)".to_owned(), |at| span.reference(at)))
        }
    };
    [Section::within(&heading, budget, [text]), branches]
}

fn branches(span: Span, budget: usize) -> Section {
    let positions = (0..span.cut).rev().filter(|&at| span.history.outlines()[at].role == Some(Role::BranchSummary));
    let text = |at| Some((at, quoted(&shaped(&span.history.open(span.entries, at)?.text()))));
    let mut texts: Vec<_> = positions.filter_map(text).take(budget / (4 * ITEM_TOKENS)).collect();
    texts.reverse();
    let room = Room::under(BRANCHES, budget).left().saturating_sub(ITEM_TOKENS * texts.len());
    let cap = fair_cap(texts.iter().map(|(_, text)| estimate(text)), room);
    Section::within(
        BRANCHES,
        budget,
        texts.iter().map(|(at, text)| format!("- {} {}", span.reference(*at), clip(text, cap))),
    )
}
