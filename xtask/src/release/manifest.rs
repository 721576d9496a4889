//! The record of a release: what was built, from which commit, with which bytes.

use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha512};

use crate::pack::tarball;
use crate::workspace::{Package, Workspace};

#[derive(Clone, Deserialize, Serialize)]
pub struct Manifest {
    pub commit: String,
    /// In the order of publication: the common package first.
    pub packages: Vec<Artifact>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Artifact {
    pub name: String,
    pub version: String,
    /// The tarball's file name.
    pub file: String,
    pub integrity: String,
    pub dependencies: Value,
}

impl Manifest {
    pub fn of_packed(ws: &Workspace) -> Result<Self> {
        let artifact = |package: &Package| {
            let tarball = tarball(ws, package);
            Ok(Artifact {
                name: package.npm_name.clone(),
                version: ws.version.clone(),
                file: tarball.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                integrity: integrity(&tarball)?,
                dependencies: ws.read_json(package.folder.join("package.json"))?["dependencies"].clone(),
            })
        };
        let commit = ws.commit().context("a release needs a git commit")?;
        Ok(Self { commit, packages: ws.packages().map(artifact).collect::<Result<_>>()? })
    }

    /// The packages whose bytes are not the same in `other`.
    pub fn differences(&self, other: &Self) -> Vec<&str> {
        let differs = |ours: &&Artifact| other.packages.iter().all(|theirs| theirs.integrity != ours.integrity);
        self.packages.iter().filter(differs).map(|artifact| artifact.name.as_str()).collect()
    }
}

impl Artifact {
    pub fn spec(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}

/// A file's hash, as npm writes it.
pub fn integrity(file: &Path) -> Result<String> {
    let bytes = std::fs::read(file).with_context(|| format!("reading {}", file.display()))?;
    Ok(format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(bytes))))
}
