//! `ferropi digest`.

use anyhow::{Result, ensure};
use checkpoint::{Budget, Options};
use serde_json::json;

use crate::Output;
use crate::session::Source;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Leave out about this many of the newest tokens, as a compaction does (Pi keeps 20000)
    #[arg(long, value_name = "TOKENS", default_value_t = 0)]
    keep: usize,
    /// The size of the ledger
    #[arg(long, value_name = "TOKENS", default_value_t = Budget::FULL.total() as u32,
        value_parser = clap::value_parser!(u32).range(400..=1_000_000))]
    budget: u32,
    /// What to keep passages about, as in `/compact keep the SQL`
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,
}

pub fn run(args: &Args) -> Result<Output> {
    let session = args.source.load()?;
    let history = &session.history;
    ensure!(history.tokens(0..history.len()) > 0, "the session has no messages yet");
    let cut = history.cut_keeping(args.keep).filter(|_| args.keep > 0).unwrap_or(history.len());
    ensure!(history.tokens(0..cut) > 0, "the whole session fits in --keep {}; give a smaller number", args.keep);
    let options = Options {
        budget: Budget::for_window(args.budget as usize * 4),
        focus: args.focus.as_deref().unwrap_or_default(),
        ..Options::new(cut)
    };
    let digest = checkpoint::render(history, &session.entries, &options);
    let json = json!({
        "summary": digest.summary,
        "firstKeptEntryId": history.outlines().get(cut).map(|outline| &outline.id),
        "details": digest.details.to_json(),
        "tally": digest.tally,
    });
    Ok(Output { text: digest.summary, json, code: 0 })
}
