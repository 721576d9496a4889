//! `ferropi recall`.

mod across;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use checkpoint::recall::{Answer, Index, Params, Passage};
use pi_common::text::{label, likely};
use serde_json::json;

use crate::output::{NOTHING_FOUND, Output, local_time};
use crate::{find, session};

/// A terminal has no context window: an entry is printed whole.
const UNBOUNDED: usize = usize::MAX / 16;
const NO_MATCH: &str = "Nothing matches. Try other words, or part of one.";

#[derive(clap::Args)]
#[command(override_usage = "ferropi recall [SESSION]... <WORDS>...\n       ferropi recall [SESSION] --expand <ID>")]
pub struct Args {
    /// Session files, folders or ids [default: the latest session], then words or parts of names and paths
    #[arg(value_name = "WORDS", required_unless_present = "expand", value_hint = clap::ValueHint::AnyPath)]
    words: Vec<PathBuf>,
    /// Search every session of this project
    #[arg(long, conflicts_with = "expand")]
    all: bool,
    /// Print this entry whole
    #[arg(long, value_name = "ID")]
    expand: Vec<String>,
    /// The most hits to show
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
}

/// A word such as `-z` is something to look for, unless it is one of `options` or a slip for one. A space before it
/// keeps clap from taking it for an option.
pub fn protect(word: OsString, options: &[&str]) -> OsString {
    let Some(text) = word.to_str().filter(|text| text.starts_with('-') && !["-", "--", "-h"].contains(text)) else {
        return word;
    };
    let name = text.strip_prefix("--").and_then(|option| option.split('=').next());
    let is_option = name.is_some_and(|name| options.contains(&name) || likely(name, options.iter().copied()).is_some());
    if is_option { word } else { format!(" {text}").into() }
}

pub fn run(args: &Args) -> Result<Output> {
    let opens = !args.expand.is_empty();
    let may_name = if opens { &args.words[..] } else { &args.words[..args.words.len() - 1] };
    let (named, words) =
        args.words.split_at(may_name.iter().take_while(|it| opens || find::names_sessions(it)).count());
    let is_file = |word: &PathBuf| word.is_file() && find::names_sessions(word);
    ensure!(!words.iter().any(is_file), "give the sessions first, and then the words to look for");
    let mut paths = Vec::new();
    for name in named {
        paths.extend(find::sessions(Some(name))?);
    }
    if args.all || named.is_empty() {
        paths.extend(find::sessions(None)?.into_iter().take(if args.all { usize::MAX } else { 1 }));
    }
    let query = words.iter().map(|word| word.to_string_lossy().trim().to_owned()).collect::<Vec<_>>().join(" ");
    ensure!(!opens || paths.len() == 1, "--expand takes one session and no words");
    match &paths[..] {
        [path] => in_one(path, query, args),
        _ => in_many(&paths, &query, args.limit.into()),
    }
}

fn in_one(path: &Path, query: String, args: &Args) -> Result<Output> {
    let session = session::load(path)?;
    session.announce("Searching");
    let params = Params { query, expand: args.expand.clone(), limit: Some(args.limit.into()), ..Params::default() };
    let Answer { matches, passages, .. } =
        Index::default().answer(&session.history, &session.entries, &params, UNBOUNDED)?;
    let shown = passages.iter().map(|it| if args.expand.len() == 1 { it.text.clone() } else { headed(it) });
    let footer = match matches {
        _ if passages.is_empty() => Some(NO_MATCH.to_owned()),
        0 => None,
        _ => Some(format!("{} of {matches} shown. --expand ID prints one whole.", passages.len())),
    };
    Ok(Output {
        text: shown.chain(footer).collect::<Vec<_>>().join("\n\n"),
        code: if passages.is_empty() { NOTHING_FOUND } else { 0 },
        json: json!({"matches": matches, "passages": passages}),
    })
}

fn in_many(paths: &[PathBuf], query: &str, limit: usize) -> Result<Output> {
    if let Some(missing) = paths.iter().find(|path| !path.is_file()) {
        anyhow::bail!("{}: no such file", missing.display());
    }
    let hits = across::search(paths, query, limit, UNBOUNDED)?;
    let shown =
        hits.iter().map(|hit| format!("{}  {}\n{}", local_time(hit.time), label(&hit.path), headed(&hit.passage)));
    let footer = match hits.len() {
        0 => NO_MATCH.to_owned(),
        count => {
            format!("The best {count} in {} sessions. `recall SESSION --expand ID` prints one whole.", paths.len())
        }
    };
    let passages = hits.iter().map(|across::Hit { path, time, passage, .. }| {
        let Passage { id, source, text, .. } = passage;
        json!({"file": path, "time": time, "id": id, "source": source, "text": text})
    });
    Ok(Output {
        text: shown.chain([footer]).collect::<Vec<_>>().join("\n\n"),
        code: if hits.is_empty() { NOTHING_FOUND } else { 0 },
        json: json!({"sessions": paths.len(), "passages": passages.collect::<Vec<_>>()}),
    })
}

fn headed(passage: &Passage) -> String {
    let header = label(&format!("[ref {}] {}", passage.id, passage.source));
    format!("{header}\n    {}", passage.text.replace('\n', "\n    "))
}
