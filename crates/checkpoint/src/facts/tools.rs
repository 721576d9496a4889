//! What a tool call does. Hosts name their tools differently, so the arguments count as much as the name.

use pi_session::ToolCall;
use serde_json::Value;

use super::action::{Action, Touch, Work};
use super::check::Check;
use super::{acts, command, effects, paths};
use crate::text::{RECALL, clean_head, one_line};

/// Keys in lower case and without `_`.
#[rustfmt::skip]
const PATH_KEYS: &[&str] = &[
    "path", "paths", "filepath", "filepaths", "file", "files", "filename", "targetfile", "notebookpath", "absolutepath",
    "relativepath",
];
const SCRIPT_KEYS: &[&str] = &["command", "cmd", "commandline"];
/// Words in the names of tools, by what the tools do.
const SHELLS: &[&str] = &["bash", "shell", "exec", "terminal"];
const WRITING: &[&str] = &["write", "edit", "patch", "replace", "create", "append", "insert", "save", "multiedit"];
const READING: &[&str] = &["read", "view", "open", "cat"];
const REMOVING: &[&str] = &["delete", "remove"];
const MOVING: &[&str] = &["move", "rename"];
const SEARCHING: &[&str] = &["grep", "find", "ls", "glob"];
const DELEGATING: &[&str] = &["subagent", "subagents", "agent", "task", "delegate", "advisor", "oracle"];
/// What else the name of a tool for local files may hold. With any other word, its `path` may be anywhere.
#[rustfmt::skip]
const OF_FILES: &[&str] = &[
    "file", "files", "to", "in", "str", "multi", "multiple", "notebook", "text", "editor", "apply", "based", "tool",
    "content", "string", "fs", "filesystem", "mcp",
];
/// Arguments that put a path somewhere else.
const REMOTE_KEYS: &[&str] = &["owner", "repo", "bucket", "url", "host"];

pub fn examine(cwd: &str, call: &ToolCall) -> Action {
    let text = |keys: &[&str]| keys.iter().find_map(|key| call.arguments[key].as_str());
    let (paths, name) = (paths_in(&call.arguments), name_words(&call.name));
    let has = |words: &[String], list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    if let Some(script) = script(&call.arguments).filter(|_| paths.is_empty() || has(&name, SHELLS)) {
        let folder = text(&["cwd", "Cwd", "workdir", "directory"]).and_then(|folder| paths::resolve(cwd, "", folder));
        let mut action = command::examine(cwd, &folder.unwrap_or_default(), &script);
        action.starts_job |= ["background", "run_in_background"].iter().any(|key| call.arguments[key] == true);
        return action;
    }
    // An editor tool with several verbs has the verb in an argument.
    let verb = text(&["command", "action"]).map_or_else(|| name.clone(), name_words);
    let is_of_files =
        |word: &String| [WRITING, READING, REMOVING, MOVING, OF_FILES].iter().any(|it| it.contains(&&**word));
    let is_local = name.iter().all(is_of_files) && text(REMOTE_KEYS).is_none();
    let each = |touch| paths.iter().map(|path| (touch, without_lines(path).to_owned())).collect();
    let mut touches: Vec<(Touch, String)> = match (text(&["source"]), text(&["destination"])) {
        _ if !is_local => Vec::new(),
        (Some(from), Some(to)) if has(&verb, MOVING) => vec![(Touch::Moved, from.into()), (Touch::Changed, to.into())],
        _ if paths.is_empty() && has(&verb, &["patch", "edit"]) => {
            strings(&call.arguments).flat_map(|(_, text)| effects::patched(text)).collect()
        }
        _ if has(&verb, REMOVING) => each(Touch::Removed),
        _ if has(&verb, WRITING) => each(Touch::Changed),
        _ if has(&verb, READING) => each(Touch::Read),
        _ => Vec::new(),
    };
    touches.dedup();
    let resolved = |(touch, path): (Touch, String)| Some((touch, clean_head(&paths::resolve(cwd, "", &path)?, 1024)));
    let is_literal = |(_, path): &(Touch, String)| !path.is_empty() && !path.starts_with('$');
    let touches: Vec<_> = touches.into_iter().filter_map(resolved).filter(is_literal).collect();
    let subject = match &touches[..] {
        [] => {
            let argument = |(key, text)| format!("{key}={}", clean_head(mask::argument(key, text), 120));
            clean_head(&strings(&call.arguments).take(3).map(argument).collect::<Vec<_>>().join(" "), 420)
        }
        _ => touches.iter().take(3).map(|(_, path)| path.as_str()).collect::<Vec<_>>().join(", "),
    };
    let label = one_line(&format!("{} {subject}", clean_head(&call.name, 64)));
    let work = match touches.first() {
        _ if call.name == RECALL => Work::Recall,
        Some((Touch::Read, path)) if !path.contains("://") => Work::Look,
        Some((Touch::Read, _)) => Work::Other,
        Some(_) => Work::Edit,
        None if is_local && has(&verb, WRITING) => Work::Edit,
        None if has(&name, SEARCHING) => Work::Look,
        None if has(&name, DELEGATING) => Work::Delegate,
        None => Work::Other,
    };
    let is_act = work == Work::Other && !is_local && acts::is_act_of_tool(&verb);
    let operands: Vec<&str> = strings(&call.arguments).map(|(_, text)| text).take(8).collect();
    let check = name.first().filter(|verb| *verb == "run").and_then(|_| Check::of(&call.name, &operands));
    Action {
        acts: is_act.then(|| label.clone()).into_iter().collect(),
        check,
        stops: has(&verb, &["kill", "stop"]).then(|| label.replace('=', " ")),
        label,
        work,
        touches,
        ..Action::default()
    }
}

