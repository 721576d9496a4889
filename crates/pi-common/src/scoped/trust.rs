//! Whether the user stands behind a project's file.
//!
//! Pi trusts a project without asking when its `.pi` holds only files that Pi does not know, such as ours. A cloned
//! repository could then choose which provider gets the user's data.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Keys;
use crate::host::{Context, Pi};
use crate::settings::{Error, SettingsFile};

const FILE: &str = "ferropi-trust";
const MOST_BYTES: usize = 4 << 20;
const VERSION: u64 = 1;

pub struct Trust {
    pi: Rc<dyn Pi>,
    /// The project that the user has been told about.
    told: RefCell<Option<String>>,
}

/// The contents that the user confirmed, by path. A later change, as by `git pull`, needs a new confirmation.
#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Confirmed {
    version: u64,
    files: BTreeMap<String, Keys>,
}

impl Default for Confirmed {
    fn default() -> Self {
        Self { version: VERSION, files: BTreeMap::new() }
    }
}

/// Whether Pi's trust in the project came from the user.
pub fn trust_was_granted(pi: &dyn Pi, ctx: &dyn Context) -> bool {
    let is_approval = |word: &String| word == "--approve" || word == "-a";
    ctx.project_needed_trust() || pi.command_line().iter().any(is_approval) || ctx.has_saved_trust()
}

impl Trust {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        Self { pi, told: RefCell::default() }
    }

    /// True once for each project.
    pub fn is_news(&self, ctx: &dyn Context) -> bool {
        self.told.replace(Some(ctx.cwd())) != Some(ctx.cwd())
    }

    pub fn has_confirmed(&self, file: &SettingsFile, keys: &Keys) -> bool {
        let confirmed = self.store().load::<Confirmed>().ok().flatten();
        confirmed
            .is_some_and(|confirmed| confirmed.version == VERSION && confirmed.files.get(file.path()) == Some(keys))
    }

    pub async fn confirm(&self, file: &SettingsFile, keys: Keys) -> Result<(), Error> {
        let path = file.path().to_owned();
        let add = move |confirmed: &mut Confirmed| {
            if confirmed.version != VERSION {
                return Err("a later version of ferropi wrote it".into());
            }
            confirmed.files.insert(path, keys);
            Ok(())
        };
        self.store().queued(&*self.pi, |store| store.update(add)).await.map(drop)
    }

    fn store(&self) -> SettingsFile {
        SettingsFile::new(self.pi.files(), &self.pi.agent_dir(), FILE, MOST_BYTES)
    }
}
