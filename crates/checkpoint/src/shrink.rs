//! Makes a text that may be huge fit a number of tokens, cleaned.

use pi_session::tokens::estimate;
use rustc_hash::FxHashSet;

use crate::text::{clean_ends, clean_head, clip, head, head_within, tail, unbroken_head};

/// What marks a line as an error in logs and in the output of tools, worst first.
const ERROR_MARKS: &[&str] =
    &["FATAL", "fatal", "CRITICAL", "panic", "Traceback", "FAIL", "error[", "ERROR", "Exception", "Error:", "error:"];
/// Only so many lines with each mark are looked at.
const MOST_MARKED: usize = 2000;
const MOST_ERROR_LINES: usize = 12;
const BYTES_PER_TOKEN: usize = 4;
const OUTLINED_BYTES: usize = 256 << 10;
const IMPORTS: &[&str] = &["import ", "use ", "from ", "#include", "using "];
const LINE_BYTES: usize = 240;

/// The text's ends, and whether anything was left out.
pub fn ends(text: &str, budget: usize) -> (String, bool) {
    let reach = budget.saturating_mul(5) + 64;
    let cleaned = clean_ends(text, reach);
    let kept = clip(&cleaned, budget);
    let is_clipped = text.len() > 2 * reach || kept.len() != cleaned.len();
    (kept.into_owned(), is_clipped)
}

/// The same, with the error lines from its middle.
pub fn with_errors(text: &str, budget: usize) -> (String, bool) {
    let (mut kept, is_clipped) = ends(text, budget);
    let errors = if is_clipped { error_lines(text) } else { Vec::new() };
    if errors.iter().any(|line| !kept.contains(line)) {
        let room = (estimate(&errors.join("\n")) + errors.len()).min(budget / 3);
        kept = ends(text, budget.saturating_sub(room + 10)).0;
        let missing: Vec<&str> = errors.iter().map(String::as_str).filter(|line| !kept.contains(line)).collect();
        kept += &format!("\n(Error lines from the middle:)\n{}", head_within(&missing.join("\n"), room));
    }
    (kept, is_clipped)
}

/// A file by its least indented lines, which declare what it holds.
pub fn outline(text: &str, budget: usize) -> String {
    let mut room = budget * BYTES_PER_TOKEN;
    // The body of a key is known only by its first line, which may be indented more.
    if text.len() <= room || memchr::memmem::find(text.as_bytes(), b"-----BEGIN").is_some() {
        return ends(text, budget).0;
    }
    let says_something =
        |line: &str| line.contains(char::is_alphanumeric) && !IMPORTS.iter().any(|it| line.starts_with(it));
    let lines: Vec<&str> = unbroken_head(text, OUTLINED_BYTES).lines().filter(|line| says_something(line)).collect();
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut by_depth: Vec<usize> = (0..lines.len()).collect();
    by_depth.sort_by_key(|&at| depth(lines[at]));
    let least = by_depth.first().map_or(0, |&at| depth(lines[at]));
    let fits = |&at: &usize| {
        room = room.saturating_sub(lines[at].trim_start().len());
        room > 0 || depth(lines[at]) == least
    };
    let mut kept: Vec<usize> = by_depth.into_iter().take_while(fits).collect();
    kept.sort_unstable();
    let kept: Vec<&str> = kept.into_iter().map(|at| lines[at]).collect();
    format!("(outline)\n{}", ends(&kept.join("\n"), budget).0)
}

/// Lines that differ only in their numbers count as one.
fn error_lines(text: &str) -> Vec<String> {
    let (mut lines, mut seen) = (Vec::new(), FxHashSet::default());
    for mark in ERROR_MARKS {
        for at in memchr::memmem::find_iter(text.as_bytes(), mark).take(MOST_MARKED) {
            let (before, after) = (tail(&text[..at], 4 * LINE_BYTES), head(&text[at..], 4 * LINE_BYTES));
            // Part of a line may be part of a credential, which could not be recognised.
            let Some(start) = before.rfind('\n').map(|end| at - before.len() + end + 1) else { continue };
            let line = text[start..at + after.find('\n').unwrap_or(after.len())].trim();
            if line.contains(' ') && seen.insert(line.replace(|c: char| c.is_ascii_digit(), "")) {
                lines.push(clean_head(line, LINE_BYTES));
            }
            if lines.len() == MOST_ERROR_LINES {
                return lines;
            }
        }
    }
    lines
}
