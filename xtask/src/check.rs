//! Formatting, lints, types and tests.

use anyhow::Result;
use xshell::cmd;

use crate::toolchain;
use crate::workspace::Workspace;

pub fn lint(ws: &Workspace) -> Result<()> {
    cmd!(ws.sh, "cargo fmt --all --check").run()?;
    cmd!(ws.sh, "node node_modules/eslint/bin/eslint.js --max-warnings 0 .").run()?;
    cmd!(ws.sh, "node node_modules/typescript/bin/tsc").run()?;
    cmd!(ws.sh, "cargo clippy --workspace --all-targets --locked -- -D warnings").run()?;
    Ok(())
}

/// The native tests, and those through the real Pi on whatever is staged.
pub fn test(ws: &Workspace) -> Result<()> {
    if let Err(error) = toolchain::use_program(&ws.sh, "tmux", "-V") {
        eprintln!("The tests of the terminal UI will be ignored: {error:#}");
    }
    Ok(cmd!(ws.sh, "cargo test --workspace --locked --no-fail-fast").run()?)
}
