//! Gives the search across sessions its files, and scans them on all cores.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::{Context, Result};
use checkpoint::recall::across::{Audience, Files, Scanned, Sessions};
use checkpoint::recall::{self, Passage};
use pi_session::file::MAX_LINE_BYTES;

use crate::many;
use crate::session::finished;

pub struct Hit {
    pub path: String,
    /// When the entry was written.
    pub time: Option<u64>,
    pub passage: Passage,
}

struct Disk;

impl Files for Disk {
    const LONGEST_LINE: usize = MAX_LINE_BYTES;

    async fn read(&self, path: &str, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::with_capacity(most));
        file.seek(SeekFrom::Start(offset))?;
        file.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// The best hits, up to `limit`.
pub fn search(paths: &[PathBuf], query: &str, limit: usize, budget: usize) -> Result<Vec<Hit>> {
    let words = recall::query_words(query)?;
    let scanned = many::each(paths, |path| {
        let path = path.to_str().context("its name is not UTF-8")?;
        Ok(finished(Scanned::of(&Disk, path, &words, Audience::User))?)
    });
    let sessions = Sessions::new(&Disk, scanned.into_iter().filter_map(|(_, scanned)| scanned).collect());
    let hits = finished(sessions.search(&words, limit, budget)).into_iter().take(limit);
    Ok(hits.map(|hit| Hit { path: hit.path.into(), time: hit.time, passage: hit.passage }).collect())
}
