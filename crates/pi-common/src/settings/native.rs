use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{ErrorKind, Read, Result, Seek, SeekFrom, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use super::{FileKind, FileSystem, Stat};

/// The system's own file system.
pub struct NativeFiles;

impl FileSystem for NativeFiles {
    fn join(&self, folder: &str, name: &str) -> String {
        Path::new(folder).join(name).display().to_string()
    }

    fn inspect(&self, path: &str) -> Result<Option<Stat>> {
        match fs::symlink_metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => Ok(Some(stat(&found?))),
        }
    }

    fn read(&self, path: &str, offset: u64, most: usize) -> Result<Vec<u8>> {
        let mut file = options().read(true).open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::new();
        file.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn resolve(&self, path: &str) -> Result<String> {
        Ok(fs::canonicalize(path)?.display().to_string())
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        fs::create_dir_all(path)
    }

    fn create(&self, path: &str) -> Result<Stat> {
        Ok(stat(&options().write(true).create_new(true).open(path)?.metadata()?))
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let mut file = options().write(true).open(path)?;
        file.write_all(bytes)?;
        file.sync_all()
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        fs::rename(from, to)
    }

    fn link(&self, from: &str, to: &str) -> Result<()> {
        fs::hard_link(from, to)
    }

    fn remove(&self, path: &str) -> Result<()> {
        fs::remove_file(path)
    }

    fn sync_folder(&self, path: &str) -> Result<()> {
        if cfg!(windows) { Ok(()) } else { File::open(path)?.sync_all() }
    }

    fn uuid(&self) -> String {
        uuid::Uuid::new_v4().to_string()
    }
}

fn options() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

fn stat(metadata: &Metadata) -> Stat {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Folder,
        kind if kind.is_symlink() => FileKind::Symlink,
        _ => FileKind::Other,
    };
    #[cfg(unix)]
    let identity = format!("{}:{}", metadata.dev(), metadata.ino());
    // Stable Rust gives no file index on Windows.
    #[cfg(not(unix))]
    let identity = format!("{:?}", metadata.created().ok());
    let age = metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default().as_secs();
    Stat { kind, identity, age }
}
