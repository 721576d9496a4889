//! Chooses how much of the span the summariser is shown, and divides that among requests.

use std::collections::VecDeque;

use pi_session::tokens::estimate;

use super::book::Notebook;
use super::view::{self, DETAILS, Item, REVISIT, View};
use crate::span::Span;
use crate::text::{clean, clip, fair_cap, head_within, quoted};

/// A span that needs more requests or tokens than this is shown in less detail.
const MOST_REQUESTS: usize = 12;
const MOST_VIEW_TOKENS: usize = 200_000;
/// The most that is shown of what only someone else's summary covers.
const REVISIT_TOKENS: usize = 60_000;

/// What one request covers.
#[derive(Clone, Debug, Default)]
pub struct Stretch {
    pub record: String,
    pub tokens: usize,
    /// The id of its last entry.
    pub through: String,
    /// How long its notes may be.
    pub allowance: usize,
}

/// The record: one stretch of up to `single` tokens if it fits in good detail, else several of up to `each`.
pub fn stretches(span: &Span, book: &Notebook, single: usize, each: usize) -> VecDeque<Stretch> {
    let start = span.reach(book);
    let mut view = View::new(span, start);
    let sizes = DETAILS.map(|detail| (start..span.cut).map(|at| view.size(at, detail)).sum::<usize>());
    let most = MOST_VIEW_TOKENS.min(each * (MOST_REQUESTS - 2));
    let in_one = sizes[..3].iter().position(|&size| size <= single.min(MOST_VIEW_TOKENS) * 9 / 10);
    let level = in_one.or(sizes.iter().position(|&size| size <= most)).unwrap_or(DETAILS.len() - 1);
    let mut items = view.items(start..span.cut, DETAILS[level], MOST_VIEW_TOKENS.min(most.max(single)));
    let spare = single.saturating_sub(items.iter().map(|item| item.tokens).sum());
    // Someone else's summary was not written to carry everything, so what was said and changed under it is shown once more.
    items.splice(..0, view.items(span.own_reach(book).min(start)..start, REVISIT, REVISIT_TOKENS.min(spare / 2)));
    let fits = items.iter().map(|item| item.tokens).sum::<usize>() <= single;
    split(span, &items, if fits { single } else { each })
}

/// The user's corrections to the notes, and the user's words in the kept tail.
pub fn asides(span: &Span, start: usize, budget: usize) -> String {
    if span.is_left {
        return String::new();
    }
    let listed = |title: &str, lines: Vec<String>| match lines.is_empty() {
        true => String::new(),
        false => format!("{title}\n<record>\n{}\n</record>\n\n", lines.join("\n")),
    };
    let edited = |lines: Vec<&str>| {
        Vec::from_iter((!lines.is_empty()).then(|| quoted(&clip(&clean(&lines.join("\n")), budget / 4))))
    };
    let later: Vec<_> =
        (span.cut..span.history.len()).filter_map(|at| span.facts.speech(at)).filter(|it| it.is_users()).collect();
    let later = &later[later.len().saturating_sub(budget / 100)..];
    let cap = fair_cap(later.iter().map(|speech| speech.tokens), budget / 3).min(1000);
    listed(
        "The user added these lines to earlier notes; they stay beside yours:",
        edited(span.corrections.added.iter().map(|it| &**it).collect()),
    ) + &listed(
        "The user took these lines out of earlier notes; do not bring them back:",
        edited(span.corrections.removed_since(start)),
    ) + &listed(
        "The user said this after the record ends. It stays in the agent's view, so do not report it; only strike, and \
            leave out of Wishes and Next steps, what it overturns:",
        later.iter().map(|speech| view::spoken(speech, cap)).collect(),
    )
}

/// Fills stretches of `room` tokens in order.
fn split(span: &Span, items: &[Item], room: usize) -> VecDeque<Stretch> {
    let id_before = |position: usize| position.checked_sub(1).map_or("", |last| span.history.id(last)).to_owned();
    let (mut stretches, mut stretch) = (VecDeque::new(), Stretch::default());
    for item in items {
        for (piece, tokens) in pieces(item, room) {
            if stretch.tokens + tokens > room && stretch.tokens > 0 {
                stretches.push_back(Stretch { through: id_before(item.position), ..std::mem::take(&mut stretch) });
            }
            stretch.record += &piece;
            stretch.tokens += tokens;
        }
    }
    stretches.push_back(Stretch { through: id_before(span.cut), ..stretch });
    stretches
}

/// An entry that no stretch could hold is parted between lines or sentences.
fn pieces(item: &Item, room: usize) -> Vec<(String, usize)> {
    if item.tokens <= room {
        return vec![(item.text.clone(), item.tokens)];
    }
    let (mut pieces, mut rest) = (Vec::new(), item.text.as_str());
    while !rest.is_empty() {
        let piece = head_within(rest, room.saturating_sub(10).max(10));
        let end = piece.rfind(['\n', '.']).filter(|end| *end > piece.len() / 2 && piece.len() < rest.len());
        let piece = end.map_or(piece, |end| &piece[..=end]);
        let text = format!("{}{}\n", if pieces.is_empty() { "" } else { "(goes on) " }, piece.trim());
        pieces.push((text, estimate(piece) + 5));
        rest = &rest[piece.len()..];
    }
    pieces
}
