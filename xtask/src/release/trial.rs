//! Installs as a user does, into an empty agent folder, and runs each extension's release checks there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use xshell::{Cmd, cmd};

use super::hosts::Host;
use super::prebuilt::BRANCH;
use super::registry::Registry;
use crate::version;
use crate::workspace::{Package, Workspace};

/// Shows in the JavaScript and, as an export, in every wasm module that was built with it.
const FIX: &str = "rehearsed_fix";

pub struct Trials<'a> {
    pub ws: &'a Workspace,
    pub registry: &'a Registry<'a>,
    pub scratch: &'a Path,
}

pub fn require_checks(ws: &Workspace) -> Result<()> {
    for consumer in &ws.consumers {
        let name = &consumer.crate_name;
        let missing = format!("{name} has no release checks: add tests in crates/{name}/tests/pi/release.rs");
        let listed = checks(ws, consumer).arg("--list").read().with_context(|| missing.clone())?;
        ensure!(listed.lines().any(|line| line.ends_with(": test")), missing);
    }
    Ok(())
}

impl Trials<'_> {
    pub fn alone_and_together(&self, host: &Host) -> Result<()> {
        let all = self.ws.select(&[])?;
        let together = (all.len() > 1).then_some(all.as_slice());
        for consumers in all.chunks(1).chain(together) {
            let sources: Vec<_> = consumers.iter().map(|consumer| npm_source(consumer, &self.ws.version)).collect();
            let agent = self.install(host, &sources, &[])?;
            self.check(host, &agent, consumers, if consumers.len() == 1 { "alone" } else { "beside the others" })?;
        }
        Ok(())
    }

    /// Pi takes only a remote URL, so git is told to read that URL from the local repository.
    pub fn via_git(&self, host: &Host, repository: &Path) -> Result<()> {
        let (remote, rewrite) = ("https://localhost/local/ferropi", format!("url.{}.insteadOf", repository.display()));
        let env = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", &rewrite), ("GIT_CONFIG_VALUE_0", remote)];
        let agent = self.install(host, &[format!("git:{remote}@{BRANCH}")], &env)?;
        self.check(host, &agent, &self.ws.select(&[])?, "from git")
    }

    /// Changes both halves of pi-common in `twin`, releases that, and upgrades all extensions and then only one.
    pub fn next_release(&self, host: &Host, twin: &Workspace) -> Result<()> {
        let next = self.publish_fix(twin)?;
        let all = self.ws.select(&[])?;
        let sources: Vec<_> = all.iter().map(|consumer| npm_source(consumer, &next)).collect();
        let modules = self.install(host, &sources, &[])?.join("npm/node_modules");
        let wasm = all.iter().map(|consumer| modules.join(&consumer.npm_name).join("dist/module.wasm"));
        for file in wasm.chain([modules.join(&self.ws.common.npm_name).join("src/index.ts")]) {
            let text = String::from_utf8_lossy(&self.ws.sh.read_binary_file(&file)?).into_owned();
            ensure!(text.contains(FIX), "the fix in pi-common did not reach {}", file.display());
        }
        eprintln!("ok  the fix reached every extension in {next}");
        if let [upgraded, rest @ ..] = all.as_slice()
            && !rest.is_empty()
        {
            let old = rest.iter().map(|consumer| npm_source(consumer, &self.ws.version));
            let agent = self.install(host, &old.chain([npm_source(upgraded, &next)]).collect::<Vec<_>>(), &[])?;
            self.check(host, &agent, &all, "with two versions of pi-common")?;
        }
        Ok(())
    }

    fn publish_fix(&self, twin: &Workspace) -> Result<String> {
        let export =
            format!("#[allow(unsafe_code, missing_docs)] #[unsafe(no_mangle)] pub extern \"C\" fn {FIX}() {{}}");
        let fixes = [("crates/pi-common/src/lib.rs", export), ("packages/pi-common/src/index.ts", format!("// {FIX}"))];
        for (file, line) in fixes {
            twin.sh.write_file(file, format!("{}{line}\n", twin.sh.read_file(file)?))?;
        }
        let now = semver::Version::parse(&twin.version)?;
        let mut next = version::set(twin, &semver::Version::new(now.major, now.minor, now.patch + 1))?;
        next.target.clone_from(&twin.target);
        self.registry.publish(&super::pack_all(&next)?, &next.target.join("packages"), false)?;
        Ok(next.version)
    }

    fn install(&self, host: &Host, sources: &[String], env: &[(&str, &str)]) -> Result<PathBuf> {
        let agent = tempfile::tempdir_in(self.scratch)?.keep();
        let _outside_the_checkout = self.ws.sh.push_dir(self.scratch);
        for source in sources {
            let install = self.ws.sh.cmd(&host.command[0]).args(&host.command[1..]).args(["install", source]);
            let install = install.envs(self.registry.env.iter().cloned()).envs(env.iter().copied());
            succeed(install.env("PI_CODING_AGENT_DIR", &agent))
                .with_context(|| format!("{source} on {}", host.name))?;
        }
        Ok(agent)
    }

    fn check(&self, host: &Host, agent: &Path, consumers: &[&Package], how: &str) -> Result<()> {
        let rig = agent.with_extension("json");
        self.ws.write_json(&rig, &json!({"pi": host.command, "agent": agent}))?;
        for consumer in consumers {
            let trial = format!("{} {how}, on {}", consumer.crate_name, host.name);
            succeed(checks(self.ws, consumer).env("FERROPI_RIG", &rig)).with_context(|| trial.clone())?;
            eprintln!("ok  {trial}");
        }
        Ok(())
    }
}

fn checks<'a>(ws: &'a Workspace, consumer: &Package) -> Cmd<'a> {
    let name = &consumer.crate_name;
    cmd!(ws.sh, "cargo test --quiet --locked -p {name} --test pi -- release::")
}

fn npm_source(consumer: &Package, version: &str) -> String {
    format!("npm:{}@{version}", consumer.npm_name)
}

/// Shows the command's output only if it fails.
fn succeed(command: Cmd) -> Result<()> {
    let output = command.ignore_status().output()?;
    if !output.status.success() {
        bail!("\n{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    }
    Ok(())
}
