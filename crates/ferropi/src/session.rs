//! Loads a session file, with progress and warnings on standard error.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::task::{self, Poll, Waker};

use anyhow::{Context, Result, ensure};
use bill::Recording;
use checkpoint::History;
use checkpoint::handoff::{Lineage, Link};
use indicatif::ProgressBar;
use pi_common::text::sanitise;
use pi_session::Entry;
use pi_session::file::{self, MAX_FILE_BYTES};

use crate::find;
use crate::many::{self, size};

const MOST_WARNINGS: usize = 10;

#[derive(clap::Args)]
pub struct Source {
    /// A file, - for standard input, a folder (its latest), or the start of an id [default: this project's latest]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    session: Option<PathBuf>,
}

/// The active branch of a session, after those that it was handed off from.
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
    let mut session = read(path)?;
    session.branch = with_parents(session.branch);
    let progress = many::progress(size(path)).with_message("Indexing");
    progress.set_length(session.branch.len() as u64);
    let mut history = History::new(&session.cwd);
    for entry in &session.branch {
        history.push(entry);
        progress.inc(1);
    }
    Ok(Session { entries: session.branch, history, progress })
}

/// A branch after those that it was handed off from.
fn with_parents(own: Vec<Entry>) -> Vec<Entry> {
    let read = async |link: &Link| {
        let session = file::parse_to(open(Path::new(&link.parent)).ok()?, &link.leaf).ok()?;
        (session.id == link.session_id).then_some(session.branch)
    };
    let mut lineage = finished(Lineage::of(&own, read));
    if let Some(parent) = &lineage.missing {
        eprintln!("warning: this session was handed off from {}, which cannot be read whole", sanitise(parent));
    }
    let mut entries = std::mem::take(&mut lineage.entries);
    entries.extend(own);
    for at in 0..entries.len() {
        let (earlier, later) = entries.split_at_mut(at + 1);
        lineage.interpret(&mut earlier[at], later.first());
    }
    entries
}

/// The result of work that Pi would wait for, and that here only blocks on the disk.
pub fn finished<T>(work: impl Future<Output = T>) -> T {
    match std::pin::pin!(work).poll(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(done) => done,
        Poll::Pending => unreachable!("reading from the disk never waits"),
    }
}

impl Session {
    /// Names the work that follows the loading.
    pub fn announce(&self, work: &'static str) {
        self.progress.set_message(work);
    }
}

/// Reads a file or standard input, with progress and warnings.
pub fn read(path: &Path) -> Result<file::Session> {
    let progress = many::progress(size(path));
    let read = || match path.to_str() {
        Some("-") => Ok(file::parse(io::stdin().lock())?),
        _ => Ok::<_, anyhow::Error>(file::parse(progress.wrap_read(open(path)?))?),
    };
    let session = read().with_context(|| path.display().to_string())?;
    progress.finish_and_clear();
    session.warnings.iter().take(MOST_WARNINGS).for_each(|warning| eprintln!("warning: {warning}"));
    if session.warnings.len() > MOST_WARNINGS {
        eprintln!("warning: and {} more", session.warnings.len() - MOST_WARNINGS);
    }
    Ok(session)
}

/// Reads one of many files, quietly.
pub fn parse(path: &Path) -> Result<file::Session> {
    Ok(file::parse(open(path)?)?)
}

pub fn open(path: &Path) -> Result<BufReader<File>> {
    ensure!(size(path) <= MAX_FILE_BYTES, file::Error::TooLarge);
    Ok(BufReader::with_capacity(1 << 16, File::open(path)?))
}

/// A session's model calls. Those that a fork copied are left to its parent, if that is `among` the files.
pub fn recording(session: &file::Session, among: &[PathBuf]) -> Recording {
    let parent = Path::new(&session.parent).file_name();
    let has_parent = parent.is_some() && among.iter().any(|path| path.file_name() == parent);
    let mut recording = Recording::default();
    (recording.began_ms, recording.aside) = (session.time.filter(|_| has_parent), session.left_usage.clone());
    recording.aside.extend(session.branch.iter().flat_map(|entry| entry.subagents.clone()));
    session.branch.iter().for_each(|entry| recording.push(entry));
    recording
}
