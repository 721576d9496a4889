//! `ferropi`: what compaction-model does inside Pi, on session files. It never writes to one.

mod bill;
mod config;
mod digest;
mod find;
mod inspect;
mod many;
mod output;
mod recall;
mod session;
mod sessions;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use pi_common::text::sanitise;

use crate::output::{FAILED, Output};

/// Prices, digests, searches and inspects Pi session files, and edits compaction-model's settings.
#[derive(Parser)]
#[command(
    version,
    after_help = "A SESSION is a file, a folder or the start of an id. Left out, it is this project's latest."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List this project's sessions, the latest first
    Sessions(sessions::Args),
    /// Show where the money went, and what compactAt auto would have cost
    Bill(bill::Args),
    /// Print a checkpoint of a session, made without a model
    Digest(digest::Args),
    /// Search sessions, or open the entry behind a [ref ID]
    Recall(recall::Args),
    /// Chart where a session's tokens go
    Inspect(inspect::Args),
    /// Show or change compaction-model's settings
    Config(config::Args),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(arguments());
    let output = match cli.command {
        Command::Sessions(args) => sessions::run(&args),
        Command::Bill(args) => bill::run(&args),
        Command::Digest(args) => digest::run(&args),
        Command::Recall(args) => recall::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Config(args) => config::run(&args),
        Command::Completions { shell } => Ok(completions(shell)),
    };
    ExitCode::from(output.and_then(|output| output.print(cli.json)).unwrap_or_else(|error| {
        eprintln!("error: {}", sanitise(&format!("{error:#}")));
        FAILED
    }))
}

/// The command line, with the words that `recall` is to look for kept from being read as options.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let command = arguments.iter().skip(1).position(|word| word != "--json").map_or(0, |at| at + 1);
    if arguments.get(command).is_some_and(|word| word == "recall") {
        let mut cli = Cli::command();
        cli.build();
        let options: Vec<&str> = cli
            .find_subcommand("recall")
            .iter()
            .flat_map(|it| it.get_arguments())
            .filter_map(|it| it.get_long())
            .collect();
        let words = arguments.split_off(command + 1);
        arguments.extend(words.into_iter().map(|word| recall::protect(word, &options)));
    }
    arguments
}

fn completions(shell: clap_complete::Shell) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ferropi", &mut script);
    let text = String::from_utf8_lossy(&script).into_owned();
    Output { json: serde_json::json!({"script": text}), text, code: 0 }
}
