//! A literal search of a folder tree, within bounds.

use memchr::memmem::Finder;
use pi_common::host::{Pi, Signal};
use pi_common::settings::FileKind;

use super::guard::Root;
use super::ignore::Rules;
use super::lines;
use super::output::{Code, Output, Page, Refusal};
use crate::fault::require;

const MOST_ENTRIES: usize = 100_000;
const MOST_BYTES: usize = 512 << 20;
const MOST_FILE_BYTES: usize = 1 << 20;
const FILES_IN_A_BATCH: usize = 256;
/// How long Pi's screen and keys may wait.
const SLICE_MS: f64 = 12.0;

struct Scan<'a> {
    root: &'a Root,
    sought: &'a str,
    page: Page,
    /// Files that are waiting to be read.
    files: Vec<String>,
    entries: usize,
    bytes: usize,
    is_full: bool,
    has_skipped: bool,
}

/// Lines as `path:N: text`, a folder's own files before those of its folders.
pub async fn folder(
    pi: &dyn Pi,
    root: &Root,
    path: &str,
    sought: &str,
    signal: Option<&dyn Signal>,
) -> Result<Output, Refusal> {
    let (page, files) = (Page::default(), Vec::new());
    let mut scan = Scan { root, sought, page, files, entries: 0, bytes: 0, is_full: false, has_skipped: false };
    let mut folders = vec![(path.to_owned(), Rules::above(root, path))];
    let mut paused = pi.clock();
    while !scan.is_full && scan.bytes < MOST_BYTES {
        let wants_files = scan.files.len() < FILES_IN_A_BATCH && scan.entries < MOST_ENTRIES;
        match folders.pop_if(|_| wants_files) {
            Some((folder, rules)) => folders.extend(scan.enter(&folder, rules).into_iter().rev()),
            None if scan.files.is_empty() => break,
            None => scan.read_batch(),
        }
        if pi.clock() - paused > SLICE_MS {
            pi.pause().await;
            require(!signal.is_some_and(Signal::is_aborted), Refusal(Code::IoFailed, "The search was cancelled."))?;
            paused = pi.clock();
        }
    }
    let is_partial = scan.is_full || scan.has_skipped || !folders.is_empty() || !scan.files.is_empty();
    Ok(scan.page.output(is_partial, None))
}

impl Scan<'_> {
    /// Queues a folder's files, and gives its folders.
    fn enter(&mut self, folder: &str, mut rules: Rules) -> Vec<(String, Rules)> {
        let children = self.root.children(folder).inspect_err(|_| self.has_skipped = true).unwrap_or_default();
        self.entries += children.len();
        if children.iter().any(|child| child.name() == ".gitignore") {
            rules.read(self.root, folder);
        }
        let mut folders = Vec::new();
        for child in children.into_iter().filter(|it| !rules.ignore(&it.path, it.kind == FileKind::Folder)) {
            match child.kind {
                FileKind::Folder => folders.push((child.path, rules.clone())),
                _ => self.files.push(child.path),
            }
        }
        folders
    }

    fn read_batch(&mut self) {
        let paths: Vec<_> = self.files.iter().take(FILES_IN_A_BATCH).map(|path| self.root.absolute(path)).collect();
        let (batch, finder) = (self.root.tree.read(&paths, MOST_FILE_BYTES + 1), Finder::new(self.sought));
        self.bytes += batch.bytes.len();
        for (path, bytes) in self.files.drain(..batch.sizes.len()).zip(batch.files()) {
            let Some(bytes) = bytes.filter(|bytes| bytes.len() <= MOST_FILE_BYTES) else {
                self.has_skipped |= bytes.is_none_or(|bytes| !bytes.contains(&0));
                continue;
            };
            // Few files match, and only those are decoded and masked.
            if finder.find(bytes).is_none() || bytes.contains(&0) {
                continue;
            }
            let text = lines::masked(&String::from_utf8_lossy(bytes));
            if !lines::hits(&text, self.sought)
                .all(|hit| self.page.add(&format!("{path}:{}: {}", hit.number, hit.text)))
            {
                self.is_full = true;
                return;
            }
        }
    }
}
