//! What a tool call does. Hosts name their tools differently, so the arguments count as much as the name.

use pi_session::ToolCall;
use serde_json::Value;

use super::{Action, Touch, command, paths, proof};
use crate::recall;
use crate::text::{clean_head, one_line};
use crate::vocabulary::hash;

const PATH_KEYS: &[&str] = &["path", "file_path", "filePath", "file", "filename", "target_file", "notebook_path"];
const WRITING: &[&str] = &["write", "edit", "patch", "replace", "create", "append", "insert", "save"];
const READING: &[&str] = &["read", "view", "open", "cat"];

pub fn examine(cwd: &str, call: &ToolCall) -> Action {
    let text = |keys: &[&str]| keys.iter().find_map(|key| call.arguments[key].as_str());
    let path = text(PATH_KEYS);
    if let Some(script) = script(&call.arguments).filter(|_| path.is_none()) {
        let folder = text(&["cwd", "workdir"]).and_then(|folder| paths::resolve(cwd, "", folder));
        let mut action = command::examine(cwd, &folder.unwrap_or_default(), &script);
        action.starts_job |= ["background", "run_in_background"].iter().any(|key| call.arguments[key] == true);
        return action;
    }
    // An editor tool with several verbs has the verb in an argument.
    let verb = text(&["command", "action"]).unwrap_or(&call.name).to_lowercase();
    let is = |verbs: &[&str]| verbs.iter().any(|it| verb.contains(it));
    let touch = match () {
        () if is(&["delete", "remove"]) => Some(Touch::Removed),
        () if is(&["dir", "folder"]) => None,
        () if is(WRITING) => Some(Touch::Changed),
        () => is(READING).then_some(Touch::Read),
    };
    let mut touches = Vec::from_iter(touch.zip(path.map(|path| path.trim_start_matches('@').to_owned())));
    if path.is_none() && is(&["patch"]) {
        touches = strings(&call.arguments).flat_map(|(_, text)| command::patched(text)).collect();
    }
    let resolved = |(touch, path): (Touch, String)| Some((touch, clean_head(&paths::resolve(cwd, "", &path)?, 1024)));
    let touches: Vec<_> = touches.into_iter().filter_map(resolved).filter(|(_, path)| !path.is_empty()).collect();
    let subject = match &touches[..] {
        [] => {
            let argument = |(key, text): (&str, &str)| clean_head(&format!("{key}={}", clean_head(text, 120)), 140);
            strings(&call.arguments).take(3).map(argument).collect::<Vec<_>>().join(" ")
        }
        _ => touches.iter().take(3).map(|(_, path)| path.as_str()).collect::<Vec<_>>().join(", "),
    };
    let label = one_line(&format!("{} {subject}", clean_head(&call.name, 64)));
    // Any later change to a file settles a failed edit of it.
    let key = hash(if touch == Some(Touch::Changed) { &subject } else { &label });
    let stops = matches!(&*verb, "kill" | "stop").then(|| text(&["sessionId", "id"]).unwrap_or_default().to_owned());
    let proves = command::proves(&call.name, &[]) & proof::CHECKS;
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

/// The shell command, given as one string or as a program's arguments.
fn script(arguments: &Value) -> Option<String> {
    match ["command", "cmd"].iter().find_map(|key| arguments.get(key))? {
        Value::String(script) => Some(script.clone()),
        Value::Array(words) => match &words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [_, "-c" | "-lc", script] => Some((*script).to_owned()),
            words => Some(words.join(" ")),
        },
        _ => None,
    }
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
