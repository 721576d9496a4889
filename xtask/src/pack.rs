//! Packs the npm tarballs, and installs them where the tests, the demo and the benchmarks load them from.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::build::{Profile, build};
use crate::toolchain::{self, npm};
use crate::workspace::{Package, Workspace, files_under};

/// Builds these consumers, and packs them and the common package.
pub fn pack(ws: &Workspace, consumers: &[&Package], profile: Profile) -> Result<()> {
    build(ws, consumers, profile)?;
    let scratch = tempfile::tempdir()?;
    let out = ws.sh.create_dir(ws.target.join("packages"))?;
    let mut command = npm(&ws.sh).args(["pack", "--ignore-scripts", "--pack-destination"]).arg(&out);
    for package in std::iter::once(&ws.common).chain(consumers.iter().copied()) {
        let folder = scratch.path().join(&package.crate_name);
        assemble(ws, package, &folder)?;
        command = command.arg(folder);
    }
    command.ignore_stdout().run()?;
    eprintln!("Packed into {}", out.display());
    Ok(())
}

/// Where [`pack`] leaves a package.
pub fn tarball(ws: &Workspace, package: &Package) -> PathBuf {
    let name = package.npm_name.trim_start_matches('@').replace('/', "-");
    ws.target.join("packages").join(format!("{name}-{}.tgz", ws.version))
}

/// Installs packed packages under `folder`, so that nothing there needs the checkout or a registry.
pub fn unpack(ws: &Workspace, packages: &[&Package], folder: &Path) -> Result<()> {
    let tarballs = packages.iter().map(|package| tarball(ws, package));
    ws.write_json(folder.join("package.json"), &json!({"private": true}))?;
    let flags = ["--offline", "--no-save", "--legacy-peer-deps", "--ignore-scripts", "--no-audit", "--no-fund"];
    Ok(npm(&ws.sh).arg("install").args(flags).arg("--prefix").arg(folder).args(tarballs).ignore_stdout().run()?)
}

/// Installs all that is packed outside the checkout, where a package cannot find a file that its tarball lacks,
/// and tells the testkit where.
pub fn stage(ws: &Workspace) -> Result<()> {
    let checkout = BuildHasherDefault::<DefaultHasher>::default().hash_one(&ws.root);
    let folder = toolchain::cache()?.join(format!("staged/{checkout:016x}"));
    ws.sh.remove_path(&folder)?;
    let packed: Vec<_> = ws.packages().filter(|package| tarball(ws, package).exists()).collect();
    unpack(ws, &packed, &folder)?;
    let modules = folder.join("node_modules");
    let packages: Value = packed.iter().skip(1).map(|it| (&it.crate_name, json!(modules.join(&it.npm_name)))).collect();
    let pi = toolchain::pi_command(&ws.sh, &ws.root.join("node_modules"))?;
    ws.write_json(ws.target.join("packages/rig.json"), &json!({"pi": pi, "packages": packages}))
}

/// The package's own files, the shared ones that it lacks, and the commit that it comes from.
fn assemble(ws: &Workspace, package: &Package, folder: &Path) -> Result<()> {
    let shared = ["LICENSE", "CHANGELOG.md"].map(PathBuf::from).into_iter().filter(|file| ws.sh.path_exists(file));
    let shared = shared.map(|file| (ws.root.join(&file), file));
    let own = files_under(&package.folder)?.into_iter().map(|file| (package.folder.join(&file), file));
    for (from, to) in shared.chain(own) {
        // Written anew, so that the checkout's file modes stay out of the tarball.
        ws.sh.write_file(folder.join(to), ws.sh.read_binary_file(from)?)?;
    }
    let mut manifest = ws.read_json(folder.join("package.json"))?;
    if let Some(commit) = ws.commit() {
        manifest["gitHead"] = commit.into();
    }
    ws.write_json(folder.join("package.json"), &manifest)
}
