//! `cargo xtask exam`: compacts real sessions, and asks a reader who has only the result what it still knows.
//!
//! Every role is a model's, reached through the [`desk`]. A run goes as far as the replies at hand allow.

mod desk;
mod report;
mod roles;
mod session;
mod systems;
mod transcript;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::desk::{Desk, Models};
use crate::report::Paper;
use crate::session::Session;
use crate::systems::System;

/// The exit code while requests wait for replies.
const PENDING: u8 = 3;

/// Measures what an agent still knows after a compaction, beside stock Pi.
#[derive(Parser)]
#[command(bin_name = "cargo xtask exam")]
struct Exam {
    /// Pi session files [default: those in $FERROPI_SESSIONS]
    #[arg(value_name = "SESSION")]
    sessions: Vec<PathBuf>,
    /// A folder with NAME.json for each session NAME.jsonl; missing questions are written by a model
    #[arg(long, value_name = "FOLDER")]
    questions: Option<PathBuf>,
    /// Where requests, replies and checkpoints are kept
    #[arg(long, value_name = "FOLDER", default_value = "target/exam")]
    work: PathBuf,
    /// What to compare, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "stock,verified,digest,stock-five,verified-five")]
    systems: Vec<System>,
    /// In place of the exam, have each line of each session's ledger checked against the session
    #[arg(long)]
    truth: bool,
    /// Answer the requests on this model of your Pi, as provider/id. This spends money
    #[arg(long, value_name = "MODEL")]
    spend_on: Option<String>,
    /// Another model for the summaries alone
    #[arg(long, value_name = "MODEL", requires = "spend_on")]
    summariser: Option<String>,
    /// The command that starts your Pi
    #[arg(long, value_name = "PROGRAM", default_value = "pi")]
    pi: PathBuf,
}

fn main() -> ExitCode {
    run(&Exam::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(exam: &Exam) -> Result<ExitCode> {
    let paths = if exam.sessions.is_empty() { testkit::real_sessions() } else { exam.sessions.clone() };
    ensure!(!paths.is_empty(), "name some Pi session files, or a folder of them in FERROPI_SESSIONS");
    let models = exam.spend_on.as_ref().map(|model| Models {
        pi: exam.pi.clone(),
        summariser: exam.summariser.clone().unwrap_or_else(|| model.clone()),
        others: model.clone(),
    });
    let desk = Desk::open(if exam.truth { exam.work.join("true") } else { exam.work.clone() }, models)?;
    let mut papers = Vec::new();
    for path in &paths {
        let session = Session::load(path).with_context(|| path.display().to_string())?;
        if exam.truth {
            let ledger = systems::ledger(&session);
            desk.keep(&format!("{}.ledger.md", session.name), &ledger)?;
            roles::check(&desk, &session, &ledger)?
                .inspect(|found| println!("## {}\n{}\n", session.name, found.trim()));
        } else {
            papers.extend(sit(exam, &desk, &session)?);
        }
    }
    print!("{}", report::render(&papers));
    let pending = desk.pending();
    if pending.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    println!("Waiting for replies. Have a fresh model answer each in NAME.reply.md, or pass --spend-on MODEL:");
    pending.iter().for_each(|(path, tokens)| println!("{} ({tokens} tokens)", path.display()));
    Ok(PENDING.into())
}

/// One session's results, once every reply is there.
fn sit(exam: &Exam, desk: &Desk, session: &Session) -> Result<Option<Paper>> {
    let given = exam.questions.as_ref().map(|folder| folder.join(&session.name).with_extension("json"));
    let questions = match given.filter(|path| path.exists()) {
        Some(path) => Some(roles::read_questions(&path).with_context(|| path.display().to_string())?),
        None => roles::write_questions(desk, session)?,
    };
    let (mut sittings, mut is_complete) = (Vec::new(), true);
    for &system in exam.systems.iter().filter(|system| system.suits(session)) {
        let summary = system.compact(desk, session)?;
        if let Some(summary) = &summary {
            desk.keep(&format!("{}.{system}.md", session.name), &summary.text)?;
        }
        let answers = match (&summary, &questions) {
            (Some(summary), Some(questions)) => roles::answer(desk, session, &summary.text, questions)?,
            _ => None,
        };
        is_complete &= answers.is_some();
        sittings.extend(summary.zip(answers).map(|(summary, answers)| (system, summary, answers)));
    }
    let Some(questions) = questions.filter(|_| is_complete && !sittings.is_empty()) else { return Ok(None) };
    let answers: Vec<&[String]> = sittings.iter().map(|(.., answers)| &answers[..]).collect();
    let marks = roles::grade(desk, session, &questions, &answers)?;
    Ok(marks.map(|marks| Paper { session: session.name.clone(), questions, sittings, marks }))
}
