//! `ferropi bill`.

mod chart;
mod groups;
mod report;
mod subagents;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use bill::{Alternative, Recording, Replay};
use jiff::{Span, Zoned, civil};
use pi_common::text::tokens;
use schedule::{NotesFrom, Prices, Rates, Reported};

use self::groups::By;
use crate::output::Output;
use crate::{find, many, session};

#[derive(clap::Args)]
pub struct Args {
    /// A file, the start of an id, or a folder, whose sessions are added up [default: this project's latest]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    session: Option<PathBuf>,
    /// Add up every session of this project
    #[arg(long, conflicts_with = "session")]
    all: bool,
    /// Add up every session of every project
    #[arg(long, conflicts_with_all = ["session", "all"])]
    all_projects: bool,
    /// Count only what was spent from a day on (2026-12-01, today) or in a time until now (12h, 7d, 1mo)
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<u64>,
    /// Give a row for each day, model or project
    #[arg(long, ignore_case = true)]
    by: Option<By>,
    /// Another model writes the notes, at these dollars for a million tokens [default: the conversation's, cached]
    #[arg(long, value_name = "IN,OUT", value_parser = prices)]
    summariser_price: Option<Prices>,
    /// The model's context window [default: 200k, or what the session needed]
    #[arg(long, value_name = "TOKENS", value_parser = tokens)]
    window: Option<u64>,
}

/// One session, as it was and as it could have been.
struct Bill {
    path: PathBuf,
    project: String,
    time: Option<u64>,
    recording: Recording,
    /// The sums by which a tool's result may report it as a subagent's run.
    run: [u64; 3],
    auto: Replay,
}

pub fn run(args: &Args) -> Result<Output> {
    ensure!(args.window.is_none_or(|window| window >= 32_000), "--window must be at least 32k");
    let is_named = args.session.is_some();
    let paths = match args.all_projects || (args.by == Some(By::Project) && !is_named && !args.all) {
        true => find::of_every_project()?,
        false => find::sessions(args.session.as_deref())?,
    };
    let is_many = match &args.session {
        Some(path) => path.is_dir(),
        None => args.all || args.all_projects || args.since.is_some() || args.by.is_some(),
    };
    if !is_many {
        let mut bills = vec![Bill::of(&paths[0], session::read(&paths[0])?, &[], args)];
        bills.extend(read_all(&find::of_subagents(&paths[0]), &paths[..1], args));
        return Ok(report::of_one(&subagents::count_once(bills)[0], args));
    }
    // A file that has not changed since then holds nothing newer.
    let since = SystemTime::UNIX_EPOCH + Duration::from_millis(args.since.unwrap_or(0));
    let is_recent = |path: &&PathBuf| !path.metadata().and_then(|file| file.modified()).is_ok_and(|time| time < since);
    let recent: Vec<_> =
        paths.iter().filter(|path| is_recent(path) || !find::of_subagents(path).is_empty()).cloned().collect();
    let mut bills = subagents::count_once(read_all(&recent, &paths, args));
    ensure!(!bills.is_empty() || args.since.is_some(), "none of the files is a Pi session");
    bills.retain(|bill| args.since.is_none() || bill.recording.payments().next().is_some());
    Ok(report::of_many(bills, args))
}

fn read_all(paths: &[PathBuf], among: &[PathBuf], args: &Args) -> Vec<Bill> {
    let bills = many::each(paths, |path| Ok(Bill::of(path, session::parse(path)?, among, args)));
    bills.into_iter().map(|(_, bill)| bill).collect()
}

impl Bill {
    fn of(path: &Path, session: pi_session::file::Session, among: &[PathBuf], args: &Args) -> Self {
        let mut recording = session::recording(&session, among);
        let run = subagents::fingerprint(recording.requests());
        recording.began_ms = recording.began_ms.max(args.since);
        let notes_from = args.summariser_price.clone().map_or(NotesFrom::CachedPrompt, NotesFrom::PackedView);
        let auto = recording.replay(&Alternative::Auto(notes_from), args.window.map(Reported));
        Self { path: path.into(), project: session.cwd, time: session.time, recording, run, auto }
    }

    /// What the whole session would have cost under `auto`.
    fn with_auto(&self) -> f64 {
        self.auto.dollars + self.recording.spent().subagents
    }
}

fn since(text: &str) -> Result<u64, &'static str> {
    let (text, now) = (text.trim().to_lowercase(), Zoned::now());
    let day = match text.as_str() {
        "today" => Some(now.date()),
        "yesterday" => now.date().yesterday().ok(),
        text => text.parse::<civil::Date>().ok(),
    };
    let start = match day {
        Some(day) => day.to_zoned(now.time_zone().clone()).ok(),
        // jiff reads `m` as minutes, where a month is as likely meant.
        None if text.trim_start_matches(|c: char| c.is_ascii_digit()) == "m" => None,
        None => text.parse::<Span>().ok().and_then(|span| now.checked_sub(span.abs()).ok()),
    };
    let start = start.ok_or("give a day, such as 2026-12-01 or today, or a time until now, such as 12h, 7d or 1mo")?;
    Ok(start.timestamp().as_millisecond().max(0) as u64)
}

fn prices(text: &str) -> Result<Prices, &'static str> {
    let price =
        |text: &str| text.trim().trim_start_matches('$').parse::<f64>().ok().filter(|it| (0.0..1e6).contains(it));
    let pair = text.split_once(',').and_then(|(input, output)| price(input).zip(price(output)));
    let (input, output) = pair.ok_or("give the dollars for a million tokens of input and of output, such as 0.25,2")?;
    Ok(Prices { base: Rates { input, output, cache_read: 0.0, cache_write: 0.0 }, tiers: Vec::new() })
}
