//! Gives the crates, the npm packages and their pins a new version.

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::generate;
use crate::workspace::Workspace;

/// Returns the workspace as it is afterwards.
pub fn set(ws: &Workspace, version: &semver::Version) -> Result<Workspace> {
    let manifest = ws.sh.read_file("Cargo.toml")?;
    let line = format!("\nversion = \"{}\"", ws.version);
    ensure!(manifest.contains(&line), "Cargo.toml has no line `{}`", line.trim());
    ws.sh.write_file("Cargo.toml", manifest.replacen(&line, &format!("\nversion = \"{version}\""), 1))?;
    cmd!(ws.sh, "cargo update --workspace --quiet").quiet().run()?;
    let bumped = Workspace::at(&ws.root)?;
    generate::write(&bumped)?;
    Ok(bumped)
}
