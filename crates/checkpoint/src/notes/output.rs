//! Finds the lines of an output that say why a command failed.

use crate::text::{clean, head, one_line, shorten, tail};

/// Of a longer output, only this much at each end is examined.
const END_BYTES: usize = 256 << 10;
/// Marks that test runners and compilers print only on failure.
#[rustfmt::skip]
const VERDICTS: &[&str] = &[
    "FAILED", "FAIL ", "FAIL:", "FAIL\t", "error[E", "error TS", ": error:", ": error ", "panicked at",
    "could not compile", "Traceback (most", "npm ERR!", "npm error", "BUILD FAILURE", "make: ***", "not ok ",
];
/// Marks of lines that say only that something failed.
const TOTALS: &[&str] = &[
    "BUILD FAIL",
    "could not compile",
    "make: ***",
    "test result: ",
    "previous error",
    "npm ERR! code",
    "npm error code",
];
/// Words that often say why, in lower case.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "error", "fail", "fatal", "exception", "assert", "expected", "cannot", "can't", "could not", "not found",
    "no such", "denied", "refused", "timed out", "undefined", "invalid", "conflict", "rejected", "✗", "✕", "×", "✖",
    "错误", "錯誤", "失败", "エラー", "失敗", "오류", "실패", "ошибк", "fehler", "erreur", "échec", "erro",
];
/// How lines that report a success start, whatever the test is called.
const PASSES: &[&str] = &["ok ", "PASS", "✓", "✔", "--- PASS", "> ", "Compiling "];

/// The exit code in a host's last line.
pub fn exit_code(output: &str) -> Option<i64> {
    let (_, code) = tail(output, 80).rsplit_once("exited with code ")?;
    code.trim_end().trim_end_matches(['.', ')']).parse().ok()
}

/// Whether the output of a check shows that it failed, though a pipe hid its exit code.
pub fn shows_failure(output: &str) -> bool {
    let counts_failures = |line: &str| {
        let count = line.split_once(" failed").and_then(|(before, _)| before.rsplit([' ', '(']).next());
        count.is_some_and(|count| count.parse::<u32>().is_ok_and(|count| count > 0))
    };
    tail(output, END_BYTES).lines().any(|line| !is_pass(line.trim()) && (is_verdict(line) || counts_failures(line)))
}

/// Up to `most` lines that say why, best first. With no telling line, they are the last ones.
pub fn reasons(output: &str, most: usize) -> Vec<String> {
    let start = head(output, END_BYTES);
    let (start, end) = (clean(start), clean(tail(&output[start.len()..], END_BYTES)));
    let is_filler = |line: &str| {
        !line.contains(char::is_alphanumeric)
            || line.contains("exited with code ")
            || matches!(line, "(no output)" | "\"status\": \"error\",")
    };
    let lines: Vec<&str> = start.lines().chain(end.lines()).map(str::trim).filter(|line| !is_filler(line)).collect();
    let mut ranked: Vec<(u8, usize)> = Vec::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !is_pass(line)) {
        let lower = head(line, 300).to_lowercase();
        if TOTALS.iter().any(|mark| line.contains(mark)) {
            ranked.push((2, at));
        } else if is_verdict(line) || lower.trim_start_matches('[').starts_with("error") || line.contains("Error: ") {
            ranked.push((0, at));
            // These name the place, and give the cause on the next line, or the other way round.
            if line.contains("panicked at") || lines.get(at + 1).is_some_and(|next| next.starts_with("-->")) {
                ranked.extend((at + 1 < lines.len()).then_some((0, at + 1)));
            }
        } else if HINTS.iter().any(|hint| lower.contains(hint)) {
            ranked.push((1, at));
        }
    }
    if ranked.iter().all(|(rank, _)| *rank == 2) {
        ranked.extend((lines.len().saturating_sub(2)..lines.len()).map(|at| (2, at)));
    }
    ranked.sort_unstable();
    let mut reasons = Vec::new();
    for line in ranked.iter().map(|&(_, at)| lines[at]).filter(|line| !line.starts_with("Traceback")).take(most * 8) {
        let line = one_line(&shorten(line.trim_matches(['━', '─', '=', ' ']), 220));
        if reasons.len() < most && !reasons.iter().any(|known: &String| known.contains(&line)) {
            reasons.push(line);
        }
    }
    reasons
}

fn is_verdict(line: &str) -> bool {
    VERDICTS.iter().any(|mark| line.contains(mark))
}

fn is_pass(line: &str) -> bool {
    PASSES.iter().any(|mark| line.starts_with(mark)) || line.ends_with("... ok") || line.contains(" PASSED")
}
