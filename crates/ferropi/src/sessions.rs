//! `ferropi sessions`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use checkpoint::handoff::link_of;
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
    id: String,
    /// The id of the session that it was handed off from.
    parent: Option<String>,
    cwd: String,
    name: String,
    request: String,
    tokens: usize,
    cost: f64,
}

pub fn run(args: &Args) -> Result<Output> {
    let paths = find::sessions(args.folder.as_deref())?;
    let found = many::each(&paths, |path| read(path, &paths));
    ensure!(!found.is_empty(), "none of the files is a Pi session");
    let rows = in_chains(&found);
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
    let mut lines = vec![line("Started", "Id", "Tokens", "Cost", "Name, or first request")];
    lines.extend(rows.iter().map(|(is_earlier, (path, row))| {
        let title = if row.name.is_empty() { &row.request } else { &row.name };
        line(
            &local_time(row.time),
            &label(&find::id_in_name(path)),
            &count(row.tokens as u64),
            &dollars(row.cost),
            &format!("{}{title}", if *is_earlier { "└ from: " } else { "" }),
        )
    }));
    let (path, latest) = rows[0].1;
    let is_elsewhere = std::env::current_dir().is_ok_and(|cwd| cwd != Path::new(&latest.cwd));
    let place = if is_elsewhere { format!(", in {}", label(&latest.cwd)) } else { String::new() };
    let id = label(&find::id_in_name(path));
    let resumed = if args.folder.is_some() { label(&path.to_string_lossy()) } else { format!("{id:.width$}") };
    lines.push(format!("\nTo resume the first{place}: pi --session {resumed}"));
    let sessions = rows.iter().map(|(_, (path, Row { time, parent, name, request, tokens, cost, .. }))| {
        json!({
            "id": find::id_in_name(path), "file": path.to_string_lossy(), "started": time,
            "name": (!name.is_empty()).then_some(name), "handedOffFrom": parent,
            "firstRequest": request, "tokens": tokens, "cost": cost,
        })
    });
    Ok(Output { text: lines.join("\n"), json: json!({"sessions": sessions.collect::<Vec<_>>()}), code: 0 })
}

/// Each session with those that it was handed off from below it, which are marked, unless they were used later.
fn in_chains<'a>(found: &'a [(&'a Path, Row)]) -> Vec<(bool, &'a (&'a Path, Row))> {
    let by_id: HashMap<_, _> = found.iter().map(|it| (&it.1.id, it)).collect();
    let (mut rows, mut listed) = (Vec::new(), HashSet::new());
    for last in found {
        let chain = std::iter::successors(Some(last), |(_, row)| by_id.get(row.parent.as_ref()?).copied());
        rows.extend(chain.take_while(|(path, _)| listed.insert(*path)).enumerate().map(|(at, it)| (at > 0, it)));
    }
    rows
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
    let shown = |text: &str| shorten(&label(&mask::mask(text)), REQUEST_CHARS);
    Ok(Row {
        id: session.id.clone(),
        parent: link_of(&session.branch).map(|(_, link)| link.session_id),
        cwd: session.cwd.clone(),
        name: shown(&session.name),
        time: session.time,
        request: first.map_or(String::new(), |it| shown(&it.text())),
        tokens: session.branch.iter().map(Entry::tokens).sum(),
        cost: session::recording(&session, among).spent().total(),
    })
}
