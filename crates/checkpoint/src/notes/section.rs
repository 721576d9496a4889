//! The notes as they stand in a checkpoint.

use super::book::{Notebook, PART, Present, numbers, title};
use super::remark;
use crate::section::{Room, Section, cost};
use crate::span::Span;
use crate::stored::{Chapter, Remark};
use crate::text::{clip, fair_cap, reference};

/// For a title with its references.
pub const TITLE_TOKENS: usize = 30;
/// A chapter that would be cut to less is left to recall.
const LEAST_TOKENS: usize = 120;

/// The section within `budget`, and the fact beside State. Lessons have their share of `full_budget`.
pub fn section(span: &Span, book: &Notebook, budget: usize, full_budget: usize) -> (Section, Option<Remark>) {
    let is_current = span.history.tokens(span.reach(book)..span.cut) == 0;
    let heading = match span.history.position(book.through()) {
        _ if is_current => {
            "Notes (written by a model from the conversation; a later part overrides an earlier one)".into()
        }
        Some(end) => {
            format!("Older notes (written by a model; they end at{} and know nothing later)", span.reference(end))
        }
        None => "Older notes (written by a model before the conversation below)".to_owned(),
    };
    let is_now = |present: &Present| is_current && present.part == book.parts();
    let mut state = book.state.text.clone();
    let remark = is_now(&book.state).then(|| remark::on_state(span, &state)).flatten();
    let shown =
        remark.iter().map(|it| span.corrections.apply(span.cut.saturating_sub(1), format!("(Record: {})", it.fact)));
    state.extend(shown.filter(|line| !line.is_empty()).map(|line| format!("\n{line}")));

    let planned = span.history.position(&book.next_steps.through).map_or(span.start, |last| last + 1);
    let was_redirected = (planned..span.cut).any(|position| span.facts.is_request(position));
    let title = |present: &Present, now: &str, past: &str| match is_now(present) {
        true => now.to_owned(),
        false => format!("{past}, at the end of part {}", present.part),
    };
    let mut others = vec![
        ("Lessons (a model's words, not the user's)".to_owned(), book.list.lessons(full_budget)),
        (title(&book.state, "State", "State back then"), state),
        (
            title(&book.next_steps, "Next steps", "Plans back then (past: later work may have done or dropped them)"),
            if was_redirected { String::new() } else { book.next_steps.text.clone() },
        ),
        (
            "A model's answer when asked for notes on what followed (none of it is the user's)".to_owned(),
            book.unheaded.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n"),
        ),
    ];
    others.retain(|(_, text)| !text.is_empty());

    // Those and the newest chapter share the room. Older chapters get what is left, the newer first.
    let mut room = Room::under(&heading, budget.saturating_sub(TITLE_TOKENS));
    let sizes = others.iter().map(|(_, text)| text).chain(book.chapters.last().map(|it| &it.text));
    let cap = fair_cap(sizes.map(|text| cost(text) + TITLE_TOKENS), room.left());
    let others: Vec<_> = others.iter().filter_map(|(title, text)| item(title, text, cap, &mut room)).collect();
    let mut chapters = Vec::new();
    for (age, chapter) in book.chapters.iter().rev().enumerate() {
        let has_room = age == 0 || room.left() >= cost(&chapter.text).min(LEAST_TOKENS) + TITLE_TOKENS;
        match has_room.then(|| item(&chapter_title(span, chapter), &chapter.text, room.left(), &mut room)).flatten() {
            Some(item) => chapters.push(item),
            None if budget < 3 * TITLE_TOKENS => break,
            None => {
                chapters.push(format!("### Left to recall: {}", parts(1, numbers(chapter).1)));
                break;
            }
        }
    }
    let section = Section::whole(&heading, chapters.into_iter().rev().chain(others));
    let remark = remark.filter(|remark| section.text.contains(&remark.fact));
    (section, remark)
}

/// A titled text of at most `cap` tokens, if there is room for it.
fn item(title: &str, text: &str, cap: usize, room: &mut Room) -> Option<String> {
    let mut item = format!("### {title}\n{text}");
    if cost(&item) > cap {
        let title = format!("### {title}, shortened; recall finds the rest\n");
        item = format!("{title}{}", clip(text, cap.checked_sub(cost(&title) + 3)?));
    }
    room.take(cost(&item)).then_some(item)
}

fn chapter_title(span: &Span, chapter: &Chapter) -> String {
    let ((first, last), title) = (numbers(chapter), title(chapter));
    if chapter.merges == 0 || span.is_left { title } else { format!("{title}, condensed from {}", parts(first, last)) }
}

/// The references that open these parts as they were written.
fn parts(first: usize, last: usize) -> String {
    let [from, to] = [first, last].map(|part| reference(&format!("{PART}{part}")));
    if first == last { from } else { format!("{from} to {to}") }
}
