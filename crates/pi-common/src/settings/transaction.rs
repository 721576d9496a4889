//! The save. It never awaits, so nothing else in the process runs while the lock is held.

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Cause, Error, FileSystem, SettingsFile};

const HASHED_AT_ONCE: usize = 1 << 20;

impl SettingsFile {
    pub(super) fn transact<T: Serialize + DeserializeOwned>(
        &self,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.check_folder()?;
        self.files.make_folder(&self.folder).map_err(|error| self.io(error))?;
        let _lock = self.lock()?;
        let before = self.fingerprint()?;
        let mut bytes = serde_json::to_vec_pretty(&make()?).map_err(|error| self.io(error.into()))?;
        bytes.push(b'\n');
        // Never save what a load would refuse.
        let saved = self.decode(&bytes)?;
        self.commit(&bytes, before)?;
        self.files.sync_folder(&self.folder).map_err(|error| self.error(Cause::Unsynced(error.to_string())))?;
        Ok(saved)
    }

    fn lock(&self) -> Result<Owned<'_>, Error> {
        let path = format!("{}.lock", self.path);
        Owned::create(&*self.files, path.clone()).map_err(|error| {
            if error.kind() != ErrorKind::AlreadyExists {
                return self.io(error);
            }
            let age = self.files.inspect(&path).ok().flatten().map_or(0, |lock| lock.age);
            Error { path, cause: Cause::Locked(age) }
        })
    }

    fn commit(&self, bytes: &[u8], before: Option<(String, u64)>) -> Result<(), Error> {
        let io = |error| self.io(error);
        let draft = Owned::create(&*self.files, format!("{}.{}.tmp", self.path, self.files.uuid())).map_err(io)?;
        self.files.write(&draft.path, bytes).map_err(io)?;
        if self.fingerprint()? != before {
            return Err(self.error(Cause::Changed));
        }
        // A link, unlike a rename, cannot overwrite a file that appeared since the check.
        let placed = match before {
            Some(_) => self.files.rename(&draft.path, &self.path),
            None => self.files.link(&draft.path, &self.path).or_else(|error| match error.kind() {
                ErrorKind::AlreadyExists => Err(error),
                // Android and exFAT have no hard links. The lock still keeps our own saves apart.
                _ => self.files.rename(&draft.path, &self.path),
            }),
        };
        placed.map_err(
            |error| if error.kind() == ErrorKind::AlreadyExists { self.error(Cause::Changed) } else { io(error) },
        )
    }

    /// The file's identity and a hash of its bytes, however many.
    fn fingerprint(&self) -> Result<Option<(String, u64)>, Error> {
        let Some(stat) = self.inspect()? else { return Ok(None) };
        let mut hasher = DefaultHasher::new();
        for offset in (0..).step_by(HASHED_AT_ONCE) {
            let bytes = self.files.read(&self.path, offset, HASHED_AT_ONCE).map_err(|error| self.io(error))?;
            hasher.write(&bytes);
            if bytes.len() < HASHED_AT_ONCE {
                break;
            }
        }
        Ok(Some((stat.identity, hasher.finish())))
    }
}

/// A file that we made, and delete at the end unless another has taken its place.
struct Owned<'a> {
    files: &'a dyn FileSystem,
    path: String,
    identity: String,
}

impl<'a> Owned<'a> {
    fn create(files: &'a dyn FileSystem, path: String) -> io::Result<Self> {
        Ok(Self { identity: files.create(&path)?.identity, files, path })
    }
}

impl Drop for Owned<'_> {
    fn drop(&mut self) {
        if matches!(self.files.inspect(&self.path), Ok(Some(stat)) if stat.identity == self.identity) {
            // A lock that stays behind is named by the next save's error.
            let _ = self.files.remove(&self.path);
        }
    }
}
