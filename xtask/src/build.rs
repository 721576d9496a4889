//! Compiles each extension to `packages/pi-<name>/dist`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;
use xshell::cmd;

use crate::toolchain::{self, WASM};
use crate::workspace::{Package, Workspace};

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

pub fn build(ws: &Workspace, consumers: &[&Package], profile: Profile) -> Result<()> {
    let rustc = toolchain::wasm_rustc(&ws.sh)?;
    let flags = rustflags(ws, &rustc)?;
    // Apart from the native builds, which may come from another compiler.
    let target = ws.target.join("wasm");
    let profile = match profile {
        Profile::Dev => "wasm-dev",
        Profile::Release => "release",
    };
    for consumer in consumers {
        let name = &consumer.crate_name;
        cmd!(ws.sh, "cargo rustc -p {name} --lib --crate-type cdylib --target {WASM} --profile {profile}")
            .env("RUSTC", &rustc)
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_ENCODED_RUSTFLAGS", &flags)
            .quiet()
            .run()?;
        let module = target.join(WASM).join(profile).join(name.replace('-', "_")).with_extension("wasm");
        bind(ws, &module, &consumer.folder.join("dist")).with_context(|| format!("binding {name}"))?;
    }
    Ok(())
}

/// Panic messages hold source paths: none may name this machine, or two builds would differ.
fn rustflags(ws: &Workspace, rustc: &Path) -> Result<String> {
    let sysroot = PathBuf::from(cmd!(ws.sh, "{rustc} --print sysroot").read()?);
    let cargo_home = PathBuf::from(ws.sh.var_os("CARGO_HOME").context("run this as `cargo xtask`")?);
    let mut places = vec![(sysroot, "/rust"), (ws.root.clone(), "/ferropi")];
    // One folder for each registry or mirror, named after its host.
    let registries = ws.sh.read_dir(cargo_home.join("registry/src")).unwrap_or_default();
    places.extend(registries.into_iter().map(|folder| (folder, "/crates")));
    let remaps = places.iter().map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()));
    Ok(remaps.chain(["-Ctarget-feature=+simd128".into()]).collect::<Vec<_>>().join("\x1f"))
}

fn bind(ws: &Workspace, module: &Path, dist: &Path) -> Result<()> {
    let mut output = Bindgen::new()
        .input_path(module)
        .no_modules(true)?
        // Function names make a profile readable, and the module a tenth larger.
        .remove_name_section(std::env::var_os("FERROPI_WASM_NAMES").is_none())
        .remove_producers_section(true)
        .generate_output()?;
    ws.sh.write_file(dist.join("glue.js"), output.js())?;
    ws.sh.write_file(dist.join("module.wasm"), output.wasm_mut().emit_wasm())?;
    let registrations = cmd!(ws.sh, "node xtask/src/record.mjs {dist}").read()?;
    ws.sh.write_file(dist.join("registrations.json"), registrations)?;
    Ok(())
}
