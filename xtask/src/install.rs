//! Installs packed extensions into the user's own Pi.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::pack::unpack;
use crate::toolchain;
use crate::workspace::{Package, Workspace};

/// Pi loads a local package where it lies, so each gets a folder of its own inside the agent folder.
pub fn install(ws: &Workspace, consumers: &[&Package]) -> Result<()> {
    let agent = agent_folder()?;
    let parent = ws.sh.create_dir(agent.join("ferropi"))?;
    let pi = match toolchain::has(&ws.sh, "pi") {
        true => vec!["pi".into()],
        false => toolchain::pi_command(&ws.sh, &ws.root.join("node_modules"))?,
    };
    for consumer in consumers {
        // An earlier install stays until the new one is complete.
        let fresh = tempfile::tempdir_in(&parent)?;
        unpack(ws, &[&ws.common, consumer], fresh.path())?;
        let folder = parent.join(&consumer.crate_name);
        ws.sh.remove_path(&folder)?;
        std::fs::rename(fresh.keep(), &folder)?;
        let package = folder.join("node_modules").join(&consumer.npm_name);
        let install = ws.sh.cmd(&pi[0]).args(&pi[1..]).arg("install").arg(&package);
        install.env("PI_CODING_AGENT_DIR", &agent).quiet().ignore_stdout().run()?;
        eprintln!("Installed {}. To undo: pi remove {}", consumer.crate_name, package.display());
    }
    eprintln!("Start Pi, or type /reload in one that is running.");
    Ok(())
}

fn agent_folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("PI_CODING_AGENT_DIR").filter(|folder| !folder.is_empty());
    let folder = PathBuf::from(chosen.unwrap_or_else(|| "~/.pi/agent".into()));
    match folder.strip_prefix("~") {
        Ok(rest) => Ok(std::env::home_dir().context("there is no home folder; set PI_CODING_AGENT_DIR")?.join(rest)),
        Err(_) => Ok(std::path::absolute(folder)?),
    }
}
