//! Finds Node and a Rust compiler for wasm, and installs them into a per-user cache if they are missing.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Cmd, Shell, cmd};

pub const PI: &str = "@earendil-works/pi-coding-agent";
pub const WASM: &str = "wasm32-unknown-unknown";

const OLDEST_NODE: [u32; 2] = [22, 19];
const CONDA_RUST: &str = "1.96.0";

/// Puts a Node that can run Pi on the shell's PATH.
pub fn use_node(sh: &Shell) -> Result<()> {
    let version = cmd!(sh, "node --version").ignore_stderr().read().unwrap_or_default();
    let numbers: Vec<u32> = version.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect();
    if numbers.as_slice() >= OLDEST_NODE.as_slice() {
        return Ok(());
    }
    let [major, minor] = OLDEST_NODE;
    let Some(bin) = conda(sh, "node-24", &["nodejs=24"])? else {
        bail!("Pi needs Node {major}.{minor} or newer. Install it, or install micromamba, which xtask gets it from");
    };
    prepend_path(sh, &bin)
}

/// A `rustc` that has the standard library for wasm.
pub fn wasm_rustc(sh: &Shell) -> Result<PathBuf> {
    let libraries = cmd!(sh, "rustc --print target-libdir --target {WASM}").read()?;
    if !Path::new(&libraries).exists() {
        let (compiler, library) = (format!("rust={CONDA_RUST}"), format!("rust-std-{WASM}={CONDA_RUST}"));
        if let Some(bin) = conda(sh, &format!("rust-{CONDA_RUST}"), &[&compiler, &library])? {
            return Ok(bin.join("rustc"));
        }
        cmd!(sh, "rustup target add {WASM}")
            .run()
            .with_context(|| format!("Rust has no {WASM} target. Install it, or rustup or micromamba to get it"))?;
    }
    Ok("rustc".into())
}

pub fn npm(sh: &Shell) -> Cmd<'_> {
    sh.cmd(if cfg!(windows) { "npm.cmd" } else { "npm" }).args(["--loglevel=error", "--no-update-notifier"]).quiet()
}

/// Installs Pi and the linters into the checkout, unless they came from this very lock file.
pub fn use_node_modules(sh: &Shell) -> Result<()> {
    let (lock, installed) = (sh.read_file("package-lock.json")?, "node_modules/.installed-from.json");
    if sh.read_file(installed).ok().as_ref() != Some(&lock) {
        eprintln!("Installing Pi and the JavaScript tools");
        npm(sh).args(["install", "--no-save", "--ignore-scripts"]).ignore_stdout().run()?;
        sh.write_file(installed, lock)?;
    }
    Ok(())
}

/// Puts `program` on the shell's PATH, from the conda-forge package of that name if it is not there.
pub fn use_program(sh: &Shell, program: &str, version_flag: &str) -> Result<()> {
    use_package(sh, program, program, version_flag)
}

pub fn use_ripgrep(sh: &Shell) -> Result<()> {
    use_package(sh, "ripgrep", "rg", "--version")
}

fn use_package(sh: &Shell, package: &str, program: &str, version_flag: &str) -> Result<()> {
    if cmd!(sh, "{program} {version_flag}").output().is_ok() {
        return Ok(());
    }
    let bin = conda(sh, package, &[package])?;
    prepend_path(sh, &bin.with_context(|| format!("install {program}, or micromamba, which xtask gets it from"))?)
}

/// The `node_modules` of a cached install of an npm package at an exact version.
pub fn npm_package(sh: &Shell, name: &str, version: &str) -> Result<PathBuf> {
    let folder = cached(sh, &format!("{}-{version}", name.rsplit('/').next().unwrap_or(name)), |folder| {
        sh.write_file(folder.join("package.json"), "{}")?;
        let install = npm(sh).args(["install", "--no-audit", "--no-fund", "--prefix"]).arg(folder);
        Ok(install.arg(format!("{name}@{version}")).ignore_stdout().run()?)
    })?;
    Ok(folder.join("node_modules"))
}

/// The command that starts the Pi in this `node_modules`.
pub fn pi_command(sh: &Shell, modules: &Path) -> Result<Vec<PathBuf>> {
    let node = cmd!(sh, "node --print process.execPath").read()?;
    let manifest: serde_json::Value = serde_json::from_str(&sh.read_file(modules.join(PI).join("package.json"))?)?;
    Ok(vec![node.into(), modules.join(PI).join(manifest["bin"]["pi"].as_str().context("Pi has no `pi` program")?)])
}

pub fn prepend_path(sh: &Shell, folder: &Path) -> Result<()> {
    let rest = sh.var_os("PATH").unwrap_or_default();
    sh.set_var("PATH", env::join_paths(std::iter::once(folder.to_owned()).chain(env::split_paths(&rest)))?);
    Ok(())
}

/// Shared by all of this user's checkouts, and safe to delete.
pub fn cache() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("there is no home folder; set XDG_CACHE_HOME")?.join("ferropi"))
}

/// A folder of the cache. `fill` runs once, however many checkouts ask at the same time.
pub fn cached(sh: &Shell, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = sh.create_dir(cache()?)?;
    let lock = File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;
    let folder = cache.join(name);
    let done = folder.join(".complete");
    if !done.exists() {
        eprintln!("Installing {name} into {}", folder.display());
        sh.remove_path(&folder)?;
        fill(&folder)?;
        sh.write_file(done, "")?;
    }
    Ok(folder)
}

/// The folder that holds the programs of these conda-forge packages, or `None` without micromamba.
pub fn conda(sh: &Shell, name: &str, packages: &[&str]) -> Result<Option<PathBuf>> {
    if !has(sh, "micromamba") {
        return Ok(None);
    }
    let prefix = cached(sh, name, |prefix| {
        let create = cmd!(sh, "micromamba create --quiet --yes --prefix {prefix} --override-channels -c conda-forge");
        Ok(create.args(packages).quiet().ignore_stdout().run()?)
    })?;
    Ok(Some(prefix.join("bin")))
}

pub fn has(sh: &Shell, program: &str) -> bool {
    cmd!(sh, "{program} --version").output().is_ok()
}
