//! The two ways to get the `ferropi` command: from git, and from cargo-dist's archives.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::inspect::extract;
use crate::toolchain;
use crate::workspace::Workspace;

pub fn install_from_git(ws: &Workspace, repository: &Path, scratch: &Path) -> Result<()> {
    let (url, root) = (format!("file://{}", repository.display()), scratch.join("cargo"));
    let (commit, target) = (ws.commit().unwrap_or_default(), &ws.target);
    let install = cmd!(ws.sh, "cargo install --quiet --locked --debug --git {url} --rev {commit} ferropi");
    install.arg("--root").arg(&root).arg("--target-dir").arg(target.join("from-git")).quiet().run()?;
    runs(ws, &root.join("bin/ferropi"), "from git")
}

/// Plans every platform, and builds and runs this one.
pub fn dist(ws: &Workspace) -> Result<()> {
    use_dist(ws)?;
    cmd!(ws.sh, "dist generate --check").run()?;
    cmd!(ws.sh, "dist plan").ignore_stdout().run()?;
    let host = cmd!(ws.sh, "rustc --print host-tuple").read()?;
    cmd!(ws.sh, "dist build --artifacts=host --target {host}").ignore_stdout().run()?;
    let unpacked = tempfile::tempdir()?;
    extract(ws, &ws.target.join(format!("distrib/ferropi-{host}.tar.gz")), unpacked.path())?;
    runs(ws, &unpacked.path().join("ferropi"), "from its archive")
}

fn runs(ws: &Workspace, program: &Path, origin: &str) -> Result<()> {
    let said = cmd!(ws.sh, "{program} --version").read()?;
    ensure!(said == format!("ferropi {}", ws.version), "ferropi {origin} calls itself {said:?}");
    eprintln!("ok  {said} {origin}");
    Ok(())
}

/// cargo-dist refuses to run unless it is the version that its configuration names.
fn use_dist(ws: &Workspace) -> Result<()> {
    let config = ws.sh.read_file("dist-workspace.toml")?;
    let version = config.lines().find_map(|line| line.strip_prefix("cargo-dist-version = "));
    let version = version.context("dist-workspace.toml names no cargo-dist-version")?.trim_matches('"');
    if cmd!(ws.sh, "dist --version").ignore_stderr().read().is_ok_and(|said| said.ends_with(version)) {
        return Ok(());
    }
    let folder = toolchain::cached(&ws.sh, &format!("cargo-dist-{version}"), |folder| {
        let install = cmd!(ws.sh, "cargo install --quiet --locked --debug cargo-dist@{version} --root {folder}");
        Ok(install.env("CARGO_PROFILE_DEV_DEBUG", "false").run()?)
    })?;
    toolchain::prepend_path(&ws.sh, &folder.join("bin"))
}
