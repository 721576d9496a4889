//! `cargo xtask`: builds, tests and releases ferropi, and fetches the tools for that by itself.

mod build;
mod generate;
mod pack;
mod toolchain;
mod workspace;

use anyhow::Result;
use clap::{Args, Parser};

use crate::build::Profile;
use crate::workspace::Workspace;

/// Builds, tests and releases ferropi.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the wasm modules, so that `pi -e packages/pi-<name>` works
    Build(Selection),
    /// Write the npm tarballs to target/packages, and install them for the tests
    Pack(Selection),
    /// Write the npm manifests and entry points from the Cargo metadata
    Generate {
        /// Change nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
}

#[derive(Args)]
struct Selection {
    /// Compile quickly, at the price of a larger and slower module
    #[arg(long)]
    dev: bool,
    /// Extensions, such as compaction-model [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

impl Selection {
    fn profile(&self) -> Profile {
        if self.dev { Profile::Dev } else { Profile::Release }
    }
}

fn main() -> std::process::ExitCode {
    match run(Task::parse()) {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            std::process::ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    let ws = &Workspace::open()?;
    match task {
        Task::Build(chosen) => build::build(ws, &ws.select(&chosen.names)?, chosen.profile()),
        Task::Pack(chosen) => pack::pack(ws, &ws.select(&chosen.names)?, chosen.profile()),
        Task::Generate { check: true } => generate::check(ws),
        Task::Generate { check: false } => generate::write(ws),
    }
}
