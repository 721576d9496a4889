//! The part of an entry that a hit shows.

use crate::text::shorten;
use crate::words::each_word;

/// A longer line is cut down to this much around the match.
const LINE_BYTES: usize = 480;
const NEIGHBOUR_BYTES: usize = 160;

/// The matching `lines` of `text`, which are in order. A single one comes with its neighbours.
pub fn around(text: &str, lines: Vec<usize>, terms: &[String]) -> String {
    let (Some(&first), Some(&last)) = (lines.first(), lines.last()) else { return String::new() };
    let reach = usize::from(first == last);
    let from = first.saturating_sub(reach);
    let start = line_start(text, from);
    let (mut shown, mut previous) = (Vec::new(), from);
    for (number, line) in (from..=last + reach).zip(text[start..].split('\n').map(str::trim)) {
        if lines.contains(&number) {
            shown.extend((number > previous + 1).then(|| "…".to_owned()));
            shown.push(window(line, terms));
            previous = number;
        } else if reach > 0 && !line.is_empty() {
            shown.push(shorten(line, NEIGHBOUR_BYTES).into_owned());
        }
    }
    shown.join("\n")
}

/// Where the line with this number starts, or the end of the text.
pub fn line_start(text: &str, number: usize) -> usize {
    let Some(before) = number.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', text.as_bytes()).nth(before).map_or(text.len(), |at| at + 1)
}

/// The stretch of a long line that holds the most terms.
fn window(line: &str, terms: &[String]) -> String {
    if line.len() <= LINE_BYTES {
        return line.to_owned();
    }
    let reach = LINE_BYTES * 2 / 3;
    let (mut last_seen, mut best) = (vec![None; terms.len()], (0, 0));
    each_word(line, |at, word| {
        let Some(term) = terms.iter().position(|term| word == term || (term.len() >= 3 && word.contains(term))) else {
            return;
        };
        last_seen[term] = Some(at);
        let near = last_seen.iter().flatten().filter(|&&seen| at - seen <= reach);
        if near.clone().count() > best.0 {
            best = (near.clone().count(), near.min().copied().unwrap_or(at));
        }
    });
    let start = line.floor_char_boundary(best.1.saturating_sub(LINE_BYTES / 6));
    format!("{}{}", if start > 0 { "…" } else { "" }, shorten(&line[start..], LINE_BYTES))
}
