//! Which Pi and which packages the tests run on. xtask decides, and writes it down.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Rig {
    /// The runtime and Pi's entry point.
    pub pi: Vec<PathBuf>,
    #[serde(default)]
    pub packages: BTreeMap<String, PathBuf>,
    /// An agent folder that `pi install` filled. If there is one, it takes the place of `packages`.
    pub agent: Option<PathBuf>,
}

pub static RIG: LazyLock<Rig> = LazyLock::new(|| {
    let file = std::env::var_os("FERROPI_RIG").map_or_else(last_packed, PathBuf::from);
    let text = std::fs::read_to_string(&file)
        .unwrap_or_else(|error| panic!("Nothing is packed: run `cargo xtask pack` ({}: {error})", file.display()));
    serde_json::from_str(&text).expect("rig.json is as xtask writes it")
});

impl Rig {
    pub fn package(&self, name: &str) -> &Path {
        let folder = self.packages.get(name).filter(|folder| folder.exists());
        folder.unwrap_or_else(|| panic!("{name} is not packed: run `cargo xtask pack {name}`"))
    }
}

fn last_packed() -> PathBuf {
    let program = std::env::current_exe().expect("a program knows its path");
    let built_beside = program.ancestors().map(|folder| folder.join("packages/rig.json")).find(|file| file.exists());
    built_beside.unwrap_or_else(|| "target/packages/rig.json".into())
}
