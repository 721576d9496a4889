//! `ferropi inspect`.

use std::cmp::Reverse;

use anyhow::Result;
use checkpoint::Kinds;
use pi_common::text::{bar, count, label, shorten};
use serde_json::json;

use crate::output::Output;
use crate::session::Source;

const BAR_CELLS: usize = 30;
const LARGEST: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
}

pub fn run(args: &Args) -> Result<Output> {
    let history = &args.source.load()?.history;
    let (context, outlines) = (history.context(), history.outlines());
    let branch = history.kinds(0..history.len());
    let mut now = history.kinds(context.first_kept..history.len());
    now.summaries += context.summary_tokens;
    let mut largest: Vec<usize> = (0..history.len()).filter(|&at| outlines[at].tokens > 0).collect();
    largest.sort_by_key(|&at| Reverse(outlines[at].tokens));
    largest.truncate(LARGEST);

    let mut parts = vec![chart("The active branch", branch)];
    parts.extend(context.compaction.map(|_| chart("In the context since the last compaction", now)));
    let lines = largest.iter().map(|&at| {
        let entry = label(&format!("[ref {}] {}", outlines[at].id, history.source(at)));
        format!("\n  {:>5}  {}", count(outlines[at].tokens as u64), shorten(&entry, 70))
    });
    parts.extend((!largest.is_empty()).then(|| format!("Largest entries{}", lines.collect::<String>())));
    let entry =
        |&at: &usize| json!({"id": outlines[at].id, "source": history.source(at), "tokens": outlines[at].tokens});
    let largest: Vec<_> = largest.iter().map(entry).collect();
    let json = json!({"entries": history.len(), "branch": branch, "context": now, "largest": largest});
    Ok(Output { text: parts.join("\n\n"), json, code: 0 })
}

fn chart(title: &str, kinds: Kinds) -> String {
    let mut rows: Vec<_> = kinds.rows().into_iter().filter(|(_, tokens)| *tokens > 0).collect();
    rows.sort_by_key(|(_, tokens)| Reverse(*tokens));
    let line = |(name, tokens): &(&str, usize)| {
        let share = *tokens as f64 / kinds.total() as f64;
        format!("\n  {name:12} {:>5} {:>3.0}%  {}", count(*tokens as u64), share * 100.0, bar(share, BAR_CELLS))
    };
    format!("{title}: about {} tokens{}", count(kinds.total() as u64), rows.iter().map(line).collect::<String>())
}
