//! `cargo xtask trial`: a model does a task in the real Pi with Pi's real tools, and then hidden tests run.
//!
//! The agent and the summariser are reached through the [`desk`]. All runs go side by side.

mod agent;
mod answer;
mod report;
mod task;
mod turn;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum};
use desk::{Desk, OwnPi, Summaries, side_by_side};
use replay::{CLAUDE, Lockstep};
use testkit::{Pi, Setup, json};

use crate::agent::Agent;
use crate::report::Outcome;
use crate::task::Task;

/// A window that no task fills.
const ENDLESS: usize = 10_000_000;
const OUTCOME: &str = "outcome.json";

/// Has a model do a task in the real Pi under each way of compacting, and runs the task's hidden tests.
#[derive(Parser)]
#[command(bin_name = "cargo xtask trial", args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The folder that holds task.json
    #[arg(required = true)]
    task: Option<PathBuf>,
    #[command(flatten)]
    trial: Trial,
}

#[derive(Subcommand)]
enum Command {
    /// Hand in the agent's reply from standard input, wait, and print what comes next
    Reply {
        /// The request that it answers, as that names itself
        request: PathBuf,
    },
}

#[derive(Args)]
struct Trial {
    /// What to run, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "none,stock,digest,recommended")]
    systems: Vec<System>,
    /// Each system runs once under each of these names, unless that run is finished already
    #[arg(long, value_delimiter = ',', default_value = "a", value_parser = plain_name)]
    names: Vec<String>,
    /// The model's context window
    #[arg(long, value_name = "TOKENS", default_value_t = 200_000)]
    window: usize,
    /// Pi's reserveTokens
    #[arg(long, value_name = "TOKENS", default_value_t = 16_384)]
    reserve: usize,
    /// Pi's keepRecentTokens
    #[arg(long, value_name = "TOKENS", default_value_t = 20_000)]
    keep: usize,
    /// A run that needs more steps fails
    #[arg(long, value_name = "STEPS", default_value_t = 1_000)]
    max_steps: usize,
    /// Where requests, replies and results are kept
    #[arg(long, value_name = "FOLDER", default_value = "target/trial")]
    work: PathBuf,
    /// Run nothing, and report on the runs that are finished
    #[arg(long)]
    report: bool,
    #[command(flatten)]
    own_pi: OwnPi,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum System {
    /// No compaction, in a window that never fills
    None,
    /// Pi with no extension
    Stock,
    /// The ledger alone, with compactAt auto
    Digest,
    /// verified with compactAt auto, on the conversation's model
    Recommended,
}

fn main() -> ExitCode {
    let Arguments { command, task, trial } = Arguments::parse();
    desk::exit_code(match command {
        Some(Command::Reply { request }) => turn::hand_in(&request),
        None => trial.run(&task.expect("clap requires it")),
    })
}

impl Trial {
    fn run(&self, task: &Path) -> Result<()> {
        ensure!(self.reserve + self.keep < self.window, "--reserve and --keep together must be less than --window");
        let task = Task::load(task)?;
        let desk = Desk::open(&self.work.join("desk"), self.own_pi.clone(), true)?;
        let mut runs = Vec::new();
        for (&system, name) in self.systems.iter().flat_map(|system| self.names.iter().map(move |it| (system, it))) {
            let run = (system, self.runs_of(&task, system).join(name));
            if !self.report && !run.1.join(OUTCOME).exists() && !runs.contains(&run) {
                runs.push(run);
            }
        }
        let attempted = side_by_side(&runs, |(system, folder)| {
            self.attempt(&task, &desk, *system, folder).with_context(|| folder.display().to_string())
        });
        let outcomes = |&system: &System| Ok((system, finished_runs(&self.runs_of(&task, system))?));
        print!("\n{}", report::render(&System::value_variants().iter().map(outcomes).collect::<Result<Vec<_>>>()?));
        attempted.map(drop)
    }

    fn attempt(&self, task: &Task, desk: &Desk, system: System, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        // Far from the task and from this checkout, and under a name that does not tell the agent its system.
        let project = tempfile::Builder::new().prefix("work-").tempdir()?.keep().canonicalize()?;
        let topic = project.file_name().unwrap_or_default().to_string_lossy();
        eprintln!("{} is in {}", folder.display(), project.display());
        let mut agent = Agent::new(desk, &topic, self.max_steps)?;
        task.set_up(&project, &folder.join("setup.log"))?;

        let summaries = Summaries(desk, &topic);
        let mut pi = Lockstep::start(self.setup(system), &project, &summaries)?;
        for (request, number) in task.requests.iter().zip(1..) {
            pi.prompt(request, &mut agent).with_context(|| format!("in request {number}"))?;
            eprintln!("{topic} has done request {number} of {}", task.requests.len());
        }
        let recalls = agent.finish()?;
        let played = pi.finish()?;
        played.save(folder)?;
        let tests = task.test(&project, &folder.join("test.log"))?;
        let outcome = Outcome::new(&played, tests, recalls, project.clone());
        desk::write_whole(&folder.join(OUTCOME), &serde_json::to_string_pretty(&outcome)?)
    }

    fn setup(&self, system: System) -> Setup {
        let setup = match system {
            System::None | System::Stock => Pi::stock(),
            System::Digest => replay::ours(json!({"method": "digest", "compactAt": "auto"})),
            System::Recommended => replay::recommended(),
        };
        let window = if system == System::None { ENDLESS } else { self.window };
        let compaction = json!({"reserveTokens": self.reserve, "keepRecentTokens": self.keep});
        setup.model(CLAUDE.conversation(window)).settings(json!({"compaction": compaction}))
    }

    /// The folder of the runs that can be averaged. Those with no compaction serve every window.
    fn runs_of(&self, task: &Task, system: System) -> PathBuf {
        let sizes = format!("-{}-{}-{}", self.window, self.reserve, self.keep);
        self.work.join(&task.name).join(system.name() + if system == System::None { "" } else { &sizes })
    }
}

impl System {
    fn name(self) -> String {
        self.to_possible_value().expect("no system is skipped").get_name().to_owned()
    }
}

fn finished_runs(folder: &Path) -> Result<Vec<(String, Outcome)>> {
    let mut runs = Vec::new();
    for run in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = run.path().join(OUTCOME);
        if path.exists() {
            let outcome = serde_json::from_slice(&fs::read(&path)?).with_context(|| path.display().to_string())?;
            runs.push((run.file_name().to_string_lossy().into_owned(), outcome));
        }
    }
    runs.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(runs)
}

/// It becomes a folder's name.
fn plain_name(name: &str) -> Result<String> {
    let is_plain = name.starts_with(char::is_alphanumeric) && !name.contains(['/', '\\']);
    ensure!(is_plain, "the name {name:?} must start with a letter or a digit, and hold no slash");
    Ok(name.to_owned())
}
