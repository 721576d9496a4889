//! What must hold of a package before anyone installs it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::cmd;

use crate::generate::{PEER_RANGE, PEERS};
use crate::pack;
use crate::toolchain::npm;
use crate::workspace::{Package, Workspace, files_under};

const MOST_BYTES: u64 = 1_000_000;

pub fn tarball(ws: &Workspace, package: &Package) -> Result<()> {
    let (name, tarball) = (&package.npm_name, pack::tarball(ws, package));
    let bytes = tarball.metadata()?.len();
    ensure!(bytes < MOST_BYTES, "{name} is {bytes} bytes packed, and the limit is {MOST_BYTES}");
    let scratch = tempfile::tempdir()?;
    extract(ws, &tarball, scratch.path())?;
    folder(ws, package, scratch.path())?;
    ensure!(scratch.path().join("LICENSE").exists(), "{name} has no LICENSE");
    ensure!(!scratch.path().join("node_modules").exists(), "{name} bundles other packages");
    no_local_paths(ws, scratch.path()).with_context(|| name.clone())?;
    publish_hook(ws, scratch.path()).with_context(|| name.clone())?;
    eprintln!("{name}: {} kB", bytes / 1000);
    Ok(())
}

/// Checks the package whose files are in `folder`.
pub fn folder(ws: &Workspace, package: &Package, folder: &Path) -> Result<()> {
    let name = &package.npm_name;
    let is_consumer = *name != ws.common.npm_name;
    let dependencies = if is_consumer { json!({&ws.common.npm_name: ws.version}) } else { Value::Null };
    manifest(&ws.read_json(folder.join("package.json"))?, &dependencies).with_context(|| name.clone())?;
    let readme = ws.sh.read_file(folder.join("README.md"))?;
    if is_consumer {
        let command = format!("pi install npm:{name}");
        ensure!(readme.contains(&command), "the README of {name} does not give `{command}`");
        for file in ["index.ts", "dist/glue.js", "dist/module.wasm", "dist/registrations.json"] {
            ensure!(folder.join(file).exists(), "{name} lacks {file}: run `cargo xtask build`");
        }
    }
    Ok(())
}

pub fn extract(ws: &Workspace, tarball: &Path, folder: &Path) -> Result<()> {
    ws.sh.create_dir(folder)?;
    Ok(cmd!(ws.sh, "tar -xzf {tarball} -C {folder} --strip-components=1").quiet().run()?)
}

fn manifest(manifest: &Value, dependencies: &Value) -> Result<()> {
    ensure!(manifest["private"] != true && manifest["publishConfig"]["access"] == "public", "it is not public");
    for peer in PEERS {
        ensure!(manifest["peerDependencies"][peer] == PEER_RANGE, "{peer} must be a peer at {PEER_RANGE}");
    }
    let found = &manifest["dependencies"];
    ensure!(found == dependencies, "its dependencies are {found}, and must be {dependencies}");
    for key in ["optionalDependencies", "bundleDependencies", "bundledDependencies"] {
        ensure!(manifest[key].is_null(), "it has {key}");
    }
    ensure!(manifest["scripts"]["prepublishOnly"] == "npm run verify", "prepublishOnly must be `npm run verify`");
    Ok(())
}

fn no_local_paths(ws: &Workspace, folder: &Path) -> Result<()> {
    let cargo_home = ws.sh.var_os("CARGO_HOME").map(Into::into);
    let places = [Some(ws.root.clone()), cargo_home, Some(crate::toolchain::cache()?)];
    for file in files_under(folder)? {
        let text = String::from_utf8_lossy(&ws.sh.read_binary_file(folder.join(&file))?).into_owned();
        for place in places.iter().flatten() {
            ensure!(!text.contains(&*place.join("").to_string_lossy()), "{} names {}", file.display(), place.display());
        }
    }
    Ok(())
}

/// Runs the real `prepublishOnly` over a stand-in for `verify` that passes, and one that fails.
fn publish_hook(ws: &Workspace, folder: &Path) -> Result<()> {
    let mut manifest = ws.read_json(folder.join("package.json"))?;
    for code in [0, 1] {
        manifest["scripts"]["verify"] = format!("echo verified&& exit {code}").into();
        ws.write_json(folder.join("package.json"), &manifest)?;
        let hook = npm(&ws.sh).args(["run", "--silent", "prepublishOnly", "--prefix"]).arg(folder);
        let output = hook.ignore_status().output()?;
        ensure!(output.stdout.trim_ascii().ends_with(b"verified"), "prepublishOnly does not run verify");
        ensure!(output.status.success() == (code == 0), "prepublishOnly does not pass on verify's exit code");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_passes_only_if_it_is_public_and_pins_one_exact_dependency() {
        let pin = json!({"common": "1.0.0"});
        let mut good = Workspace::open().unwrap().read_json("packages/pi-common/package.json").unwrap();
        good["dependencies"] = pin.clone();
        manifest(&good, &pin).unwrap();
        for (key, value, complaint) in [
            ("private", json!(true), "not public"),
            ("dependencies", json!({"common": "file:../common"}), "its dependencies"),
            ("dependencies", json!({"common": "^1.0.0"}), "its dependencies"),
            ("dependencies", json!({"common": "1.0.0", PEERS[0]: "1.11.0"}), "its dependencies"),
            ("peerDependencies", json!({PEERS[0]: "*"}), "must be a peer"),
            ("bundleDependencies", json!(true), "bundleDependencies"),
            ("scripts", json!({}), "prepublishOnly"),
        ] {
            let mut bad = good.clone();
            bad[key] = value;
            assert!(manifest(&bad, &pin).unwrap_err().to_string().contains(complaint), "{bad}");
        }
    }
}
