//! The Pis that a release must work on.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::toolchain::{self, PI};
use crate::workspace::Workspace;

const OLDEST_PI: &str = "1.3.0";
const BUN: &str = "1.5.0";

pub struct Host {
    pub name: String,
    pub command: Vec<PathBuf>,
}

/// The newest first, which is the one in the root `package.json`.
pub fn all(ws: &Workspace) -> Result<[Host; 3]> {
    let manifest = ws.read_json("package.json")?;
    let newest = manifest["devDependencies"][PI].as_str().context("package.json pins no Pi")?;
    let on_node = |version: &str, modules: PathBuf| {
        anyhow::Ok(Host { name: format!("Pi {version}"), command: toolchain::pi_command(&ws.sh, &modules)? })
    };
    Ok([
        on_node(newest, ws.root.join("node_modules"))?,
        on_node(OLDEST_PI, toolchain::npm_package(&ws.sh, PI, OLDEST_PI)?)?,
        Host { name: format!("Pi {newest} on Bun {BUN}"), command: vec![compiled_with_bun(ws, newest)?] },
    ])
}

/// Pi's own downloads are single Bun binaries, where extensions load by another route than on Node.
fn compiled_with_bun(ws: &Workspace, version: &str) -> Result<PathBuf> {
    let bun = toolchain::npm_package(&ws.sh, "bun", BUN)?.join(".bin/bun");
    let pi = ws.root.join("node_modules").join(PI);
    let folder = toolchain::cached(&ws.sh, &format!("pi-{version}-bun-{BUN}"), |folder| {
        let themes = ws.sh.create_dir(folder.join("theme"))?;
        for file in ws.sh.read_dir(pi.join("dist/modes/interactive/theme"))? {
            ws.sh.copy_file(file, &themes)?;
        }
        ws.sh.copy_file(pi.join("package.json"), folder)?;
        let build = ws.sh.cmd(bun).args(["build", "--compile", "--compile-autoload-package-json"]);
        Ok(build.arg(pi.join("dist/bun/cli.js")).arg("--outfile").arg(folder.join("pi")).quiet().run()?)
    })?;
    Ok(folder.join("pi"))
}
