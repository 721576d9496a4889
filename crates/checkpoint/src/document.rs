//! An entry as plain text, for whatever searches or shows it whole.

use std::borrow::Cow;
use std::fmt::Write;

use pi_session::{Block, Body, Entries, Message, Role, ToolCall};

use crate::notes::tools::leaves;
use crate::stored::{Details, Method};
use crate::text::shorten;
use crate::{History, recall};

/// All that may be shown of the entry, not yet cleaned. `None` if it is hidden or has no text by its nature.
pub fn text<'a>(history: &History, entries: &'a dyn Entries, position: usize) -> Option<Cow<'a, str>> {
    if history.outlines()[position].role.is_none() {
        let Body::Compaction(compaction) = entries.get(position).into_owned().body else { return None };
        // The rest of a checkpoint only repeats other entries.
        return match Details::read(&compaction.details) {
            Some(details) if details.method != Method::Standard => Some(details.narrative?.text.into()),
            _ => Some(compaction.summary.into()),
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

impl History {
    /// Whose entry it is, in a few words.
    pub fn source(&self, position: usize) -> String {
        let name = match self.outlines()[position].role {
            Some(Role::User) if self.notes.all[position].request().is_some() => "user",
            Some(Role::User | Role::Custom) => "extension, not the user",
            Some(Role::Assistant) => match self.notes.all[position].calls.first().filter(|call| !call.action.is_recall)
            {
                Some(call) => return format!("assistant, calling {}", shorten(&call.action.label, 60)),
                None => "assistant",
            },
            Some(Role::Bash) => "user's shell command",
            Some(Role::ToolResult) => match self.notes.step(position) {
                Some(step) => return format!("result of {} ({})", shorten(&step.action.label, 100), step.verdict()),
                None => "tool result",
            },
            _ => "summary",
        };
        name.to_owned()
    }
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
    if call.name == recall::NAME {
        return;
    }
    text.extend(["call ", &call.name, "\n"]);
    for (key, leaf) in leaves(&call.arguments) {
        let _ = match leaf.as_str().map(|text| mask::argument(key, text)) {
            Some(value) if value.contains('\n') => writeln!(text, "{key}:\n{value}"),
            Some(value) => writeln!(text, "{key}: {value}"),
            None => writeln!(text, "{key}: {leaf}"),
        };
    }
}
