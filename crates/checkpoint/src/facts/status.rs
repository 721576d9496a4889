//! Reads how an action ended from its result.

use pi_session::{Message, NestedCall, Role, Stop};

use super::action::{Action, End, Status};
use super::{acts, output, verdict};
use crate::text::{clean_ends, clean_head, one_line, shorten};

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
    let exit_code = message.exit_code.or_else(|| is_printed.then(|| verdict::exit_code(text))?);
    let exit_code = exit_code.filter(|code| *code != 0);
    let is_error = message.is_error || exit_code.is_some();
    // Pi's own last line may be about a search at the end of the script.
    let output = text.rsplit_once("Command exited with code").filter(|_| is_error).map_or(text, |(output, _)| output);
    let by_output = || match verdict::shows_failure(output) {
        Some(true) => End::Failed,
        Some(false) if !is_error => End::Ok,
        _ => End::Hidden,
    };
    let has_subject = !action.checks.is_empty() || !action.acts.is_empty();
    let end = match () {
        () if message.running => End::Running,
        () if message.stop == Stop::Aborted || (is_error && was_interrupted(text)) => End::Unfinished,
        // A command that was blocked or skipped has no exit code.
        () if is_error && is_flagged && exit_code.is_none() && by_output() != End::Failed => End::Unfinished,
        () if is_error && has_subject && action.ends_in_search => by_output(),
        () if is_error || is_refused_page(action, text) => End::Failed,
        () if action.hides_status => by_output(),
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
        () if action.ends_in_search => End::Hidden,
        () => End::Failed,
    };
    let (exit_code, reasons) = (verdict::exit_code(&nested.error), output::reasons(&nested.error, REASONS));
    Status { end, exit_code, reasons, ..Status::default() }
}

/// A tool that reads addresses may report an HTTP error as a result like any other.
fn is_refused_page(action: &Action, text: &str) -> bool {
    let reads_page = action.touches.iter().any(|(_, path)| path.contains("://"));
    reads_page && text.len() < REFUSAL_BYTES && ["HTTP 4", "HTTP 5"].iter().any(|status| text.contains(status))
}

fn was_interrupted(text: &str) -> bool {
    text.trim_end().lines().next_back().is_some_and(|last| INTERRUPTIONS.iter().any(|start| last.starts_with(start)))
}

fn last_line(text: &str) -> Option<String> {
    let text = clean_ends(text, 1024);
    let last = text.lines().rfind(|line| line.contains(char::is_alphanumeric) && verdict::stated_exit(line).is_none());
    last.map(|line| one_line(&shorten(line, 120)))
}
