use std::io::Result;

use serde::Deserialize;

/// The file operations that settings need, on node:fs inside Pi and on the system's own elsewhere.
pub trait FileSystem {
    /// A path with the system's separator.
    fn join(&self, folder: &str, name: &str) -> String;
    /// What is at a path, without following a link. `None` if nothing is.
    fn inspect(&self, path: &str) -> Result<Option<Stat>>;
    /// Up to `most` bytes from `offset`. It follows no link, and does not wait on a pipe.
    fn read(&self, path: &str, offset: u64, most: usize) -> Result<Vec<u8>>;
    /// The path with every link resolved.
    fn resolve(&self, path: &str) -> Result<String>;
    /// Makes a folder and its parents.
    fn make_folder(&self, path: &str) -> Result<()>;
    /// Makes an empty file that only the user can read, or fails with `AlreadyExists`.
    ///
    /// The file is a lock or a draft: a host that outlives a crash of ours deletes it.
    fn create(&self, path: &str) -> Result<Stat>;
    /// Fills a file that `create` made, and waits until it is on disk.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()>;
    /// Moves a file over another.
    fn rename(&self, from: &str, to: &str) -> Result<()>;
    /// Gives a file a second name, or fails with `AlreadyExists`.
    fn link(&self, from: &str, to: &str) -> Result<()>;
    /// Deletes a file.
    fn remove(&self, path: &str) -> Result<()>;
    /// Waits until a folder's names are on disk, where the system can.
    fn sync_folder(&self, path: &str) -> Result<()>;
    /// A random UUID.
    fn uuid(&self) -> String;
}

/// What stands at a path.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stat {
    /// What it is.
    pub kind: FileKind,
    /// Its device and inode.
    pub identity: String,
    /// Seconds since it was written.
    pub age: u64,
}

/// The kinds of [`Stat`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    /// A regular file.
    File,
    /// A directory.
    Folder,
    /// A symbolic link.
    Symlink,
    /// A pipe, socket or device.
    Other,
}
