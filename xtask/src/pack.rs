//! Packs the npm tarballs, and installs them where the tests, the demo and the benchmarks load them from.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use xshell::cmd;

use crate::build::{Profile, build};
use crate::generate::pretty;
use crate::toolchain::{self, npm};
use crate::workspace::{Package, Workspace};

pub fn pack(ws: &Workspace, consumers: &[&Package], profile: Profile) -> Result<()> {
    build(ws, consumers, profile)?;
    let out = ws.sh.create_dir(ws.target.join("packages"))?;
    let mut command = npm(&ws.sh).args(["pack", "--ignore-scripts", "--pack-destination"]).arg(&out);
    for package in std::iter::once(&ws.common).chain(consumers.iter().copied()) {
        ws.sh.copy_file("LICENSE", &package.folder)?;
        command = command.args(["--workspace", &package.npm_name]);
    }
    command.quiet().ignore_stdout().run()?;
    stage(ws)?;
    eprintln!("Packed into {}", out.display());
    Ok(())
}

/// Where [`pack`] leaves a package.
pub fn tarball(ws: &Workspace, package: &Package) -> PathBuf {
    let name = package.npm_name.trim_start_matches('@').replace('/', "-");
    ws.target.join("packages").join(format!("{name}-{}.tgz", ws.version))
}

/// Installs every packed tarball under `folder`, so that nothing there needs the checkout or a registry.
pub fn unpack(ws: &Workspace, packages: &[&Package], folder: &Path) -> Result<()> {
    let tarballs = packages.iter().map(|package| tarball(ws, package));
    ws.sh.write_file(folder.join("package.json"), pretty(&json!({"private": true})))?;
    let flags = ["--offline", "--no-save", "--legacy-peer-deps", "--ignore-scripts", "--no-audit", "--no-fund"];
    npm(&ws.sh).arg("install").args(flags).arg("--prefix").arg(folder).args(tarballs).quiet().ignore_stdout().run()?;
    Ok(())
}

/// The command that starts the Pi which is installed under `folder`.
pub fn pi_command(ws: &Workspace, folder: &Path) -> Result<[PathBuf; 2]> {
    let node = cmd!(ws.sh, "node --print process.execPath").read()?;
    let pi = folder.join("node_modules/@earendil-works/pi-coding-agent");
    let manifest: serde_json::Value = serde_json::from_str(&ws.sh.read_file(pi.join("package.json"))?)?;
    Ok([node.into(), pi.join(manifest["bin"]["pi"].as_str().unwrap_or_default())])
}

/// Outside the checkout, where a package cannot find a file that its tarball lacks. testkit reads `rig.json`.
fn stage(ws: &Workspace) -> Result<()> {
    let checkout = BuildHasherDefault::<DefaultHasher>::default().hash_one(&ws.root);
    let folder = toolchain::cache()?.join(format!("staged/{checkout:016x}"));
    ws.sh.remove_path(&folder)?;
    let packed: Vec<_> = ws.packages().filter(|package| tarball(ws, package).exists()).collect();
    unpack(ws, &packed, &folder)?;
    let installed =
        |package: &&Package| (package.crate_name.clone(), json!(folder.join("node_modules").join(&package.npm_name)));
    let packages: serde_json::Value = packed[1..].iter().map(installed).collect();
    let rig = json!({"pi": pi_command(ws, &ws.root)?, "packages": packages});
    Ok(ws.sh.write_file(ws.target.join("packages/rig.json"), pretty(&rig))?)
}
