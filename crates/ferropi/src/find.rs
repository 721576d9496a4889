//! Finds session files: by path, by folder, by the start of an id, or as this project's.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use walkdir::WalkDir;

/// Deep enough for `sessions/PROJECT/SESSION/RUN/STEP/FILE` in Pi's agent folder, and for a subagent's subagents.
const MOST_DEPTH: usize = 12;
const LEAST_ID_CHARS: usize = 4;
const HEADER_BYTES: u64 = 1 << 20;

/// The sessions that an argument names, or else this project's. There is at least one, and the latest is first.
pub fn sessions(argument: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(path) = argument else {
        let found = of_project()?;
        ensure!(!found.is_empty(), "Pi has no session for this folder; go to the project, or name a session file");
        return Ok(found);
    };
    if path.is_dir() {
        let found = in_folder(path);
        ensure!(!found.is_empty(), "{}: this folder holds no .jsonl file", path.display());
        return Ok(found);
    } else if path.exists() || !is_like_id(path) {
        return Ok(vec![path.to_owned()]);
    }
    match &with_id(path)?[..] {
        [] => bail!("{}: no such file, and no session's id starts so; `ferropi sessions` lists them", path.display()),
        [only] => Ok(vec![only.clone()]),
        several => bail!("the ids of {} sessions start with {}; give more of it", several.len(), path.display()),
    }
}

/// The sessions of every project. There is at least one.
pub fn of_every_project() -> Result<Vec<PathBuf>> {
    let folder = sessions_folder()?;
    let found = in_folder(&folder);
    ensure!(!found.is_empty(), "Pi has no session in {}", folder.display());
    Ok(found)
}

/// The sessions of a session's subagents, which lie in a folder named as its file is.
pub fn of_subagents(session: &Path) -> Vec<PathBuf> {
    let folder = session.with_extension("");
    if folder.is_dir() { in_folder(&folder) } else { Vec::new() }
}

/// The files that would make a session a subagent's if they existed, the nearest first.
pub fn possible_parents(session: &Path) -> impl Iterator<Item = PathBuf> {
    session.ancestors().skip(1).map(|folder| folder.with_added_extension("jsonl"))
}

/// Whether a word on the command line is meant as sessions, and not as something to look for.
pub fn names_sessions(word: &Path) -> bool {
    let is_typed_as_file = word == Path::new("-") || is_jsonl(word);
    let starts_as_session = || header(word).is_some_and(|header| header["type"] == "session");
    match () {
        () if word.is_dir() => !in_folder(word).is_empty(),
        // A pipe can be read only once.
        () if word.exists() => is_typed_as_file || !word.is_file() || starts_as_session(),
        () => is_typed_as_file || (is_like_id(word) && with_id(word).is_ok_and(|found| !found.is_empty())),
    }
}

/// Pi's agent folder, found as Pi finds it.
pub fn agent_folder() -> Result<PathBuf> {
    expanded(variable("PI_CODING_AGENT_DIR").unwrap_or_else(|| "~/.pi/agent".into()))
}

/// The id in the name of a file as Pi names it, `TIME_ID.jsonl`; or else all of the name.
pub fn id_in_name(path: &Path) -> String {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    name.split_once("Z_").map_or(&*name, |(_, id)| id).to_owned()
}

/// The sessions of the current folder, or else of the nearest one above it that has any.
fn of_project() -> Result<Vec<PathBuf>> {
    let (cwd, home) = (std::env::current_dir()?, std::env::home_dir());
    for folder in cwd.ancestors() {
        // What was done in the home folder is no project's.
        if folder != cwd && home.as_ref().is_some_and(|home| home.starts_with(folder)) {
            break;
        }
        let found = started_in(folder)?;
        if !found.is_empty() || folder.join(".git").exists() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

fn started_in(cwd: &Path) -> Result<Vec<PathBuf>> {
    if let Some(folder) = chosen_folder(cwd)? {
        // Such a folder holds the sessions of every project.
        let is_ours = |path: &PathBuf| header(path).is_some_and(|header| header["cwd"].as_str() == cwd.to_str());
        return Ok(in_folder(&folder).into_iter().filter(is_ours).collect());
    }
    let cwd = cwd.to_string_lossy();
    let name = cwd.strip_prefix(['/', '\\']).unwrap_or(&cwd).replace(['/', '\\', ':'], "-");
    Ok(in_folder(&agent_folder()?.join("sessions").join(format!("--{name}--"))))
}

/// Where the user has told Pi to keep the sessions that start in `cwd`, if anywhere.
fn chosen_folder(cwd: &Path) -> Result<Option<PathBuf>> {
    let setting = |folder: PathBuf| {
        let text = fs::read_to_string(folder.join("settings.json")).ok()?;
        let settings: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        settings["sessionDir"].as_str().map(PathBuf::from)
    };
    let agent = agent_folder()?;
    variable("PI_CODING_AGENT_SESSION_DIR")
        .or_else(|| setting(cwd.join(".pi")))
        .or_else(|| setting(agent))
        .map(|folder| Ok(cwd.join(expanded(folder)?)))
        .transpose()
}

/// This project's sessions whose id starts so, or else any project's.
fn with_id(start: &Path) -> Result<Vec<PathBuf>> {
    let start = start.to_string_lossy().to_lowercase();
    let matching =
        |paths: Vec<PathBuf>| Vec::from_iter(paths.into_iter().filter(|it| id_in_name(it).starts_with(&start)));
    let here = matching(of_project()?);
    if !here.is_empty() {
        return Ok(here);
    }
    Ok(matching(in_folder(&sessions_folder()?)))
}

fn sessions_folder() -> Result<PathBuf> {
    Ok(chosen_folder(Path::new(""))?.unwrap_or(agent_folder()?.join("sessions")))
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).max_depth(MOST_DEPTH).sort_by_file_name().into_iter().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.into_path()).filter(|it| is_jsonl(it) && it.is_file()).collect();
    files.sort_by_cached_key(|path| {
        // The latest session is one of the user's own.
        let is_subagents = possible_parents(path).any(|parent| parent.starts_with(folder) && parent.is_file());
        (is_subagents, Reverse(path.metadata().and_then(|file| file.modified()).ok()))
    });
    files
}

fn header(path: &Path) -> Option<Value> {
    let mut lines = BufReader::new(File::open(path).ok()?.take(HEADER_BYTES)).lines().map_while(Result::ok);
    let first = lines.find(|line| line.contains('{'))?;
    serde_json::from_str(first.trim_start_matches('\u{feff}')).ok()
}

fn is_jsonl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
}

fn is_like_id(word: &Path) -> bool {
    let word = word.to_string_lossy();
    word.len() >= LEAST_ID_CHARS && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn expanded(folder: PathBuf) -> Result<PathBuf> {
    match folder.strip_prefix("~") {
        Ok(rest) => Ok(std::env::home_dir().context("there is no home folder; set PI_CODING_AGENT_DIR")?.join(rest)),
        Err(_) => Ok(folder),
    }
}
