//! `ferropi bill`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bill::{Alternative, Replay, Spent};
use pi_common::text::{bar, count, dollars, label};
use schedule::{NotesFrom, Prices, REREAD, Rates, Reported};
use serde_json::{Value, json};

use crate::output::{Output, local_time};
use crate::{find, many, session, size};

const BAR_CELLS: usize = 24;
const CHART_COLUMNS: usize = 50;
const CHART_ROWS: u64 = 8;
const DEAREST: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A file, the start of an id, or a folder, whose sessions are added up [default: this project's latest]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    session: Option<PathBuf>,
    /// Add up every session of this project
    #[arg(long, conflicts_with = "session")]
    all: bool,
    /// Another model writes the notes, at these dollars for a million tokens [default: the conversation's, cached]
    #[arg(long, value_name = "IN,OUT", value_parser = prices)]
    summariser_price: Option<Prices>,
    /// The model's context window [default: 200k, or what the session needed]
    #[arg(long, value_name = "TOKENS", value_parser = size::tokens)]
    window: Option<usize>,
}

/// One session, as it was and as it could have been.
struct Bill {
    time: Option<u64>,
    spent: Spent,
    sizes: Vec<Reported>,
    compactions: usize,
    auto: Replay,
}

pub fn run(args: &Args) -> Result<Output> {
    ensure!(args.window.is_none_or(|window| window >= 32_000), "--window must be at least 32k");
    let paths = find::sessions(args.session.as_deref())?;
    if !args.all && !args.session.as_ref().is_some_and(|path| path.is_dir()) {
        let bill = Bill::of(&session::read(&paths[0])?, &[], args);
        return Ok(Output { text: bill.text(args), json: bill.json(&paths[0], true), code: 0 });
    }
    let mut bills = many::each(&paths, |path| Ok(Bill::of(&session::parse(path)?, &paths, args)));
    ensure!(!bills.is_empty(), "none of the files is a Pi session");
    bills.sort_by(|(_, a), (_, b)| b.spent.total().total_cmp(&a.spent.total()));
    let spent: Spent = bills.iter().map(|(_, bill)| bill.spent).sum();
    let auto: f64 = bills.iter().map(|(_, bill)| bill.auto.dollars).sum();
    let dearest = bills.iter().take(DEAREST).map(|(path, bill)| {
        let (paid, auto, id) =
            (dollars(bill.spent.total()), dollars(bill.auto.dollars), label(&find::id_in_name(path)));
        format!("\n  {}  {id:18.18} {paid:>9} {auto:>9}", local_time(bill.time))
    });
    let title = format!("{} in {} sessions", dollars(spent.total()), bills.len());
    let table = format!("{:38} {:>9} {:>9}{}", "The dearest", "paid", "with auto", dearest.collect::<String>());
    let text = match spent.total() > 0.0 {
        true => [parts(&title, &spent), table, saving(&spent, auto), assumptions(args)].join("\n\n"),
        false => format!("No price is recorded in these {} sessions.", bills.len()),
    };
    let sessions: Vec<_> = bills.iter().map(|(path, bill)| bill.json(path, false)).collect();
    Ok(Output {
        text,
        json: json!({"total": spent.total(), "spent": spent, "auto": {"total": auto}, "sessions": sessions}),
        code: 0,
    })
}

impl Bill {
    fn of(session: &pi_session::file::Session, among: &[PathBuf], args: &Args) -> Self {
        let recording = session::recording(session, among);
        let writer = args.summariser_price.clone().map_or(NotesFrom::CachedPrompt, NotesFrom::PackedView);
        let auto = recording.replay(&Alternative::Auto(writer), args.window.map(|window| Reported(window as u64)));
        let (spent, sizes, compactions) = (recording.spent(), recording.sizes(), recording.compactions());
        Self { time: session.time, spent, sizes, compactions, auto }
    }

    fn text(&self, args: &Args) -> String {
        let title = format!("{} for {} requests", dollars(self.spent.total()), self.sizes.len());
        if self.sizes.is_empty() {
            return "No usage is recorded in this session.".into();
        } else if self.spent.total() <= 0.0 {
            let chart = chart(&self.sizes, &[]);
            return format!(
                "No price is recorded for its {} requests.\n\nThe context's size\n{chart}",
                self.sizes.len()
            );
        }
        let legend = format!(
            "The context's size, and compactions\n  ░ as it was: {}   █ with compactAt auto: {}",
            self.compactions, self.auto.compactions
        );
        let chart = format!("{legend}\n{}", chart(&self.sizes, &self.auto.sizes));
        [parts(&title, &self.spent), chart, saving(&self.spent, self.auto.dollars), assumptions(args)].join("\n\n")
    }

