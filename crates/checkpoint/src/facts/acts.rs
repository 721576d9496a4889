//! Commands that leave a mark beyond the working files, and the lines of their output that confirm it.

use super::check::{is_plain, is_probe};
use crate::text::{clean_ends, one_line, shorten};

/// Of a longer output, only this much at each end is examined.
const END_BYTES: usize = 8 << 10;
const MOST_CONFIRMATIONS: usize = 4;
const GIT_ACTS: &[&str] = &["commit", "merge", "rebase", "reset", "revert", "cherry-pick", "switch", "pull", "push"];
const FORGE_ACTS: &[&str] = &["create", "merge", "close", "reopen", "comment", "review", "delete"];
const MAILERS: &[&str] = &["mail", "mailx", "sendmail", "mutt", "msmtp", "send-mailmessage"];
/// Words in the names of tools that act on the world.
const TOOL_ACTS: &[&str] = &["send", "post", "publish", "deploy", "create", "merge", "push", "commit"];

pub fn is_act(program: &str, arguments: &[&str]) -> bool {
    let has_verb = |verbs: &[&str]| {
        let operands = arguments.iter().filter(|it| !it.starts_with('-')).take(2);
        operands.filter_map(|it| it.split([':', '.']).next()).any(|it| verbs.contains(&it))
    };
    match (program, arguments) {
        ("git", ["-C" | "-c", _, rest @ ..]) => is_act(program, rest),
        ("git", ["checkout", "-b" | "-B", ..] | ["worktree", "add" | "remove", ..]) => true,
        ("git", ["stash", rest @ ..]) => !matches!(rest, ["list" | "show", ..]),
        ("git", ["tag", first, ..]) => !first.starts_with('-') || matches!(*first, "-a" | "-s" | "-d"),
        ("git", [verb, ..]) => GIT_ACTS.contains(verb) && !arguments.contains(&"--dry-run"),
        ("gh" | "glab", [_, verb, ..]) => FORGE_ACTS.contains(verb),
        _ if is_plain(program) || is_probe(program, arguments) => false,
        ("helm" | "kubectl" | "terraform", _) => has_verb(&["apply", "install", "upgrade"]),
        ("docker" | "twine", _) => has_verb(&["push", "upload"]),
        ("dotnet", _) => false,
        _ => MAILERS.contains(&program) || program.starts_with("deploy") || has_verb(&["deploy", "publish"]),
    }
}

/// Whether a tool with these words in its name, which changes no file, acts on the world.
pub fn is_act_of_tool(name: &[String]) -> bool {
    let has = |words: &[&str]| name.iter().any(|word| words.contains(&word.as_str()));
    has(TOOL_ACTS) && !has(&["get", "list", "search", "read", "view"])
}

/// A commit's line, the refs that were pushed, and links.
pub fn confirmations(output: &str) -> Vec<String> {
    let confirms = |line: &&str| {
        let is_pushed = line.contains(" -> ") && (line.starts_with("* [new") || line.split(' ').any(is_range));
        let is_link = line.starts_with("https://") && !line.contains(' ');
        commit_branch(line).is_some() || is_pushed || is_link
    };
    let output = clean_ends(output, END_BYTES);
    let lines = output.lines().map(str::trim).filter(confirms).take(MOST_CONFIRMATIONS);
    lines.map(|line| one_line(&shorten(line, 160))).collect()
}

/// The branch that Git last names as the current one.
pub fn git_branch(output: &str) -> Option<String> {
    let named = |line: &str| {
        let starts = ["On branch ", "Switched to a new branch ", "Switched to branch ", "Already on "];
        let name = starts.iter().find_map(|start| line.strip_prefix(start)).or_else(|| commit_branch(line))?;
        (!name.contains(' ')).then(|| shorten(name.trim_matches('\''), 120).into_owned())
    };
    clean_ends(output, END_BYTES).lines().rev().find_map(named)
}

/// The process or container id that a command printed on a line of its own.
pub fn job_id(output: &str) -> Option<String> {
    let id = |line: &str| {
        let line = line.trim().to_ascii_lowercase();
        let id = line.rsplit_once("pid").map_or(&*line, |(_, id)| id.trim_start_matches([' ', ':', '=']));
        let is_container = id.len() == 64 && is_hex(id);
        (is_container || id.parse::<u32>().is_ok_and(|id| id > 999)).then(|| id[..id.len().min(12)].to_owned())
    };
    clean_ends(output, END_BYTES).lines().take(4).find_map(id)
}

/// The branch in a line such as `[main 1a2b3c4] Fix the parser`.
fn commit_branch(line: &str) -> Option<&str> {
    let (place, hash) = line.strip_prefix('[')?.split_once("] ")?.0.rsplit_once(' ')?;
    is_hex(hash).then_some(place.trim_end_matches(" (root-commit)"))
}

fn is_range(word: &str) -> bool {
    word.split_once("..").is_some_and(|(from, to)| is_hex(from) && is_hex(to.trim_start_matches('.')))
}

fn is_hex(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
