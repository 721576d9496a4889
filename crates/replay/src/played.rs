//! What a run leaves.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use testkit::{Request, Value};

/// A session that has been played to its end.
pub struct Played {
    /// Every request that the provider answered, in order.
    pub charges: Vec<Charge>,
    /// What each compaction put in place of the older messages.
    pub checkpoints: Vec<String>,
    /// The warnings and errors that the user was shown.
    pub warnings: Vec<String>,
    /// The text of Pi's session file.
    pub session: String,
    /// The body of the agent's last request.
    pub last_request: Value,
}

/// The tokens of one request, as the provider counted them.
pub struct Charge {
    /// Whether it was for a summary, and not a step of the agent's.
    pub is_summary: bool,
    /// `provider/id`.
    pub model: String,
    /// All its input.
    pub input: usize,
    /// The part of that which came from the cache.
    pub cached: usize,
    /// Its answer.
    pub output: usize,
}

impl Played {
    /// The agent's own requests.
    pub fn steps(&self) -> impl Iterator<Item = &Charge> {
        self.charges.iter().filter(|charge| !charge.is_summary)
    }

    /// The others.
    pub fn summaries(&self) -> impl Iterator<Item = &Charge> {
        self.charges.iter().filter(|charge| charge.is_summary)
    }

    /// Writes the session file, the checkpoints and the warnings into `folder`, in place of an earlier run's.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let checkpoints = folder.join("checkpoints");
        if checkpoints.exists() {
            fs::remove_dir_all(&checkpoints)?;
        }
        fs::create_dir_all(&checkpoints)?;
        for (checkpoint, number) in self.checkpoints.iter().zip(1..) {
            fs::write(checkpoints.join(format!("{number:03}.md")), checkpoint)?;
        }
        fs::write(folder.join("warnings.txt"), self.warnings.join("\n"))?;
        Ok(fs::write(folder.join("session.jsonl"), &self.session)?)
    }
}

impl Charge {
    /// `response` is the provider's stream of events.
    pub(crate) fn new(request: &Request, response: &str, is_summary: bool) -> Result<Self> {
        let mut events = response.lines().rev().filter_map(|line| line.strip_prefix("data: ")?.parse::<Value>().ok());
        let output = events.find_map(|event| event["usage"]["completion_tokens"].as_u64());
        let output = output.with_context(|| format!("the provider gave no usage: {response:.300}"))? as usize;
        Ok(Self { is_summary, model: request.model.clone(), input: request.tokens, cached: request.cache_read, output })
    }
}
