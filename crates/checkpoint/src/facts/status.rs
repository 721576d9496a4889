//! Reads how an action ended from its exit code or error flag, never from what it printed.

use pi_session::{Message, NestedCall, Role, Stop};

use super::action::{Action, End, Status};
use super::{acts, output};
use crate::text::{clean_ends, clean_head, head, one_line, shorten, tail};

/// How many lines of a failure's output are noted.
const REASONS: usize = 4;
/// A longer result is a page, whatever it says.
const REFUSAL_BYTES: usize = 600;
/// How Pi's last line starts for a command that it ended.
const INTERRUPTIONS: &[&str] = &["Command aborted", "Command timed out", "Operation aborted"];

pub fn of_result(action: &Action, message: &Message, text: &str) -> Status {
    // Pi's own tools flag a failure. Some hosts only print the code.
    let is_flagged = message.role == Role::Bash || matches!(&*message.name, "bash" | "powershell");
    let is_printed = action.is_command && (message.is_error || !is_flagged);
    let exit_code = message.exit_code.or_else(|| is_printed.then(|| printed_exit_code(text))?);
    let exit_code = exit_code.filter(|code| *code != 0);
    let is_error = message.is_error || exit_code.is_some();
    let has_subject = action.check.is_some() || !action.acts.is_empty();
    let end = match () {
        () if message.running => End::Running,
        () if message.stop == Stop::Aborted || (is_error && was_interrupted(text)) => End::Unfinished,
        // A command that was blocked or skipped has no exit code.
        () if is_error && is_flagged && exit_code.is_none() => End::Unfinished,
        () if is_error && has_subject && (action.ends_in_search || action.hides_last_status) => End::Hidden,
        () if is_error || is_refused_page(action, text) => End::Failed,
        () if action.hides_status => End::Hidden,
        () => End::Ok,
    };
    let printed_id = || action.starts_job.then(|| acts::job_id(text))?;
    let is_tool_act = !action.is_command && !action.acts.is_empty() && end == End::Ok;
    Status {
        end,
        exit_code,
        reasons: match end {
            End::Failed => output::reasons(text, REASONS),
            End::Hidden => last_line(text).into_iter().collect(),
            _ => Vec::new(),
        },
        confirmations: match () {
            () if is_tool_act => vec![one_line(&clean_head(text, 200))],
            () if action.acts.is_empty() => Vec::new(),
            () => acts::confirmations(text),
        },
        git_branch: action.uses_git.then(|| acts::git_branch(text)).flatten(),
        process: printed_id().unwrap_or_else(|| clean_head(&message.process, 64)),
    }
}

/// Pi keeps no output of a call that a tool made, and only the start of its error.
pub fn of_nested(action: &Action, nested: &NestedCall) -> Status {
    let end = match () {
        () if nested.ok && action.hides_status => End::Hidden,
        () if nested.ok => End::Ok,
        () if nested.error.is_empty() || was_interrupted(&nested.error) => End::Unfinished,
        () if action.ends_in_search || action.hides_last_status => End::Hidden,
        () => End::Failed,
    };
    let reasons = if end == End::Failed { output::reasons(&nested.error, REASONS) } else { Vec::new() };
    Status { end, exit_code: printed_exit_code(&nested.error), reasons, ..Status::default() }
}

/// A tool that reads addresses may report an HTTP error as a result like any other.
fn is_refused_page(action: &Action, text: &str) -> bool {
    let reads_page = action.touches.iter().any(|(_, path)| path.contains("://"));
    reads_page && text.len() < REFUSAL_BYTES && ["HTTP 4", "HTTP 5"].iter().any(|status| text.contains(status))
}

fn was_interrupted(text: &str) -> bool {
    text.trim_end().lines().next_back().is_some_and(|last| INTERRUPTIONS.iter().any(|start| last.starts_with(start)))
}

/// The exit code that a host gives in the first lines of a result, or in the last.
fn printed_exit_code(output: &str) -> Option<i64> {
    let in_json = || {
        let (_, rest) = tail(output, 120).rsplit_once("\"exit_code\":").filter(|_| output.starts_with('{'))?;
        rest.split([',', '}']).next()?.trim().parse().ok()
    };
    let last = tail(output.trim_end(), 80).lines().next_back();
    last.into_iter().chain(head(output, 200).lines().take(3)).find_map(output::stated_exit).or_else(in_json)
}

/// The last line that the command printed, and not Pi.
fn last_line(text: &str) -> Option<String> {
    let is_pis =
        |line: &str| ["(no output)", "Command exited with", "[Showing l"].iter().any(|it| line.starts_with(it));
    let text = clean_ends(text, 1024);
    let last = text.lines().rfind(|line| line.contains(char::is_alphanumeric) && !is_pis(line));
    last.map(|line| one_line(&shorten(line, 120)))
}
