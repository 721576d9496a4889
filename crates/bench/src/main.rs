//! `cargo xtask bench`: every measure, through the real Pi, with its baseline from the same run.
//!
//! A measure is a file in `rows/` with a `measure` function, and a line in [`rows::ALL`].

mod inside;
mod priced;
mod quality;
mod rows;
mod sample;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::sample::Bench;
use crate::table::Line;

/// Measures the extensions in the real Pi, beside stock Pi, and prints one table.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    /// Pi session files to measure on, beside the generated ones [default: those in $FERROPI_SESSIONS]
    #[arg(value_name = "SESSION", value_parser = existing_file)]
    sessions: Vec<PathBuf>,
    /// Only these measures, separated by commas
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(rows::ALL.iter().map(|row| row.0)))]
    only: Vec<String>,
    /// How many times each timing is taken; the table has the median
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

fn main() -> ExitCode {
    let Arguments { sessions, only, runs } = Arguments::parse();
    let bench = Bench { sessions: if sessions.is_empty() { testkit::real_sessions() } else { sessions }, runs };
    let (mut lines, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for (name, measure) in rows::ALL.iter().filter(|row| only.is_empty() || only.contains(&row.0.into())) {
        eprintln!("Measuring {name}");
        // The panic has been printed. The other measures are still worth having.
        lines.extend(std::panic::catch_unwind(|| measure(&bench)).unwrap_or_else(|_| {
            status = ExitCode::FAILURE;
            vec![Line::new(name, "", "could not be measured")]
        }));
    }
    print!("\n{}", table::render(&lines));
    status
}

fn existing_file(path: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(path)).filter(|path| path.is_file()).ok_or("there is no such file")
}
