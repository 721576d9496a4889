//! Loads a session file, with progress and warnings on standard error.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use checkpoint::History;
use indicatif::ProgressBar;
use pi_session::Entry;
use pi_session::file::{self, MAX_FILE_BYTES};

use crate::{find, many};

const MOST_WARNINGS: usize = 10;

#[derive(clap::Args)]
pub struct Source {
    /// A file, - for standard input, a folder (its latest), or the start of an id [default: this project's latest]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    session: Option<PathBuf>,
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
        load(&find::sessions(self.session.as_deref())?[0])
    }
}

pub fn load(path: &Path) -> Result<Session> {
    let progress = many::progress(path.metadata().map_or(0, |file| file.len()));
    let session = read(path, &progress).with_context(|| path.display().to_string())?;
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
    let file = File::open(path)?;
    let bytes = file.metadata()?.len();
    ensure!(bytes <= MAX_FILE_BYTES, file::Error::TooLarge);
    Ok(file::parse(BufReader::with_capacity(1 << 16, progress.wrap_read(file)))?)
}