/// The lower-case words of a name such as `read_file`, `MultiEdit` or `mcp__fs__write`.
pub fn name_words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars().take(100) {
        spaced.extend((c.is_uppercase() && after_lower).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Some hosts read `a.rs:10-20` or `a.rs:raw`.
fn without_lines(mut path: &str) -> &str {
    let selects = |end: &str| end == "raw" || end.bytes().all(|byte| byte.is_ascii_digit() || b"-+,L".contains(&byte));
    let is_host = |start: &str| start.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    while let Some((file, _)) = path.rsplit_once([':', '#']).filter(|(file, end)| selects(end) && !is_host(file)) {
        path = file;
    }
    path
}

/// The paths that a call names at its top, or else in a list of edits or files.
fn paths_in(arguments: &Value) -> Vec<&str> {
    let mut top = arguments.as_object().into_iter().flatten().filter(|(key, _)| is_among(key, PATH_KEYS));
    match top.find_map(|(_, value)| value.as_str()) {
        Some(path) => vec![path],
        None => strings(arguments).filter(|(key, _)| is_among(key, PATH_KEYS)).map(|(_, path)| path).collect(),
    }
}

/// The shell command, given as one string or as a program's arguments.
fn script(arguments: &Value) -> Option<String> {
    match arguments.as_object()?.iter().find(|(key, _)| is_among(key, SCRIPT_KEYS))?.1 {
        Value::String(script) => Some(script.clone()),
        Value::Array(words) => match &words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [_, "-c" | "-lc", script] => Some((*script).to_owned()),
            words => Some(words.join(" ")),
        },
        _ => None,
    }
}

/// Hosts write one key as `file_path`, `filePath` or `FilePath`.
fn is_among(key: &str, keys: &[&str]) -> bool {
    let plain = || key.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
    keys.iter().any(|known| known.bytes().eq(plain()))
}

/// Every string in `value`, in order, with the key that it is under.
pub fn strings(value: &Value) -> impl Iterator<Item = (&str, &str)> {
    leaves(value).filter_map(|(key, leaf)| Some((key, leaf.as_str()?)))
}

/// Every scalar in `value`, in order, with the key that it is under.
pub fn leaves(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let mut stack = vec![("", value)];
    std::iter::from_fn(move || {
        loop {
            match stack.pop()? {
                (key, Value::Array(items)) => stack.extend(items.iter().rev().map(|item| (key, item))),
                (_, Value::Object(map)) => stack.extend(map.iter().rev().map(|(key, item)| (key.as_str(), item))),
                leaf => return Some(leaf),
            }
        }
    })
}
