//! An entry as plain text, for whatever searches or shows it whole.

use std::borrow::Cow;
use std::fmt::Write;

use pi_session::{Block, Body, Entries, Message, ToolCall};
use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::facts::tools::leaves;
use crate::history::{Added, History};
use crate::text::{RECALL, clean};

/// All that may be shown of the entry, not yet cleaned. `None` if it is hidden or has no text by its nature.
pub fn text<'a>(history: &History, entries: &'a dyn Entries, position: usize) -> Option<Cow<'a, str>> {
    if history.outlines()[position].role.is_none() {
        return match history.added(position)? {
            // The rest of a checkpoint only repeats other entries.
            Added::Nothing => None,
            Added::Notes(notes) => Some(notes.texts().collect::<Vec<_>>().join("\n").into()),
            Added::Summary { .. } => match entries.get(position).into_owned().body {
                Body::Compaction(compaction) => Some(compaction.summary.into()),
                _ => None,
            },
        };
    }
    let is_plain = |message: &Message| {
        message.command.is_empty() && message.nested_calls.is_empty() && matches!(message.content[..], [Block::Text(_)])
    };
    Some(match history.open(entries, position)? {
        Cow::Borrowed(message) if is_plain(message) => message.text(),
        message => Cow::Owned(written_out(&message)),
    })
}

fn written_out(message: &Message) -> String {
    let mut text = String::new();
    if !message.command.is_empty() {
        text.extend(["$ ", &message.command, "\n"]);
    }
    for block in &message.content {
        match block {
            Block::Text(part) => text.extend([part, "\n"]),
            Block::Image { mime_type } => text.extend(["(image: ", mime_type, ")\n"]),
            Block::ToolCall(call) => write_call(&mut text, call),
            Block::Thinking { .. } => {}
        }
    }
    message.nested_calls.iter().for_each(|nested| write_call(&mut text, &nested.call));
    text.pop();
    text
}

/// Arguments are written out unescaped, so that a file's lines are lines.
fn write_call(text: &mut String, call: &ToolCall) {
    if call.name == RECALL {
        return;
    }
    text.extend(["call ", &call.name, "\n"]);
    write_arguments(text, leaves(&call.arguments));
}

pub fn write_arguments<'a>(text: &mut String, arguments: impl Iterator<Item = (&'a str, &'a Value)>) {
    for (key, leaf) in arguments {
        let _ = match leaf.as_str().map(|text| mask::argument(key, text)) {
            Some(value) if value.contains('\n') => writeln!(text, "{key}:\n{value}"),
            Some(value) => writeln!(text, "{key}: {value}"),
            None => writeln!(text, "{key}: {leaf}"),
        };
    }
}

/// Each text that an editing call replaces, with what it puts in its place.
pub fn replacements(arguments: &Value) -> Vec<(&str, &str)> {
    let in_list = arguments.as_object().into_iter().flat_map(|map| map.values()).filter_map(Value::as_array).flatten();
    let text = |edit, start| leaves(edit).find(|(key, _): &(&str, _)| key.starts_with(start))?.1.as_str();
    let edits: Vec<_> = in_list.filter_map(|edit| text(edit, "old").zip(text(edit, "new"))).collect();
    if edits.is_empty() { text(arguments, "old").zip(text(arguments, "new")).into_iter().collect() } else { edits }
}

/// The lines that a replacement takes out and puts in, under the line before them. Those that stay are left out.
pub fn change(old: &str, new: &str) -> String {
    let (old, new) = (clean(old), clean(new));
    let (before, after): (FxHashSet<_>, FxHashSet<_>) = (lines(&old).collect(), lines(&new).collect());
    let place = lines(&old).take_while(|line| after.contains(line)).last().map(|line| format!("at {line}\n"));
    let removed = lines(&old).filter(|line| !after.contains(line)).map(|line| format!("- {line}\n"));
    let added = lines(&new).filter(|line| !before.contains(line)).map(|line| format!("+ {line}\n"));
    place.into_iter().chain(removed).chain(added).collect()
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric))
}
