//! Uploads a release to an npm registry, and checks what the registry then serves.

#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use tempfile::TempDir;
use xshell::Cmd;

use super::inspect;
use super::manifest::{Artifact, Manifest, integrity};
use crate::toolchain::npm;
use crate::workspace::Workspace;

pub struct Registry<'a> {
    ws: &'a Workspace,
    /// npm's settings for this registry, as environment variables, which `pi install` passes on too.
    pub env: Vec<(String, String)>,
    /// Holds an empty npm cache, so that every answer comes from the registry.
    scratch: TempDir,
}

impl<'a> Registry<'a> {
    /// The registry at `url`, or else the one that npm is configured for.
    pub fn new(ws: &'a Workspace, url: Option<&str>) -> Result<Self> {
        let mut registry = Self { ws, env: Vec::new(), scratch: tempfile::tempdir()? };
        registry.set("cache", &registry.scratch.path().join("cache").to_string_lossy());
        registry.set("prefer_online", "true");
        if let Some(url) = url {
            registry.set("registry", url);
            // A registry that the user's npm has for the scope would win over the general one.
            registry.set(&format!("{}:registry", ws.scope), url);
        }
        Ok(registry)
    }

    pub fn set(&mut self, setting: &str, value: &str) {
        let name = format!("npm_config_{setting}");
        self.env.extend([(name.to_uppercase(), value.to_owned()), (name, value.to_owned())]);
    }

    /// Uploads what the registry lacks. If it has one of the versions with other bytes, nothing is uploaded.
    pub fn publish(&self, manifest: &Manifest, tarballs: &Path, provenance: bool) -> Result<()> {
        let mut missing = Vec::new();
        for artifact in &manifest.packages {
            let (spec, file) = (artifact.spec(), tarballs.join(&artifact.file));
            ensure!(integrity(&file)? == artifact.integrity, "{} has changed since it was checked", file.display());
            match self.metadata(artifact)? {
                None => missing.push((artifact, file)),
                Some(found) if found["dist"]["integrity"] == *artifact.integrity => {
                    eprintln!("{spec} is there already")
                }
                Some(_) => bail!("{spec} is published with other bytes. Release a new version: `cargo xtask version`"),
            }
        }
        for (artifact, file) in missing {
            let tag = if artifact.version.contains('-') { "next" } else { "latest" };
            let publish = self.npm().arg("publish").arg(file).args(["--tag", tag]);
            let upload = publish.arg(format!("--provenance={provenance}")).ignore_stdout().run();
            upload.with_context(|| format!("uploading {}; it is safe to run this again", artifact.spec()))?;
            eprintln!("Uploaded {}", artifact.spec());
        }
        Ok(())
    }

    /// Fails with every way in which the registry's packages are not the manifest's.
    pub fn verify(&self, manifest: &Manifest) -> Result<()> {
        let mut faults = Vec::new();
        for artifact in &manifest.packages {
            let spec = artifact.spec();
            faults.extend(self.faults(artifact, &manifest.commit)?.into_iter().map(|fault| format!("{spec}: {fault}")));
        }
        ensure!(faults.is_empty(), "the registry does not serve this release:\n{}", faults.join("\n"));
        eprintln!("The registry serves all {} packages as built from {}", manifest.packages.len(), manifest.commit);
        Ok(())
    }

    fn faults(&self, artifact: &Artifact, commit: &str) -> Result<Vec<String>> {
        let Some(metadata) = self.metadata(artifact)? else { return Ok(vec!["it is not published".into()]) };
        let download = tempfile::tempdir_in(&self.scratch)?;
        let fetch = self.npm().args(["pack", &artifact.spec(), "--ignore-scripts", "--pack-destination"]);
        let file = fetch.arg(download.path()).read().with_context(|| format!("downloading {}", artifact.spec()))?;
        let tarball = download.path().join(file);
        inspect::extract(self.ws, &tarball, download.path())?;
        let packed = self.ws.read_json(download.path().join("package.json"))?;

        let (hash, commit) = (Value::from(&*artifact.integrity), Value::from(commit));
        let comparisons = [
            ("the tarball's hash", &integrity(&tarball)?.into(), &hash),
            ("the listed hash", &metadata["dist"]["integrity"], &hash),
            ("the tarball's dependency pin", &packed["dependencies"], &artifact.dependencies),
            ("the listed dependency pin", &metadata["dependencies"], &artifact.dependencies),
            ("the tarball's source commit", &packed["gitHead"], &commit),
            ("the listed source commit", &metadata["gitHead"], &commit),
            ("the listed peer range", &metadata["peerDependencies"], &packed["peerDependencies"]),
        ];
        let wrong = comparisons.into_iter().filter(|(_, found, wanted)| found != wanted);
        Ok(wrong.map(|(what, found, wanted)| format!("{what} is {found}, not {wanted}")).collect())
    }

    /// `None` only if the registry says that it has no such version: any other failure is an error.
    fn metadata(&self, artifact: &Artifact) -> Result<Option<Value>> {
        let output = self.npm().args(["view", "--json", &artifact.spec()]).ignore_status().output()?;
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if answer["error"]["code"] == "E404" {
            return Ok(None);
        }
        let reason = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot ask the registry about {}:\n{reason}", artifact.spec());
        Ok(Some(answer).filter(Value::is_object))
    }

    fn npm(&self) -> Cmd<'a> {
        npm(&self.ws.sh).envs(self.env.iter().cloned())
    }
}
