//! A task's folder: what is installed, what the user asks, and how the result is tested.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Task {
    pub name: String,
    pub requests: Vec<String>,
    setup: String,
    test: String,
    #[serde(skip)]
    folder: PathBuf,
}

impl Task {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("task.json");
        let read = || {
            let task: Self = serde_json::from_str(fs::read_to_string(&path)?.trim_start_matches('\u{feff}'))?;
            crate::plain_name(&task.name)?;
            ensure!(!task.requests.is_empty(), "it has no requests");
            Ok(Self { folder: std::path::absolute(folder)?, ..task })
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn set_up(&self, project: &Path, log: &Path) -> Result<()> {
        let status = self.bash(&self.setup, project, log)?.status;
        ensure!(status.success(), "the setup failed ({status}); see {}", log.display());
        Ok(())
    }

    /// How many hidden tests passed, and how many failed.
    pub fn test(&self, project: &Path, log: &Path) -> Result<(usize, usize)> {
        let output = self.bash(&self.test, project, log)?;
        let counts = |line: &str| {
            let (passed, failed) = line.trim().strip_suffix(" failed")?.split_once(" passed, ")?;
            Some((passed.parse().ok()?, failed.parse().ok()?))
        };
        let counts = String::from_utf8_lossy(&output.stdout).trim_end().lines().last().and_then(counts);
        counts
            .with_context(|| format!("the tests' output does not end in \"N passed, M failed\"; see {}", log.display()))
    }

    fn bash(&self, script: &str, project: &Path, log: &Path) -> Result<Output> {
        let output = Command::new("bash").args(["-c", script]).current_dir(project).env("TASK", &self.folder).output();
        let output = output.context("bash did not start")?;
        fs::write(log, [&output.stderr[..], &output.stdout].concat())?;
        Ok(output)
    }
}
