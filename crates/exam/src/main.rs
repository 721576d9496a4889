//! `cargo xtask exam`: plays real sessions through Pi, and asks a reader who has only the last request what it knows.
//!
//! Every role is a model's, reached through the [`desk`]. All sessions and systems run side by side.

mod report;
mod roles;
mod transcript;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use desk::{Desk, OwnPi, Pending, Summaries, both, join, side_by_side};
use replay::{CLAUDE, Recording};
use testkit::Pi;

use crate::report::{Paper, Sitting};
use crate::roles::Question;

/// A session is played up to the first tool results past this share of its messages.
const STOP_PERCENT: usize = 85;

/// Measures what an agent still knows late in a long session, and the bill of that session, beside stock Pi.
#[derive(Parser)]
#[command(bin_name = "cargo xtask exam")]
struct Exam {
    /// Pi session files [default: those in $FERROPI_SESSIONS]
    #[arg(value_name = "SESSION")]
    sessions: Vec<PathBuf>,
    /// What to compare, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "stock,recommended")]
    systems: Vec<System>,
    /// The model's context window, in tokens
    #[arg(long, value_name = "TOKENS", default_value_t = 200_000)]
    window: usize,
    /// Where requests, replies, checkpoints and session files are kept
    #[arg(long, value_name = "FOLDER", default_value = "target/exam")]
    work: PathBuf,
    /// Wait for replies in the folder, in place of stopping when one is missing
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    own_pi: OwnPi,
}

#[derive(Clone, Copy, ValueEnum)]
enum System {
    /// Pi with no extension
    Stock,
    /// verified with compactAt auto, on the conversation's model
    Recommended,
}

/// A session, as far as it is played.
struct Session {
    name: String,
    played: Recording,
    later: Recording,
    /// `None` if the writer has not delivered.
    questions: OnceLock<Option<Vec<Question>>>,
}

fn main() -> ExitCode {
    desk::exit_code(Exam::parse().run())
}

impl Exam {
    fn run(&self) -> Result<()> {
        let paths = if self.sessions.is_empty() { testkit::real_sessions() } else { self.sessions.clone() };
        ensure!(!paths.is_empty(), "name some Pi session files, or a folder of them in FERROPI_SESSIONS");
        let sessions: Vec<_> = paths.iter().map(|path| Session::load(path)).collect::<Result<_>>()?;
        let names: BTreeSet<_> = sessions.iter().map(|session| &session.name).collect();
        ensure!(names.len() == sessions.len(), "two of the session files have the same name");
        let desk = Desk::open(&self.work.join("desk"), self.own_pi.clone(), self.wait)?;
        let papers = side_by_side(&sessions, |session| self.examine(&desk, session))?;
        let systems: Vec<_> = self.systems.iter().map(|system| system.name()).collect();
        let report = report::render(&systems, &papers);
        print!("\n{report}");
        Ok(std::fs::write(self.work.join("report.txt"), report)?)
    }

    fn examine(&self, desk: &Desk, session: &Session) -> Result<Paper> {
        thread::scope(|scope| {
            let sittings = scope.spawn(|| side_by_side(&self.systems, |&system| self.sit(desk, session, system)));
            let questions = roles::write_questions(desk, &session.name, &session.played, &session.later);
            session.questions.get_or_init(|| questions.as_ref().ok().cloned());
            let (sittings, questions) = both(join(sittings), questions)?;
            Ok(Paper { session: session.name.clone(), questions, sittings })
        })
    }

    fn sit(&self, desk: &Desk, session: &Session, system: System) -> Result<Sitting> {
        let setup = match system {
            System::Stock => Pi::stock(),
            System::Recommended => replay::recommended(),
        };
        let (name, setup) = (&session.name, setup.model(CLAUDE.conversation(self.window)));
        let run = format!("{name}.{}", system.name());
        let played = session.played.play(setup, &Summaries(desk, name)).with_context(|| run.clone())?;
        played.save(&self.work.join(&run))?;
        let dollars = CLAUDE.dollars(&played.charges) + CLAUDE.rereads(played.checkpoints.len());
        eprintln!("Played {run}: {} compactions, ${dollars:.2}", played.checkpoints.len());
        let questions = session.questions.wait().as_ref().ok_or(Pending)?;
        let answers = roles::answer(desk, name, &played.last_request, questions)?;
        let marks = roles::grade(desk, name, questions, &answers)?;
        Ok(Sitting { played, dollars, answers, marks })
    }
}

impl System {
    fn name(self) -> String {
        self.to_possible_value().expect("no system is skipped").get_name().to_owned()
    }
}

impl Session {
    fn load(path: &Path) -> Result<Self> {
        let mut played = Recording::of_file(path)?;
        let later = played.split_off(played.messages() * STOP_PERCENT / 100);
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, played, later, questions: OnceLock::new() })
    }
}
