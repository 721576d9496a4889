//! The notes as they stand in a checkpoint.

use pi_session::tokens::estimate;

use super::remarks::Remarks;
use crate::section::{Room, Section, cost};
use crate::span::Span;
use crate::stored::{Notes, Remark};
use crate::text::{clip, fair_cap};

/// For a title, a reference and the mark of a cut.
const TITLE_TOKENS: usize = 40;

/// The section within `budget`, and the facts that were put beside its lines.
pub fn section(span: &Span, notes: &Notes, budget: usize) -> (Section, Vec<Remark>) {
    let reach = span.reach(Some(notes));
    let is_current = span.history.tokens(reach..span.cut) == 0;
    let end = span.history.position(notes.through());
    let heading = match end {
        _ if is_current => "Notes (written by a model)".to_owned(),
        Some(end) => {
            format!("Older notes (written by a model; they end at{} and know nothing later)", span.reference(end))
        }
        None => "Older notes (written by a model before the conversation below)".to_owned(),
    };
    let (state, next_steps) = match is_current {
        true => ("State", "Next steps"),
        false => ("State back then", "Plans back then (past: later work may have done or dropped them)"),
    };
    let was_redirected = (reach..span.cut).any(|position| span.facts.is_request(position));

    let (mut remarks, mut parts) = (Remarks::new(span), Vec::new());
    for (index, chapter) in notes.chapters.iter().enumerate() {
        let title = match index {
            _ if notes.chapters.len() == 1 => "What happened".to_owned(),
            0 => "What happened, part 1 (a later part overrides an earlier one)".to_owned(),
            _ => format!("What happened, part {}", index + 1),
        };
        parts.push((title, remarks.add(&chapter.text, span.history.position(&chapter.through), false)));
    }
    parts.push(("The user's standing wishes".to_owned(), remarks.add(&notes.wishes, end, true)));
    parts.push((state.to_owned(), remarks.add(&notes.state, end, false)));
    parts.extend((!was_redirected).then(|| (next_steps.to_owned(), remarks.add(&notes.next_steps, end, false))));
    let unheaded = remarks.add(&notes.unheaded, span.cut.checked_sub(1), false);
    let unheaded = unheaded.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n");
    parts.push((
        "A model's answer when asked for notes on what followed (none of it is the user's)".to_owned(),
        unheaded,
    ));
    parts.retain(|(_, text)| !text.is_empty());

    let room = Room::under(&heading, budget).left().saturating_sub(TITLE_TOKENS * parts.len());
    let cap = fair_cap(parts.iter().map(|(_, text)| cost(text)), room);
    let items = parts.iter().map(|(title, text)| match estimate(text) < cap {
        true => format!("### {title}\n{text}"),
        false => format!("### {title} (shortened; recall finds the rest)\n{}", clip(text, cap)),
    });
    let section = Section::within(&heading, budget, items);
    let mut remarks = remarks.made;
    remarks.retain(|remark| section.text.contains(&remark.fact));
    (section, remarks)
}
