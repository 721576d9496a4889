//! `ferropi`: what compaction-model does inside Pi, on session files. It never writes to one.

mod config;
mod digest;
mod inspect;
mod recall;
mod session;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use pi_common::text::sanitise;

/// The exit code of a search without a hit, as with grep.
const NOTHING_FOUND: u8 = 1;
/// The exit code of any error, which is also what clap gives for wrong usage.
const FAILED: u8 = 2;

/// Digests, searches and inspects Pi session files, and edits compaction-model's settings.
#[derive(Parser)]
#[command(version, after_help = "Pi keeps its sessions under ~/.pi/agent/sessions; /session shows the current file.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Print a checkpoint of a session, made without a model
    Digest(digest::Args),
    /// Search a session, or open the entry behind a [ref ID]
    Recall(recall::Args),
    /// Chart where a session's tokens go
    Inspect(inspect::Args),
    /// Show or change compaction-model's settings
    Config(config::Args),
}

/// A command's result, in both forms.
struct Output {
    text: String,
    json: serde_json::Value,
    code: u8,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let output = match cli.command {
        Command::Digest(args) => digest::run(&args),
        Command::Recall(args) => recall::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Config(args) => config::run(&args),
    };
    ExitCode::from(output.and_then(|output| print(&output, cli.json)).unwrap_or_else(|error| {
        eprintln!("error: {}", sanitise(&format!("{error:#}")));
        FAILED
    }))
}

fn print(output: &Output, as_json: bool) -> anyhow::Result<u8> {
    let text = if as_json { format!("{:#}", output.json) } else { output.text.clone() };
    // A pin is stored byte for byte, escapes too. Tabs are content.
    let text = text.split('\t').map(sanitise).collect::<Vec<_>>().join("\t");
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(output.code),
    }
}
