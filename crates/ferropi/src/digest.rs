//! `ferropi digest`.

use anyhow::{Result, ensure};
use checkpoint::{Budget, Options};
use pi_common::text::tokens;
use serde_json::json;

use crate::output::Output;
use crate::session::Source;

const LEAST_BUDGET: u64 = 400;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Leave out about this many of the newest tokens, as a compaction does (Pi keeps 20k)
    #[arg(long, value_name = "TOKENS", default_value_t = 0, value_parser = tokens)]
    keep: u64,
    /// The most that the checkpoint may take [default: 33k, as on a large window]
    #[arg(long, value_name = "TOKENS", value_parser = tokens)]
    budget: Option<u64>,
    /// What to keep passages about, as in `/compact the retry logic`
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,
}

pub fn run(args: &Args) -> Result<Output> {
    ensure!(args.budget.is_none_or(|budget| budget >= LEAST_BUDGET), "--budget must be at least {LEAST_BUDGET}");
    let session = args.source.load()?;
    let history = &session.history;
    ensure!(history.tokens(0..history.len()) > 0, "the session has no messages yet");
    let cut = history.cut_keeping(args.keep as usize).filter(|_| args.keep > 0).unwrap_or(history.len());
    ensure!(history.tokens(0..cut) > 0, "the whole session fits in --keep {}; give a smaller number", args.keep);
    let options = Options {
        budget: args.budget.map(|all| all as usize).map_or(Budget::FULL, |all| Budget {
            words: all / 5 * 2,
            records: all / 5,
            notes: all / 5 * 2,
        }),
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