    fn json(&self, path: &Path, has_sizes: bool) -> Value {
        let mut json = json!({
            "file": path.to_string_lossy(), "total": self.spent.total(), "spent": self.spent,
            "requests": self.sizes.len(), "compactions": self.compactions,
            "auto": {"total": self.auto.dollars, "compactions": self.auto.compactions},
        });
        if has_sizes {
            json["sizes"] = self.sizes.iter().map(|size| size.0).collect();
            json["auto"]["sizes"] = self.auto.sizes.iter().map(|size| size.0).collect();
        }
        json
    }
}

fn parts(title: &str, spent: &Spent) -> String {
    let line = |(name, amount): (&str, f64)| {
        let share = amount / spent.total();
        format!("\n  {name:12} {:>9} {:>3.0}%  {}", dollars(amount), share * 100.0, bar(share, BAR_CELLS))
    };
    spent
        .rows()
        .into_iter()
        .filter(|(_, amount)| *amount > 0.0)
        .map(line)
        .fold(title.to_owned(), |all, line| all + &line)
}

/// Each column is the largest of its requests. Where `auto` reaches, it covers the other.
fn chart(recorded: &[Reported], auto: &[Reported]) -> String {
    let columns = CHART_COLUMNS.min(recorded.len());
    let heights = |sizes: &[Reported]| -> Vec<u64> {
        let largest =
            |column: usize| sizes[column * sizes.len() / columns..(column + 1) * sizes.len() / columns].iter().max();
        (0..columns).map(|column| largest(column).map_or(0, |size| size.0)).collect()
    };
    let (recorded_heights, auto_heights) = (heights(recorded), heights(auto));
    let top = recorded_heights.iter().chain(&auto_heights).copied().max().unwrap_or(0);
    let row = |row: u64| {
        let middle = top * (2 * row - 1) / (2 * CHART_ROWS);
        let cell = |(recorded, auto): (&u64, &u64)| match () {
            () if *auto > middle => '█',
            () if *recorded > middle => '░',
            () => ' ',
        };
        let scale = if row.is_multiple_of(CHART_ROWS / 2) { count(top * row / CHART_ROWS) } else { String::new() };
        let cells: String = recorded_heights.iter().zip(&auto_heights).map(cell).collect();
        format!("  {scale:>5} │{}\n", cells.trim_end())
    };
    let rows: String = (1..=CHART_ROWS).rev().map(row).collect();
    format!("{rows}        └ request 1 to {}", recorded.len())
}

fn saving(spent: &Spent, auto: f64) -> String {
    let change = 100.0 * (auto / spent.total() - 1.0);
    let change = match change.round() {
        0.0 => "the same".to_owned(),
        _ => format!("{:.0}% {}", change.abs(), if change < 0.0 { "less" } else { "more" }),
    };
    format!("With compactAt auto: about {}, {change}.", dollars(auto))
}

fn assumptions(args: &Args) -> String {
    let writer = match args.summariser_price {
        Some(_) => "a summariser at your price",
        None => "the conversation's model, from its cache",
    };
    format!(
        "The estimate assumes\n  - that the agent would take the same steps with less context\n  \
        - the prices and cache misses that Pi recorded\n  - {} tokens read again after each compaction\n  \
        - notes by {writer}",
        count(REREAD.0)
    )
}

fn prices(text: &str) -> Result<Prices, &'static str> {
    let price =
        |text: &str| text.trim().trim_start_matches('$').parse::<f64>().ok().filter(|it| (0.0..1e6).contains(it));
    let pair = text.split_once(',').and_then(|(input, output)| price(input).zip(price(output)));
    let (input, output) = pair.ok_or("give the dollars for a million tokens of input and of output, such as 0.25,2")?;
    Ok(Prices { base: Rates { input, output, cache_read: 0.0, cache_write: 0.0 }, tiers: Vec::new() })
}
