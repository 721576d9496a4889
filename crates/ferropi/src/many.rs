//! Works through many session files on all cores, with a progress bar.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use pi_common::text::sanitise;
use rayon::prelude::*;

/// Less is read before a bar could be seen.
const PROGRESS_BYTES: u64 = 20 << 20;

/// A bar on standard error for reading this much.
pub fn progress(bytes: u64) -> ProgressBar {
    let bar = if bytes >= PROGRESS_BYTES { ProgressBar::new(bytes) } else { ProgressBar::hidden() };
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("a valid template");
    bar.with_style(style).with_message("Reading").with_finish(indicatif::ProgressFinish::AndClear)
}

pub fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

/// What `read` gives for each file, in order. A file that fails costs only a warning.
pub fn each<T: Send>(paths: &[PathBuf], read: impl Fn(&Path) -> Result<T> + Sync) -> Vec<(&Path, T)> {
    let bar = progress(paths.iter().map(|path| size(path)).sum());
    let results = paths.par_iter().filter_map(|path| {
        let result = read(path);
        bar.inc(size(path));
        let warn =
            |error| bar.suspend(|| eprintln!("warning: {}", sanitise(&format!("{}: {error:#}", path.display()))));
        Some((path.as_path(), result.map_err(warn).ok()?))
    });
    results.collect()
}
