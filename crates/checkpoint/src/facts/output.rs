//! Finds the lines of an output that say why a command failed.

use crate::text::{clean_ends, head, one_line, shorten};

/// Of a longer output, only this much at each end is examined.
const END_BYTES: usize = 256 << 10;
/// Marks of lines that say only that something failed.
#[rustfmt::skip]
const TOTALS: &[&str] = &[
    "BUILD FAIL", "FAILURE: Build", "could not compile", "make: ***", "test result: ", "previous error", "npm ERR! code",
    "npm error code", "ELIFECYCLE", "FAIL\t", "[Help 1]",
];
/// Marks that test runners and compilers print with a failure.
#[rustfmt::skip]
const FAILURES: &[&str] = &[
    "FAILED", "FAIL ", "FAIL:", ": error:", ": error ", "npm ERR!", "npm error", "Failed to ", "not ok ", "rejected]",
    "panicked at", "panic: ", "fatal: ", "Segmentation fault", "command not found", ".go:", "Error: ",
];
/// How lines that report a success start, whatever the test is called.
const PASSES: &[&str] = &["ok ", "PASS", "✓", "✔", "√", "--- PASS", "> ", "Compiling ", "Passed "];
/// How hosts start the line with an exit code, in lower case.
const EXITS: &[&str] = &["command exited with code", "process exited with code", "exit code", "exit_code"];
/// How lines start that give the cause, where test runners and compilers set it apart.
const CAUSES: &[&str] = &["E  ", "e: ", "● ", "Expected:", "Received:", "Actual:", "Caused by: ", "Failed "];
/// Marks of lines that leave the cause, or its place, to the next.
const OPENERS: &[&str] = &["panicked at", "--- FAIL", "Execution failed for task"];
/// Lines that only announce others.
#[rustfmt::skip]
const HEADINGS: &[&str] = &[
    "FAILURES", "ERRORS", "failures:", "FAIL", "Error Message:", "[ERROR] Failures:", "Traceback (most recent call last):",
    "(no output)", "\"status\": \"error\",",
];
/// Words that often say why, in lower case.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "erro", "fail", "fatal", "exception", "assert", "expected", "cannot", "can't", "could not", "not found", "no such",
    "not recognized", "denied", "refused", "timed out", "undefined", "invalid", "conflict", "rejected", "✗", "✕", "×", "✖",
    "错误", "錯誤", "失败", "无法", "エラー", "失敗", "오류", "실패", "ошибк", "не удалось", "fehler", "erreur", "échec",
];

/// How well a line says why, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Cause,
    Hint,
    Rest,
}

/// Up to `most` lines that say why, best first. With no telling line, they are the last ones.
pub fn reasons(output: &str, most: usize) -> Vec<String> {
    let output = clean_ends(output, END_BYTES);
    let lines = output.lines().map(|line| line.trim().trim_matches(['━', '─', '=', ' ']));
    let lines: Vec<&str> = lines.filter(|line| !is_filler(line)).collect();
    let mut ranked: Vec<(Rank, usize)> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let Some(rank) = rank(line) else { continue };
        ranked.push((rank, at));
        let opens = || OPENERS.iter().any(|mark| line.contains(mark));
        if let Some(next) = lines.get(at + 1).filter(|next| next.starts_with("-->") || opens()) {
            ranked.extend((!is_pass(next.trim_start_matches("> ")) && !is_total(next)).then_some((rank, at + 1)));
        }
    }
    if ranked.iter().all(|(rank, _)| *rank == Rank::Rest) {
        ranked.extend((lines.len().saturating_sub(2)..lines.len()).map(|at| (Rank::Rest, at)));
    }
    ranked.sort_unstable();
    let mut reasons = Vec::new();
    for line in ranked.iter().take(most * 8).map(|&(_, at)| one_line(&shorten(lines[at], 220))) {
        if reasons.len() < most && !reasons.iter().any(|known: &String| known.contains(&line)) {
            reasons.push(line);
        }
    }
    reasons
}

/// The code in a line that says nothing else.
pub fn stated_exit(line: &str) -> Option<i64> {
    let line = line.trim_matches([' ', '(', ')', '[', ']', '.', '\r']);
    let start = EXITS.iter().find(|start| line.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start)))?;
    line[start.len()..].trim_start_matches([' ', ':', '=']).parse().ok()
}

fn is_pass(line: &str) -> bool {
    PASSES.iter().any(|mark| line.starts_with(mark)) || line.ends_with("... ok") || line.contains(" PASSED")
}

fn rank(line: &str) -> Option<Rank> {
    if is_pass(line) {
        return None;
    }
    let lower = head(line, 300).to_lowercase();
    let names_error = lower.trim_start_matches('[').starts_with("error") || FAILURES.iter().any(|it| line.contains(it));
    if is_total(line) {
        Some(Rank::Rest)
    } else if names_error || CAUSES.iter().any(|mark| line.starts_with(mark)) {
        Some(Rank::Cause)
    } else {
        HINTS.iter().any(|hint| lower.contains(hint)).then_some(Rank::Hint)
    }
}

fn is_total(line: &str) -> bool {
    TOTALS.iter().any(|mark| line.contains(mark))
}

fn is_filler(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let quotes_source = after_number.len() < line.len() && after_number.starts_with(" | ");
    quotes_source || !line.contains(char::is_alphanumeric) || HEADINGS.contains(&line) || stated_exit(line).is_some()
}
