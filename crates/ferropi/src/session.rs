//! Loads a session file, with progress and warnings on standard error.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use checkpoint::History;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pi_session::Entry;
use pi_session::file::{self, MAX_FILE_BYTES};

/// A smaller file is read before a bar could be seen.
const PROGRESS_BYTES: u64 = 20 << 20;
const MOST_WARNINGS: usize = 10;

#[derive(clap::Args)]
pub struct Source {
    /// A Pi session file (.jsonl), or - for standard input
    file: PathBuf,
}

/// The active branch of a session.
pub struct Session {
    pub entries: Vec<Entry>,
    pub history: History,
    /// Shown until the session is dropped.
    progress: ProgressBar,
}

impl Source {
    pub fn load(&self) -> Result<Session> {
        let progress = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
        let session = read(&self.file, &progress).with_context(|| self.file.display().to_string())?;
        progress.suspend(|| {
            session.warnings.iter().take(MOST_WARNINGS).for_each(|warning| eprintln!("warning: {warning}"));
            if session.warnings.len() > MOST_WARNINGS {
                eprintln!("warning: and {} more", session.warnings.len() - MOST_WARNINGS);
            }
        });
        progress.set_message("Indexing");
        progress.set_length(session.branch.len() as u64);
        progress.set_position(0);
        let mut history = History::new(&session.cwd);
        for entry in &session.branch {
            history.push(entry);
            progress.inc(1);
        }
        Ok(Session { entries: session.branch, history, progress })
    }
}

impl Session {
    /// Names the work that follows the loading.
    pub fn announce(&self, work: &'static str) {
        self.progress.set_message(work);
    }
}

fn read(path: &Path, progress: &ProgressBar) -> Result<file::Session> {
    if path == Path::new("-") {
        return Ok(file::parse(io::stdin().lock())?);
    }
    ensure!(!path.is_dir(), "this is a folder; name one of the .jsonl files in it");
    let file = File::open(path)?;
    let bytes = file.metadata()?.len();
    ensure!(bytes <= MAX_FILE_BYTES, file::Error::TooLarge);
    if bytes >= PROGRESS_BYTES {
        progress.set_style(ProgressStyle::with_template("{msg} {wide_bar} {percent}%")?);
        progress.set_message("Reading");
        progress.set_length(bytes);
        progress.set_draw_target(indicatif::ProgressDrawTarget::stderr());
    }
    Ok(file::parse(BufReader::with_capacity(1 << 16, progress.wrap_read(file)))?)
}
