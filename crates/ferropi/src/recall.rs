//! `ferropi recall`.

use anyhow::Result;
use checkpoint::recall::{Answer, Index, Params};
use pi_common::text::label;
use serde_json::json;

use crate::session::Source;
use crate::{NOTHING_FOUND, Output};

/// A terminal has no context window: an entry is printed whole.
const UNBOUNDED: usize = usize::MAX / 16;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Words, or parts of names and paths
    #[arg(required_unless_present = "expand", conflicts_with = "expand")]
    query: Vec<String>,
    /// Print this entry whole
    #[arg(long, value_name = "ID")]
    expand: Vec<String>,
    /// The most hits to show
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
}

pub fn run(args: &Args) -> Result<Output> {
    let session = args.source.load()?;
    session.announce("Searching");
    let (query, expand) = (args.query.join(" "), args.expand.clone());
    let params = Params { query, expand, limit: Some(args.limit.into()), ..Params::default() };
    let Answer { matches, passages, .. } =
        Index::default().answer(&session.history, &session.entries, &params, UNBOUNDED)?;
    let shown = passages.iter().map(|passage| {
        let header = label(&format!("[ref {}] {}", passage.id, passage.source));
        match args.expand.len() {
            1 => passage.text.clone(),
            _ => format!("{header}\n    {}", passage.text.replace('\n', "\n    ")),
        }
    });
    let footer = match matches {
        _ if passages.is_empty() => Some("Nothing matches. Try other words, or part of one.".to_owned()),
        0 => None,
        _ => Some(format!("{} of {matches} shown. --expand ID prints one whole.", passages.len())),
    };
    Ok(Output {
        text: shown.chain(footer).collect::<Vec<_>>().join("\n\n"),
        code: if passages.is_empty() { NOTHING_FOUND } else { 0 },
        json: json!({"matches": matches, "passages": passages}),
    })
}
