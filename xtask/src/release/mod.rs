//! `cargo xtask release`: proves what users will install, and only then publishes it. See `docs/releasing.md`.

mod cli;
mod hosts;
mod inspect;
mod loopback;
mod manifest;
mod prebuilt;
mod registry;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use xshell::cmd;

use self::loopback::Loopback;
use self::manifest::Manifest;
use self::registry::Registry;
use self::trial::Trials;
use crate::build::Profile;
use crate::pack::pack;
use crate::workspace::Workspace;
use crate::{generate, toolchain};

#[derive(Args)]
pub struct Options {
    /// Upload to npm once every check has passed; safe to run again after a broken upload
    #[arg(long)]
    publish: bool,
    /// Upload to this registry [default: npm's configuration]
    #[arg(long, value_name = "URL", requires = "publish")]
    registry: Option<String>,
    /// Attach npm provenance, which needs GitHub Actions
    #[arg(long, requires = "publish")]
    provenance: bool,
    /// Commit the built packages to the local branch `prebuilt`, for `pi install git:...`
    #[arg(long)]
    prebuilt: bool,
}

#[derive(Args)]
pub struct Published {
    /// What `release` wrote [default: target/packages/release.json]
    manifest: Option<PathBuf>,
    /// Ask this registry [default: npm's configuration]
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
}

pub fn release(ws: &Workspace, options: &Options) -> Result<()> {
    let changes = cmd!(ws.sh, "git status --porcelain").read()?;
    ensure!(changes.is_empty(), "a release is built from a commit, and these changes are in none:\n{changes}");
    let record = manifest_path(ws);
    ws.sh.remove_path(&record)?;
    let scratch = tempfile::Builder::new().prefix("ferropi-release-").tempdir()?;
    let manifest = prove(ws, scratch.path())?;
    ws.write_json(&record, &serde_json::to_value(&manifest)?)?;
    step(&format!("{} passed every check: {}", ws.version, record.display()));
    if options.prebuilt {
        prebuilt::commit(ws, &ws.root)?;
    }
    if options.publish {
        step("Publishing");
        let registry = Registry::new(ws, options.registry.as_deref())?;
        registry.publish(&manifest, &ws.target.join("packages"), options.provenance)?;
    }
    Ok(())
}

/// The checks that need no registry, no model and no install.
pub fn verify(ws: &Workspace) -> Result<()> {
    generate::check(ws)?;
    ws.packages().try_for_each(|package| inspect::folder(ws, package, &package.folder))
}

impl Published {
    pub fn verify(&self, ws: &Workspace) -> Result<()> {
        let path = self.manifest.as_ref().map_or_else(|| Ok(manifest_path(ws)), std::path::absolute)?;
        let manifest = ws.read_json(&path).context("`cargo xtask release` writes the release manifest")?;
        let manifest = serde_json::from_value(manifest).with_context(|| format!("reading {}", path.display()))?;
        Registry::new(ws, self.registry.as_deref())?.verify(&manifest)
    }
}

fn prove(ws: &Workspace, scratch: &Path) -> Result<Manifest> {
    step("Checking generated files, licences and workflows");
    generate::check(ws)?;
    toolchain::use_node_modules(&ws.sh)?;
    toolchain::use_program(&ws.sh, "cargo-deny", "--version")?;
    toolchain::use_program(&ws.sh, "actionlint", "--version")?;
    cmd!(ws.sh, "cargo-deny --locked check licenses bans sources").run()?;
    cmd!(ws.sh, "actionlint").run()?;
    trial::require_checks(ws)?;

    step("Packing and inspecting");
    let manifest = pack_all(ws)?;
    ws.packages().try_for_each(|package| inspect::tarball(ws, package))?;

    step("Building the same commit in another folder");
    let twin = clone(ws, &scratch.join("twin"))?;
    let differing = manifest.differences(&pack_all(&twin)?);
    ensure!(differing.is_empty(), "two builds of one commit differ in {}", differing.join(", "));

    step("Installing from a registry on loopback");
    let loopback = Loopback::start(ws)?;
    let registry = loopback.registry(ws)?;
    registry.publish(&manifest, &ws.target.join("packages"), false)?;
    registry.verify(&manifest)?;
    let trials = Trials { ws, registry: &registry, scratch };
    let hosts = hosts::all(ws)?;
    hosts.iter().try_for_each(|host| trials.alone_and_together(host))?;

    step("Installing from git");
    prebuilt::commit(ws, &twin.root)?;
    trials.via_git(&hosts[0], &twin.root)?;
    cli::install_from_git(ws, &twin.root, scratch)?;

    step("Rehearsing the next release, with a fix in pi-common");
    trials.next_release(&hosts[0], &twin)?;

    step("Building the command line's archives");
    cli::dist(ws)?;
    Ok(manifest)
}

fn pack_all(ws: &Workspace) -> Result<Manifest> {
    pack(ws, &ws.select(&[])?, Profile::Release)?;
    Manifest::of_packed(ws)
}

fn clone(ws: &Workspace, folder: &Path) -> Result<Workspace> {
    let root = &ws.root;
    cmd!(ws.sh, "git -c advice.detachedHead=false clone --quiet --single-branch {root} {folder}").quiet().run()?;
    let mut twin = Workspace::at(folder)?;
    // CARGO_TARGET_DIR would make the two builds one.
    twin.target = folder.join("target");
    Ok(twin)
}

fn manifest_path(ws: &Workspace) -> PathBuf {
    ws.target.join("packages/release.json")
}

fn step(title: &str) {
    eprintln!("\n== {title}");
}
