//! What a tool call sets out to do, and how it ended.

use super::check::Check;
use super::paths::file_name;

/// A tool call or a `!` command.
#[derive(Clone, Debug, Default)]
pub struct Action {
    /// The command, or the tool and its subject, on one line.
    pub label: String,
    pub work: Work,
    /// Whether a shell runs it.
    pub is_command: bool,
    pub touches: Vec<(Touch, String)>,
    /// How many of the touches hold even if it failed.
    pub sure_touches: usize,
    pub check: Option<Check>,
    /// Its commands that leave a mark beyond the working files, such as a commit or a mail.
    pub acts: Vec<String>,
    /// Whether the exit code is that of a program which does more than look or probe.
    pub ends_in_program: bool,
    /// Whether a pipe or a later command hides the exit code of any check or act, and of the last.
    pub hides_status: bool,
    pub hides_last_status: bool,
    /// Whether the exit code may be that of a search which found nothing.
    pub ends_in_search: bool,
    pub uses_git: bool,
    pub starts_job: bool,
    /// The command with which it stops a job.
    pub stops: Option<String>,
}

/// What a call is for, which decides how much of it is worth showing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Work {
    /// It reads, lists or searches files, which can be done again.
    Look,
    Edit,
    /// It hands a task to another agent, whose report is the result.
    Delegate,
    Recall,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    Changed,
    Removed,
    /// It now has another path.
    Moved,
    /// It was changed, and later turned out not to be there.
    Lost,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub end: End,
    /// The exit code, if it is known and not 0.
    pub exit_code: Option<i64>,
    /// The lines that say why it failed, best first; or the last line, where the end is hidden.
    pub reasons: Vec<String>,
    /// The lines that confirm its acts.
    pub confirmations: Vec<String>,
    /// The Git branch that the output names as the current one.
    pub git_branch: Option<String>,
    /// The id of its process or container.
    pub process: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Ok,
    Failed,
    /// The exit code does not show how its check or act went.
    Hidden,
    Running,
    /// It was aborted, timed out or never ran.
    Unfinished,
}

/// An action with its end.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The position of the result.
    pub position: usize,
    pub action: &'a Action,
    pub status: &'a Status,
}

impl<'a> Step<'a> {
    /// The files that it surely touched.
    pub fn touches(&self) -> &'a [(Touch, String)] {
        let is_complete = matches!(self.status.end, End::Ok | End::Hidden) && self.status.exit_code.is_none();
        match self.status.end {
            _ if is_complete => &self.action.touches,
            End::Unfinished => &[],
            _ => &self.action.touches[..self.action.sure_touches],
        }
    }

    /// The files that it tried to read, and that were not there.
    pub fn missing(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let reasons = &self.status.reasons;
        let is_missing = move |path: &&str| {
            reasons.iter().any(|line| line.contains(file_name(path)) && line.to_lowercase().contains("no such file"))
        };
        self.action
            .touches
            .iter()
            .filter(|(touch, _)| *touch == Touch::Read)
            .map(|(_, path)| &**path)
            .filter(is_missing)
    }

    pub fn changes_files(&self) -> bool {
        self.touches().iter().any(|(touch, _)| *touch != Touch::Read)
    }

    pub fn has_failed(&self) -> bool {
        self.status.end == End::Failed
    }

    /// How it ended, with the last line of its output where the exit code is hidden.
    pub fn end_with_last_line(&self) -> String {
        match self.status.reasons.first().filter(|_| self.status.end == End::Hidden) {
            Some(line) => format!("{}; the call's output ends \"{line}\"", self.verdict()),
            None => self.verdict(),
        }
    }

    /// How it ended, in a word or two.
    pub fn verdict(&self) -> String {
        match (self.status.end, self.status.exit_code) {
            (End::Hidden, _) => "exit code hidden".to_owned(),
            (End::Running, _) => "still running".to_owned(),
            (End::Unfinished, _) => "did not finish".to_owned(),
            (_, Some(code)) => format!("exit {code}"),
            (End::Failed, None) => "failed".to_owned(),
            (End::Ok, None) => "ok".to_owned(),
        }
    }
}
