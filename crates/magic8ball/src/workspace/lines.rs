//! One file as numbered lines. It is masked whole first, so that no window or search can show part of a credential.

use mask::mask_in_place;
use memchr::{memchr_iter, memmem};

use super::output::{Code, MOST_BYTES, MOST_LINES, Output, Page, Range, Refusal};
use super::request::{Read, Search};
use crate::fault::require;

/// How much of a long line is shown on each side of a match.
const AROUND: usize = 200;

/// The text without its credentials, and with each line still in its place.
pub fn masked(text: &str) -> String {
    mask_in_place(text.trim_start_matches('\u{feff}')).into_owned()
}

pub fn read(text: &str, request: &Read) -> Result<Output, Refusal> {
    let skipped: usize = text.split_inclusive('\n').take(request.offset.unwrap_or(1) - 1).map(str::len).sum();
    let start = request.byte_offset.unwrap_or(0).max(skipped);
    let (start, window) = window(text, start, request.byte_length.unwrap_or(MOST_BYTES))?;
    let (mut page, mut end) = (Page::default(), start);
    let lines = window.split_inclusive('\n').take(request.limit.unwrap_or(MOST_LINES));
    for (line, number) in lines.zip(breaks(&text[..start]) + 1..) {
        let prefix = format!("{number}: ");
        let shown = line.trim_end_matches(['\n', '\r']);
        if page.add(&format!("{prefix}{shown}")) {
            end += line.len();
            continue;
        }
        // Only a line that no page could hold is split.
        if end == start {
            end += shown.floor_char_boundary(page.room() - prefix.len());
            page.add(&format!("{prefix}{}", &text[start..end]));
        }
        break;
    }
    Ok(page.output(end - start < text.len(), Some(Range { start, end, total_bytes: text.len() })))
}

pub fn search(text: &str, request: &Search) -> Result<Output, Refusal> {
    let (start, window) = window(text, request.byte_offset.unwrap_or(0), request.byte_length.unwrap_or(text.len()))?;
    let (mut page, before) = (Page::default(), breaks(&text[..start]));
    let left_out = hits(window, &request.text).find(|hit| !page.add(&format!("{}: {}", before + hit.number, hit.text)));
    let end = start + left_out.map_or(window.len(), |hit| hit.start);
    Ok(page.output(end - start < text.len(), Some(Range { start, end, total_bytes: text.len() })))
}

/// A line that holds the sought text.
pub struct Hit {
    pub number: usize,
    pub text: String,
    start: usize,
}

pub fn hits(text: &str, sought: &str) -> impl Iterator<Item = Hit> {
    let (finder, mut from, mut number) = (memmem::Finder::new(sought), 0, 0);
    std::iter::from_fn(move || {
        let at = from + finder.find(text.as_bytes().get(from..)?)?;
        let start = text[..at].rfind('\n').map_or(0, |before| before + 1);
        let end = text[at..].find('\n').map_or(text.len(), |length| at + length);
        number += breaks(&text[from..start]) + 1;
        from = end + 1;
        let first = text.ceil_char_boundary(at.saturating_sub(AROUND)).max(start);
        let last = text.floor_char_boundary(at + sought.len() + AROUND).min(end);
        let [before, after] = [first > start, last < end].map(|is_cut| if is_cut { "…" } else { "" });
        Some(Hit { number, start, text: format!("{before}{}{after}", text[first..last].trim_end_matches('\r')) })
    })
}

fn window(text: &str, start: usize, length: usize) -> Result<(usize, &str), Refusal> {
    let start = start.min(text.len());
    require(text.is_char_boundary(start), Refusal(Code::InvalidText, "byteOffset is inside a character."))?;
    Ok((start, &text[start..text.floor_char_boundary(start + length)]))
}

fn breaks(text: &str) -> usize {
    memchr_iter(b'\n', text.as_bytes()).count()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn page(text: &str, mut arguments: Value) -> Result<Output, Refusal> {
        arguments["path"] = "a".into();
        read(&masked(text), &from_value(arguments).unwrap())
    }

    #[test]
    fn line_numbers_are_the_files_own_in_any_window_and_after_a_key() {
        let text = "\u{feff}a\r\né\r\nc\r\n";
        assert_eq!(page(text, json!({"byteOffset": 3})).unwrap().text, "2: é\n3: c");
        assert_eq!(page(text, json!({"offset": 2, "limit": 1})).unwrap().text, "2: é");
        assert_eq!(page(text, json!({"byteOffset": 99})).unwrap().text, "");
        assert!(page(text, json!({"byteOffset": 4})).is_err());
        let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n".repeat(2);
        let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\nafter");
        let shown = page(&key, json!({"offset": 3})).unwrap().text;
        assert!(shown.starts_with("3: [masked]") && shown.ends_with("5: after"), "{shown}");
    }

    #[test]
    fn masking_moves_no_line_and_hides_no_other() {
        const MARK: &str = "[masked]";
        let key = "-----BEGIN PRIVATE KEY-----\r\nQ7Q7Q7Q7Q7Q7Q7Q7\r\nQ7Q7Q7Q7\r\n-----END PRIVATE KEY-----";
        let parts = [key, "password=Q7Q7Q7", "-----BEGIN PRIVATE KEY-----Q7Q7Q7Q7Q7Q7Q7Q7\nQ7", MARK, "é", ""];
        let last = "#define HEAD \"-----BEGIN PRIVATE KEY-----\"\nint rest;";
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let lines: String = (0..5).map(|n| format!("#{n} {}\n", random.choice(parts).unwrap())).collect();
            let text = lines + if random.bool() { last } else { "" };
            let shown = masked(&text);
            assert!(!shown.contains("Q7") && shown.ends_with(last) == text.ends_with(last), "{shown}");
            assert_eq!(breaks(&shown), breaks(&text), "{shown}");
            for (shown, line) in shown.lines().zip(text.lines()) {
                assert!(shown.split(MARK).all(|piece| line.contains(piece)), "{text}");
            }
        }
    }

    #[test]
    fn paging_by_the_range_shows_everything_once() {
        let text = format!("{}\n{}", "é".repeat(20_000), "é\n".repeat(500));
        let (mut at, mut seen) = (0, 0);
        while at < text.len() {
            let output = page(&text, json!({"byteOffset": at})).unwrap();
            assert!(output.truncated && output.text.len() <= MOST_BYTES);
            (at, seen) = (output.range.unwrap().end, seen + output.text.matches('é').count());
        }
        assert_eq!(seen, 20_500);
    }
}
