//! `cargo xtask`: builds, tests and releases ferropi, and fetches the tools for that by itself.

mod build;
mod check;
mod generate;
mod install;
mod pack;
mod real_model;
mod release;
mod server;
mod toolchain;
mod version;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use clap::{Args, Parser};

use crate::build::Profile;
use crate::workspace::{Package, Workspace};

/// Builds, tests and releases ferropi.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compact a session in the real Pi, with no model and no key, and show the result
    Demo {
        /// A Pi session file, which is copied [default: a generated session]
        session: Option<PathBuf>,
    },
    /// Install extensions into your Pi; they keep working without this checkout
    Install(Selection),
    /// Run everything: formatting, lints, types, native tests and tests through the real Pi
    Test,
    /// Run the tests that need a real model: llama.cpp on loopback, with a download of 270 MB
    RealModel {
        /// Parts of the names of the tests to run [default: all]
        filters: Vec<String>,
    },
    /// Check formatting, lints and types
    Lint,
    /// Measure the extensions beside stock Pi; `bench --help` says more
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Measure what an agent still knows late in a long session, and its bill; `exam --help` says more
    #[command(disable_help_flag = true)]
    Exam {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Have a model do a task under each way of compacting, and test its work; `trial --help` says more
    #[command(disable_help_flag = true)]
    Trial {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Fit the token estimate's costs to o200k on some texts, and print them
    FitTokens {
        /// Text files: code, JSON, logs and prose in many languages
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Build the wasm modules, so that `pi -e packages/pi-<name>` works
    Build(Selection),
    /// Write the npm tarballs to target/packages, and install them for the tests
    Pack(Selection),
    /// Write the npm manifests and entry points from the Cargo metadata
    Generate,
    /// Check the manifests and built files, installing nothing; npm runs this before it publishes a folder
    Verify,
    /// Give every crate, package and pin a new version
    Version { version: semver::Version },
    /// Build a release from a clean tree, and prove it against a registry on loopback
    Release(release::Options),
    /// Compare what a registry serves with a release manifest
    VerifyPublished(release::Published),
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

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    let ws = &Workspace::open()?;
    match task {
        Task::Demo { session } => {
            ensure!(
                session.iter().all(|it| it.is_file()),
                "there is no file {}",
                session.unwrap_or_default().display()
            );
            Selection::of(&["compaction-model"]).stage(ws)?;
            cargo_run(ws, &["-p", "testkit", "--example", "demo"], session)
        }
        Task::Install(chosen) => {
            let consumers = chosen.prepare(ws)?;
            pack::pack(ws, &consumers, chosen.profile())?;
            install::install(ws, &consumers)
        }
        Task::Test => {
            lint(ws)?;
            Selection::of(&[]).stage(ws)?;
            check::test(ws)
        }
        Task::RealModel { filters } => {
            Selection { dev: true, names: Vec::new() }.stage(ws)?;
            real_model::test(&ws.sh, &filters)
        }
        Task::Lint => lint(ws),
        Task::Bench { args } => {
            if !asks_for_help(&args) {
                Selection::of(&[]).stage(ws)?;
                // One row compares with it, and says so if it is absent.
                let _ = toolchain::use_ripgrep(&ws.sh);
            }
            cargo_run(ws, &["-p", "bench", "--profile", "measure"], args)
        }
        Task::Exam { args } => run_in_lockstep(ws, "exam", args),
        Task::Trial { args } => run_in_lockstep(ws, "trial", args),
        // The tokenizer is large, so it is built with the benchmarks and not for every task.
        Task::FitTokens { files } => cargo_run(ws, &["-p", "bench", "--example", "fit_tokens"], files),
        Task::Build(chosen) => build::build(ws, &chosen.prepare(ws)?, chosen.profile()),
        Task::Pack(chosen) => chosen.stage(ws),
        Task::Generate => generate::write(ws),
        Task::Verify => release::verify(ws),
        Task::Version { version } => version::set(ws, &version).map(drop),
        Task::Release(options) => release::release(ws, &options),
        Task::VerifyPublished(published) => published.verify(ws),
    }
}

fn lint(ws: &Workspace) -> Result<()> {
    generate::check(ws)?;
    toolchain::use_node_modules(&ws.sh)?;
    check::lint(ws)
}

fn asks_for_help(args: &[OsString]) -> bool {
    args.iter().any(|arg| arg == "--help" || arg == "-h")
}

/// These programs keep a clock of their own for Pi, so the quick build gives the same results.
fn run_in_lockstep(ws: &Workspace, program: &str, args: Vec<OsString>) -> Result<()> {
    if !asks_for_help(&args) {
        Selection { dev: true, ..Selection::of(&["compaction-model"]) }.stage(ws)?;
    }
    cargo_run(ws, &["-p", program], args)
}

/// In the user's folder, which their paths are relative to, and with their terminal.
fn cargo_run(
    ws: &Workspace,
    program: &[&str],
    args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
) -> Result<()> {
    let mut command = Command::from(ws.sh.cmd("cargo").args(["run", "--quiet"]).args(program).arg("--").args(args));
    let status = command.current_dir(std::env::current_dir()?).status()?;
    // It has said what went wrong.
    if status.success() { Ok(()) } else { std::process::exit(status.code().unwrap_or(1)) }
}

impl Selection {
    fn of(names: &[&str]) -> Self {
        Self { dev: false, names: names.iter().map(|&name| name.to_owned()).collect() }
    }

    fn profile(&self) -> Profile {
        if self.dev { Profile::Dev } else { Profile::Release }
    }

    fn prepare<'a>(&self, ws: &'a Workspace) -> Result<Vec<&'a Package>> {
        let consumers = ws.select(&self.names)?;
        generate::write(ws)?;
        toolchain::use_node_modules(&ws.sh)?;
        Ok(consumers)
    }

    fn stage(&self, ws: &Workspace) -> Result<()> {
        pack::pack(ws, &self.prepare(ws)?, self.profile())?;
        pack::stage(ws)
    }
}
