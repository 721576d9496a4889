//! The scratch folders of one Pi, and the command that starts it there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::rig::RIG;

/// What programs need to run at all. Keys and proxies stay out.
const INHERITED: [&str; 9] =
    ["PATH", "TMPDIR", "TEMP", "TMP", "SystemRoot", "ComSpec", "PATHEXT", "ProgramFiles", "LANG"];

/// A scratch home with an agent folder and a project. It is deleted on drop.
pub struct Home {
    /// Pi's agent folder.
    pub agent: PathBuf,
    /// The folder that Pi runs in.
    pub project: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    _guard: TempDir,
}

impl Home {
    /// The text of a file in the agent folder, if there is one.
    pub fn read_agent(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.agent.join(path)).ok()
    }

    /// The text of a file in the project, if there is one.
    pub fn read_project(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.project.join(path)).ok()
    }

    /// Writes text or JSON into the agent folder, making folders as needed.
    pub fn write_agent(&self, path: &str, content: impl ToString) {
        write(&self.agent.join(path), content.to_string());
    }

    /// Writes text or JSON into the project, making folders as needed.
    pub fn write_project(&self, path: &str, content: impl ToString) {
        write(&self.project.join(path), content.to_string());
    }

    /// The session file that Pi is started on.
    pub fn session(&self) -> PathBuf {
        self.root.join("session.jsonl")
    }

    pub(crate) fn new() -> Self {
        let guard = tempfile::Builder::new().prefix("ferropi-").tempdir().expect("a temporary folder");
        // On macOS the temporary folder lies behind a symlink, and settings are not read through one.
        let root = if cfg!(unix) { guard.path().canonicalize().expect("it exists") } else { guard.path().to_owned() };
        let (agent, project) = (root.join("agent"), root.join("project"));
        for folder in [&agent, &project] {
            fs::create_dir(folder).expect("a writable folder");
        }
        Self { agent, project, root, args: Vec::new(), env: Vec::new(), _guard: guard }
    }

    /// `program`, in the project and with Pi's environment.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs([("HOME", &self.root), ("USERPROFILE", &self.root), ("PI_CODING_AGENT_DIR", &self.agent)]);
        command.env("PI_OFFLINE", "1").envs(self.env.iter().cloned());
        command
    }

    pub(crate) fn pi(&self, session: &Path) -> Command {
        let mut command = self.command(&RIG.pi[0]);
        command.args(&RIG.pi[1..]).arg("--session").arg(session).args(&self.args);
        command
    }
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    let written = fs::create_dir_all(path.parent().expect("a file")).and_then(|()| fs::write(path, content));
    written.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
}

pub fn copy_folder(from: &Path, to: &Path) {
    for child in fs::read_dir(from).expect("a readable folder").flatten() {
        let (from, to) = (child.path(), to.join(child.file_name()));
        if from.is_dir() { copy_folder(&from, &to) } else { write(&to, fs::read(from).expect("a readable file")) }
    }
}
