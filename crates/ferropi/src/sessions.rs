//! `ferropi sessions`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pi_common::text::{count, dollars, label, shorten};
use pi_session::{Entry, Role};
use serde_json::json;

use crate::output::{Output, local_time};
use crate::{find, many, session};

const REQUEST_CHARS: usize = 200;
/// The first request gets what the other columns leave of 100.
const SHOWN_CHARS: usize = 52;
/// The lengths at which a UUID has a hyphen or ends.
const ID_LENGTHS: [usize; 4] = [8, 13, 18, 36];

#[derive(clap::Args)]
pub struct Args {
    /// A folder of session files [default: this project's]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,
}

struct Row {
    time: Option<u64>,
    request: String,
    tokens: usize,
    cost: f64,
}

pub fn run(args: &Args) -> Result<Output> {
    let paths = find::sessions(args.folder.as_deref())?;
    let rows = many::each(&paths, |path| read(path, &paths));
    ensure!(!rows.is_empty(), "none of the files is a Pi session");
    let mut ids: Vec<String> = paths.iter().map(|path| find::id_in_name(path)).collect();
    ids.sort();
    let differ =
        |&length: &usize| ids.windows(2).all(|pair| pair[0].bytes().take(length).ne(pair[1].bytes().take(length)));
    // Other names are not told apart by their start.
    let are_uuids = ids.iter().all(|id| id.starts_with(|c: char| c.is_ascii_hexdigit()));
    let width = ID_LENGTHS.into_iter().skip(if are_uuids { 0 } else { 2 }).find(differ).unwrap_or(ID_LENGTHS[3]);
    let line = |time: &str, id: &str, tokens: &str, cost: &str, request: &str| {
        format!("{time:16}  {id:width$.width$}  {tokens:>6}  {cost:>8}  {}", shorten(request, SHOWN_CHARS))
    };
    let mut lines = vec![line("Started", "Id", "Tokens", "Cost", "First request")];
    lines.extend(rows.iter().map(|(path, row)| {
        line(
            &local_time(row.time),
            &label(&find::id_in_name(path)),
            &count(row.tokens as u64),
            &dollars(row.cost),
            &row.request,
        )
    }));
    let sessions = rows.iter().map(|(path, Row { time, request, tokens, cost })| {
        let (id, file) = (find::id_in_name(path), path.to_string_lossy());
        json!({"id": id, "file": file, "started": time, "firstRequest": request, "tokens": tokens, "cost": cost})
    });
    Ok(Output { text: lines.join("\n"), json: json!({"sessions": sessions.collect::<Vec<_>>()}), code: 0 })
}

fn read(path: &Path, among: &[PathBuf]) -> Result<Row> {
    let session = session::parse(path)?;
    let is_edited = |id: &str| {
        let edits =
            |entry: &Entry| matches!(&entry.body, pi_session::Body::ContextEdit { target_id, .. } if target_id == id);
        session.branch.iter().any(edits)
    };
    let requests = session.branch.iter().filter(|entry| entry.message().is_some_and(|it| it.role == Role::User));
    let first = requests.filter(|entry| !is_edited(&entry.id)).find_map(Entry::message);
    Ok(Row {
        time: session.time,
        request: first.map_or(String::new(), |it| shorten(&label(&mask::mask(&it.text())), REQUEST_CHARS)),
        tokens: session.branch.iter().map(Entry::tokens).sum(),
        cost: session::recording(&session, among).spent().total(),
    })
}
