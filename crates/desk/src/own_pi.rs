//! The models of the user's own Pi.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::SUMMARISER;

/// The options that let a desk pay for its replies.
#[derive(Clone, Default, clap::Args)]
pub struct OwnPi {
    /// Answer the requests on this model of your Pi, as provider/id. This spends money
    #[arg(long, value_name = "MODEL")]
    pub(crate) spend_on: Option<String>,
    /// Another model for the summaries alone
    #[arg(long, value_name = "MODEL", requires = "spend_on")]
    summariser: Option<String>,
    /// The command that starts your Pi
    #[arg(long, value_name = "PROGRAM", default_value = "pi")]
    pi: PathBuf,
}

impl OwnPi {
    pub(crate) fn model_of(&self, role: &str) -> Option<&str> {
        self.summariser.as_deref().filter(|_| role == SUMMARISER).or(self.spend_on.as_deref())
    }

    /// The model gets no tool, and nothing of the user's project.
    pub(crate) fn send(&self, model: &str, system: &str, user: &str) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let input = scratch.path().join("input");
        fs::write(&input, user)?;
        let has_folder = self.pi.components().count() > 1;
        let output = Command::new(if has_folder { std::path::absolute(&self.pi)? } else { self.pi.clone() })
            .args(["--print", "--no-session", "--no-tools", "--no-skills", "--no-context-files"])
            .args(["--model", model, "--system-prompt", system])
            .current_dir(&scratch)
            .stdin(File::open(&input)?)
            .output()
            .with_context(|| format!("{} did not start; name your Pi with --pi", self.pi.display()))?;
        ensure!(output.status.success(), "Pi failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
