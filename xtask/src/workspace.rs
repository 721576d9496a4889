//! What Cargo's metadata says of the packages that we ship.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::toolchain;

/// A checkout, and a shell in it that has a recent Node on its PATH.
pub struct Workspace {
    pub sh: Shell,
    pub root: PathBuf,
    pub target: PathBuf,
    pub version: String,
    pub scope: String,
    pub common: Package,
    /// The extensions: every crate that depends on pi-bridge.
    pub consumers: Vec<Package>,
}

/// A crate and the npm package that carries it.
pub struct Package {
    pub crate_name: String,
    pub description: String,
    pub npm_name: String,
    pub folder: PathBuf,
}

impl Workspace {
    /// The checkout that this xtask was run from.
    pub fn open() -> Result<Self> {
        let xtask = std::env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
        Self::at(Path::new(&xtask).parent().context("xtask is not inside a workspace")?)
    }

    pub fn at(root: &Path) -> Result<Self> {
        let sh = Shell::new()?;
        sh.change_dir(root);
        toolchain::use_node(&sh)?;
        let metadata: Metadata =
            serde_json::from_str(&cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?)?;
        let scope = metadata.metadata["npm"]["scope"].as_str().context("Cargo.toml names no npm scope")?;
        let package = |krate: &Crate| {
            let folder = format!("pi-{}", krate.name.trim_start_matches("pi-"));
            Package {
                crate_name: krate.name.clone(),
                description: krate.description.clone().unwrap_or_default(),
                npm_name: format!("{scope}/{folder}"),
                folder: root.join("packages").join(folder),
            }
        };
        let common = metadata.packages.iter().find(|krate| krate.name == "pi-common").context("no pi-common crate")?;
        let is_consumer = |krate: &&Crate| krate.dependencies.iter().any(|dependency| dependency.name == "pi-bridge");
        Ok(Self {
            root: root.to_owned(),
            target: metadata.target_directory.clone(),
            version: common.version.clone(),
            scope: scope.to_owned(),
            common: package(common),
            consumers: metadata.packages.iter().filter(is_consumer).map(package).collect(),
            sh,
        })
    }

    /// The consumers with these names, or all of them if no name is given.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Package>> {
        if names.is_empty() {
            return Ok(self.consumers.iter().collect());
        }
        let find = |name: &String| {
            self.consumers.iter().find(|it| it.crate_name == name.trim_start_matches("pi-")).with_context(|| {
                let known: Vec<_> = self.consumers.iter().map(|it| it.crate_name.as_str()).collect();
                format!("there is no extension named {name:?}; choose from {}", known.join(", "))
            })
        };
        names.iter().map(find).collect()
    }

    /// The commit that is checked out, if this is a git checkout.
    pub fn commit(&self) -> Option<String> {
        cmd!(self.sh, "git rev-parse HEAD").ignore_stderr().read().ok()
    }

    pub fn read_json(&self, path: impl AsRef<Path>) -> Result<Value> {
        let path = path.as_ref();
        serde_json::from_str(&self.sh.read_file(path)?).with_context(|| format!("reading {}", path.display()))
    }

    pub fn write_json(&self, path: impl AsRef<Path>, value: &Value) -> Result<()> {
        Ok(self.sh.write_file(path, pretty(value))?)
    }

    /// Every package, in the order of publication.
    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        std::iter::once(&self.common).chain(&self.consumers)
    }
}

/// JSON as npm formats it.
pub fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

/// Every file under `folder`, relative to it.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for child in std::fs::read_dir(folder)? {
        let name = PathBuf::from(child?.file_name());
        if folder.join(&name).is_dir() {
            files.extend(files_under(&folder.join(&name))?.into_iter().map(|file| name.join(file)));
        } else {
            files.push(name);
        }
    }
    Ok(files)
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Crate>,
    target_directory: PathBuf,
    metadata: Value,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    description: Option<String>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
}
