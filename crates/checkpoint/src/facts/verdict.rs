//! Reads from its output whether a command failed, where no exit code says so.

use crate::text::{head, plain, tail};

/// Only this much of the end is examined.
const END_BYTES: usize = 256 << 10;
/// Marks that test runners and compilers print only on failure.
#[rustfmt::skip]
const FAILURES: &[&str] = &[
    "FAILED", "FAIL ", "FAIL:", "FAIL\t", "error[E", "error TS", ": error:", ": error ", "could not compile", "npm ERR!",
    "npm error", "ELIFECYCLE", "BUILD FAILURE", "Failed to execute goal", "Failed to compile", "make: ***", "not ok ",
    "[rejected]", "[remote rejected]",
];
/// Marks of a failure, unless a success follows: tests that pass may log them.
const ALARMS: &[&str] = &["panicked at", "Traceback (most", "[ERROR]", "Segmentation fault", "command not found"];
/// How such lines start.
const ALARM_STARTS: &[&str] = &["error: ", "Error: ", "fatal: ", "panic: ", "e: "];
/// How a line starts that reports a success of the whole.
const SUCCESSES: &[&str] =
    &["BUILD SUCCESS", "[INFO] BUILD SUCCESS", "Build succeeded", "All checks passed", "Finished `", "ok  \t"];
/// How lines that report a success start, whatever the test is called.
const PASSES: &[&str] = &["ok ", "PASS", "✓", "✔", "√", "--- PASS", "> ", "Compiling ", "Passed "];
/// What totals count, in lower case.
#[rustfmt::skip]
const COUNTED: &[(Sign, &[&str])] = &[
    (Sign::Failure, &[
        "failed", "failing", "fail", "failure", "failures", "errors", "error(s", "fehler", "échec", "失败", "失敗", "실패",
        "ошибок",
    ]),
    (Sign::Alarm, &["error"]),
    (Sign::Success, &["passed", "passing", "pass"]),
];
/// How hosts, and scripts that echo `$?`, start the line with an exit code, in lower case.
const EXITS: &[&str] =
    &["command exited with code", "process exited with code", "exit code", "exit_code", "exit status", "exit"];

/// What a line says of the run, least telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// Another step starts, whose end may have been cut off.
    Start,
    Success,
    Alarm,
    Failure,
}

/// Whether the output of a check shows that it failed, or that it passed. `None` if it shows neither.
pub fn shows_failure(output: &str) -> Option<bool> {
    let mut failed = None;
    for sign in plain(tail(output, END_BYTES)).lines().filter_map(|line| sign(line.trim())) {
        failed = match sign {
            Sign::Failure => return Some(true),
            Sign::Start => failed.filter(|failed| *failed),
            _ => Some(sign == Sign::Alarm),
        };
    }
    failed
}

/// The exit code that a host gives in the first lines of a result, or in the last.
pub fn exit_code(output: &str) -> Option<i64> {
    let in_json = || {
        let (_, rest) = tail(output, 120).rsplit_once("\"exit_code\":").filter(|_| output.starts_with('{'))?;
        rest.split([',', '}']).next()?.trim().parse().ok()
    };
    let last = tail(output.trim_end(), 80).lines().next_back();
    // A script that was printed may end in `exit 1`.
    let lines = last.into_iter().chain(head(output, 200).lines().take(3));
    lines.filter(|line| line.contains("code")).find_map(stated_exit).or_else(in_json)
}

/// Whether a line is one of those that tell of a failure.
pub fn is_failure(line: &str) -> bool {
    has_failure_mark(line) || has_alarm_mark(line)
}

/// Whether a line reports that one test or step went well.
pub fn is_pass(line: &str) -> bool {
    PASSES.iter().any(|mark| line.starts_with(mark)) || line.ends_with("... ok") || line.contains(" PASSED")
}

/// The code in a line that says nothing else.
pub fn stated_exit(line: &str) -> Option<i64> {
    let line = line.trim_matches([' ', '(', ')', '[', ']', '.', '\r']);
    let start = EXITS.iter().find(|start| line.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start)))?;
    line[start.len()..].trim_start_matches([' ', ':', '=']).parse().ok()
}

fn sign(line: &str) -> Option<Sign> {
    if SUCCESSES.iter().any(|mark| line.starts_with(mark)) || line == "OK" || stated_exit(line) == Some(0) {
        Some(Sign::Success)
    } else if line.starts_with("Running ") {
        Some(Sign::Start)
    } else if is_pass(line) {
        None
    } else if has_failure_mark(line) || stated_exit(line).is_some() {
        Some(Sign::Failure)
    } else {
        total(head(line, 200)).max(has_alarm_mark(line).then_some(Sign::Alarm))
    }
}

fn has_failure_mark(line: &str) -> bool {
    // Go's compiler says no more than where: `main.go:9:2: undefined: x`.
    let is_place =
        |(_, rest): (&str, &str)| rest.split(':').take(2).filter(|it| it.parse::<u32>().is_ok()).count() == 2;
    FAILURES.iter().any(|mark| line.contains(mark)) || line.split_once(".go:").is_some_and(is_place)
}

fn has_alarm_mark(line: &str) -> bool {
    ALARMS.iter().any(|mark| line.contains(mark)) || ALARM_STARTS.iter().any(|mark| line.starts_with(mark))
}

/// The worst that a line counts more than none of, as in `2 failed, 5 passed`, `Failures: 2` and `# fail 2`.
fn total(line: &str) -> Option<Sign> {
    let line = line.to_lowercase();
    let words: Vec<&str> = line.split_whitespace().collect();
    let bare = |at: usize| words.get(at).map_or("", |word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    // In `3 failed attempts` something else is counted.
    let ends_phrase = |at: usize| {
        words[at].ends_with([',', ';', '.', ')'])
            || matches!(bare(at + 1), "" | "in" | "of" | "test" | "tests" | "generated")
    };
    let counted = |at: usize| {
        let (sign, _) = COUNTED.iter().find(|(_, names)| names.contains(&bare(at)))?;
        let is_label =
            words[at].ends_with([':', '：']) || (at == 1 && words.len() == 3 && bare(0).chars().all(|c| c == 'ℹ'));
        let (count, end) = if is_label { (at + 1, at + 1) } else { (at.checked_sub(1)?, at) };
        (bare(count).parse::<u32>().ok()? > 0 && ends_phrase(end)).then_some(*sign)
    };
    (0..words.len()).filter_map(counted).max()
}
