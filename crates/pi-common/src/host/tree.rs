use std::io::Result;

use super::files::FileKind;

/// Reads folders and files in bulk, since a call to the host for each file would cost more than the file.
pub trait Tree {
    /// The names in a folder, in no order. A link is not followed.
    fn list(&self, folder: &str) -> Result<Vec<(String, FileKind)>>;
    /// Up to `most` bytes of each of the first few files, and always of one. It follows no link.
    fn read(&self, paths: &[String], most: usize) -> Batch;
}

/// The contents of some files.
pub struct Batch {
    /// All of them, end to end.
    pub bytes: Vec<u8>,
    /// The length of each, which is negative if it could not be read.
    pub sizes: Vec<i32>,
}

impl Batch {
    /// Each file's content, if it could be read.
    pub fn files(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let mut rest = &self.bytes[..];
        self.sizes.iter().map(move |&size| rest.split_off(..usize::try_from(size).ok()?))
    }
}
