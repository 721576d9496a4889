//! What a tool call does. Hosts name their tools differently, so the arguments count as much as the name.

use pi_session::ToolCall;
use serde_json::Value;

use super::{Action, Touch, command, effects, paths, proof};
use crate::recall;
use crate::text::{clean_head, one_line};
use crate::vocabulary::hash;

/// Keys in lower case and without `_`.
#[rustfmt::skip]
const PATH_KEYS: &[&str] = &[
    "path", "paths", "filepath", "filepaths", "file", "files", "filename", "targetfile", "notebookpath", "absolutepath",
    "relativepath",
];
const SCRIPT_KEYS: &[&str] = &["command", "cmd", "commandline"];
/// Words in the names of tools that run a shell, and of those that act on something other than a file.
const SHELLS: &[&str] = &["bash", "shell", "exec", "terminal"];
const NOT_FILES: &[&str] = &["dir", "folder", "issue", "comment", "review", "locat", "todo", "task", "agent"];
const WRITING: &[&str] = &["write", "edit", "patch", "replace", "create", "append", "insert", "save"];
const READING: &[&str] = &["read", "view", "open", "cat"];

pub fn examine(cwd: &str, call: &ToolCall) -> Action {
    let text = |keys: &[&str]| keys.iter().find_map(|key| call.arguments[key].as_str());
    let paths = paths_in(&call.arguments);
    let is_shell = || SHELLS.iter().any(|word| call.name.to_lowercase().contains(word));
    if let Some(script) = script(&call.arguments).filter(|_| paths.is_empty() || is_shell()) {
        let folder = text(&["cwd", "Cwd", "workdir", "directory"]).and_then(|folder| paths::resolve(cwd, "", folder));
        let mut action = command::examine(cwd, &folder.unwrap_or_default(), &script);
        action.starts_job |= ["background", "run_in_background"].iter().any(|key| call.arguments[key] == true);
        return action;
    }
    // An editor tool with several verbs has the verb in an argument.
    let verb = text(&["command", "action"]).unwrap_or(&call.name).to_lowercase();
    let is = |verbs: &[&str]| verbs.iter().any(|it| verb.contains(it));
    let touch = match () {
        () if is(&["delete", "remove"]) => Some(Touch::Removed),
        () if is(NOT_FILES) => None,
        () if is(WRITING) => Some(Touch::Changed),
        () => is(READING).then_some(Touch::Read),
    };
    let mut touches: Vec<_> =
        paths.iter().filter_map(|path| Some((touch?, path.trim_start_matches('@').to_owned()))).collect();
    touches.dedup();
    if paths.is_empty() && is(&["patch"]) {
        touches = strings(&call.arguments).flat_map(|(_, text)| effects::patched(text)).collect();
    } else if let (true, Some(source), Some(target)) =
        (is(&["move", "rename"]), text(&["source"]), text(&["destination"]))
    {
        touches = vec![(Touch::Moved, source.to_owned()), (Touch::Changed, target.to_owned())];
    }
    let resolved = |(touch, path): (Touch, String)| Some((touch, clean_head(&paths::resolve(cwd, "", &path)?, 1024)));
    let touches: Vec<_> = touches.into_iter().filter_map(resolved).filter(|(_, path)| !path.is_empty()).collect();
    let subject = match &touches[..] {
        [] => {
            let argument = |(key, text)| format!("{key}={}", clean_head(mask::argument(key, text), 120));
            clean_head(&strings(&call.arguments).take(3).map(argument).collect::<Vec<_>>().join(" "), 420)
        }
        _ => touches.iter().take(3).map(|(_, path)| path.as_str()).collect::<Vec<_>>().join(", "),
    };
    let label = one_line(&format!("{} {subject}", clean_head(&call.name, 64)));
    // Any later change to a file settles a failed edit of it.
    let key = hash(if touch == Some(Touch::Changed) { &subject } else { &label });
    let stops = matches!(&*verb, "kill" | "stop").then(|| text(&["sessionId", "id"]).unwrap_or_default().to_owned());
    let proves = proof::of(&call.name, &[]) & proof::CHECKS;
    Action {
        label,
        key,
        check_key: key,
        proves,
        touches,
        stops,
        is_recall: call.name == recall::NAME,
        ..Action::default()
    }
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
