//! Strict JSON settings files, and saves that leave either the old file or the new one.

#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(all(test, unix))]
mod tests;
mod transaction;

use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(not(target_family = "wasm"))]
pub use self::native::NativeFiles;
use crate::host::Pi;
pub use crate::host::{FileKind, FileSystem, Stat};
pub use crate::strict::{Object, Whole, parse, present};
use crate::text::age;

/// A settings file. Nothing is cached.
#[derive(Clone)]
pub struct SettingsFile {
    files: Rc<dyn FileSystem>,
    folder: String,
    path: String,
    most_bytes: usize,
}

/// Why a settings file could not be read or saved.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct Error {
    /// The file or folder at fault.
    pub path: String,
    /// What is wrong with it.
    pub cause: Cause,
}

/// The causes of an [`Error`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// Bad UTF-8, bad JSON or the wrong shape; the text names the key and the line.
    #[error("{0}")]
    Invalid(String),
    /// Over this many bytes.
    #[error("settings may not exceed {0} bytes")]
    TooLarge(usize),
    /// The file is a link.
    #[error("it is a symbolic link; replace it with a copy of the file that it points to")]
    Symlink,
    /// Its folder is a link.
    #[error(
        "it is a symbolic link; move the real folder here or, for Pi's agent folder, set PI_CODING_AGENT_DIR to it"
    )]
    LinkedFolder,
    /// A folder, pipe or device stands where the file should.
    #[error("it is not a regular file; move it away")]
    NotRegular,
    /// Another save holds the lock, and has for this many seconds.
    #[error("another save has held this lock for {}; try again, or delete it if no save is running", age(*.0))]
    Locked(u64),
    /// Someone who ignores the lock wrote the file during our save.
    #[error("another program changed it during the save; try again")]
    Changed,
    /// The system refused.
    #[error("{0}")]
    Io(String),
    /// The system refused after the new file was in place.
    #[error("the new settings are in place, but may not survive a power cut: {0}")]
    Unsynced(String),
}

impl Error {
    /// Whether the contents are at fault, and not the file's place or the system.
    pub fn is_invalid(&self) -> bool {
        matches!(self.cause, Cause::Invalid(_) | Cause::TooLarge(_))
    }

    /// `invalid-config` or `settings-unavailable`.
    pub fn code(&self) -> &'static str {
        if self.is_invalid() { "invalid-config" } else { "settings-unavailable" }
    }

    /// The error, after its code.
    pub fn coded(&self) -> String {
        format!("{}: {self}", self.code())
    }

    /// The error of a save, with whether the save happened.
    pub fn after_save(&self) -> String {
        if let Cause::Unsynced(_) = self.cause {
            self.to_string()
        } else {
            format!("Nothing was saved. {}", self.coded())
        }
    }
}

impl SettingsFile {
    /// The file `<name>.json` in `folder`, of at most `most_bytes`.
    pub fn new(files: Rc<dyn FileSystem>, folder: &str, name: &str, most_bytes: usize) -> Self {
        // A trailing separator would make the system follow a link that we mean to refuse.
        let folder = Some(folder.trim_end_matches(['/', '\\'])).filter(|rest| !rest.is_empty()).unwrap_or(folder);
        Self { path: files.join(folder, &format!("{name}.json")), folder: folder.into(), files, most_bytes }
    }

    /// Its path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its contents, or `None` if there is no file.
    pub fn load<T: DeserializeOwned>(&self) -> Result<Option<T>, Error> {
        if self.inspect()?.is_none() {
            return Ok(None);
        }
        self.check_folder()?;
        let bytes = self.files.read(&self.path, 0, self.most_bytes + 1).map_err(|error| self.io(error))?;
        self.decode(&bytes).map(Some)
    }

    /// Changes a valid file, or makes a new one. Gives what was saved.
    pub fn update<T: DeserializeOwned + Serialize + Default>(
        &self,
        edit: impl FnOnce(&mut T) -> Result<(), String>,
    ) -> Result<T, Error> {
        self.transact(|| {
            let mut settings = self.load()?.unwrap_or_default();
            edit(&mut settings).map_err(|reason| self.error(Cause::Invalid(reason)))?;
            Ok(settings)
        })
    }

    /// Overwrites any regular file, however broken.
    pub fn replace<T: DeserializeOwned + Serialize>(&self, settings: T) -> Result<T, Error> {
        self.transact(|| Ok(settings))
    }

    /// Runs a save in Pi's queue for this file, behind Pi's own tools.
    pub async fn queued<T: 'static>(
        &self,
        pi: &dyn Pi,
        save: impl FnOnce(&Self) -> Result<T, Error> + 'static,
    ) -> Result<T, Error> {
        let (sender, receiver) = futures::channel::oneshot::channel();
        let file = self.clone();
        let queued = pi.queue_file_change(&self.path, Box::new(move || _ = sender.send(save(&file)))).await;
        let refused = |code: Option<String>| {
            self.error(Cause::Io(format!("Pi could not queue the save ({})", code.as_deref().unwrap_or("no reason"))))
        };
        queued.map_err(|thrown| refused(thrown.code))?;
        receiver.await.map_err(|_| refused(None))?
    }

    fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, Error> {
        if bytes.len() > self.most_bytes {
            return Err(self.error(Cause::TooLarge(self.most_bytes)));
        }
        parse(bytes).map_err(|reason| self.error(Cause::Invalid(reason)))
    }

    fn inspect(&self) -> Result<Option<Stat>, Error> {
        match self.files.inspect(&self.path).map_err(|error| self.io(error))? {
            Some(Stat { kind: FileKind::Symlink, .. }) => Err(self.error(Cause::Symlink)),
            Some(Stat { kind: FileKind::Folder | FileKind::Other, .. }) => Err(self.error(Cause::NotRegular)),
            stat => Ok(stat),
        }
    }

    fn check_folder(&self) -> Result<(), Error> {
        match self.files.inspect(&self.folder).map_err(|error| self.io(error))? {
            Some(Stat { kind: FileKind::Symlink, .. }) => {
                Err(Error { path: self.folder.clone(), cause: Cause::LinkedFolder })
            }
            _ => Ok(()),
        }
    }

    fn error(&self, cause: Cause) -> Error {
        Error { path: self.path.clone(), cause }
    }

    fn io(&self, error: std::io::Error) -> Error {
        self.error(Cause::Io(error.to_string()))
    }
}
