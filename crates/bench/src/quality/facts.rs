//! The facts that a summary should hold, each as a text to match literally.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use pi_session::{Entry, Role, ToolCall};
use regex::Regex;

use super::{Stop, collapsed, texts};

/// A file name, or an identifier in snake case or camel case.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let file = r"[\w-]+(\.[\w-]+)*\.(tsx?|jsx?|mjs|json|md|rs|py|go|java|rb|c|h|cpp|sh|toml|ya?ml|html|css|sql|txt)";
    let compound = r"[A-Za-z]\w*(_[A-Za-z0-9]|[a-z][A-Z])\w*|[a-z][A-Z]\w+";
    Regex::new(&format!(r"(?-u)\b({file}|{compound})\b")).expect("a valid pattern")
});

impl Stop<'_> {
    /// The first 160 characters of each user message that has at least 12.
    pub fn user_messages(&self) -> Vec<String> {
        let messages = self.entries[..self.cut].iter().filter_map(Entry::message).filter(|it| it.role == Role::User);
        let starts = messages.map(|it| collapsed(&it.text()).chars().take(160).collect::<String>());
        starts.filter(|text| text.chars().count() >= 12).collect()
    }

    /// The name of each file that `edit` or `write` changed.
    pub fn changed_files(&self) -> Vec<String> {
        let changes = self.calls().filter(|(call, failed)| !failed && matches!(&*call.name, "edit" | "write"));
        let paths =
            changes.filter_map(|(call, _)| call.arguments["path"].as_str().or(call.arguments["file_path"].as_str()));
        let names: BTreeSet<_> = paths.filter_map(|path| path.rsplit(['/', '\\']).next()).map(str::to_owned).collect();
        names.into_iter().collect()
    }

    /// The first 40 characters, after a leading `cd`, of the last five failed commands that did not succeed later.
    pub fn open_failures(&self) -> Vec<String> {
        let mut open = Vec::new();
        for (call, failed) in self.calls() {
            let Some(command) = call.arguments["command"].as_str().map(collapsed) else { continue };
            let after_cd = command.split_once(" && ").filter(|_| command.starts_with("cd "));
            let command = after_cd.map_or(&*command, |(_, rest)| rest).to_owned();
            open.retain(|other| *other != command);
            open.extend(failed.then_some(command));
        }
        open.iter().rev().take(5).map(|command| command.chars().take(40).collect()).collect()
    }

    /// The names in the arguments of the next 40 tool-calling replies that the span has and the kept tail lacks.
    pub fn names_needed(&self) -> Vec<String> {
        let calls_tools = |entry: &&Entry| entry.message().is_some_and(|it| it.tool_calls().next().is_some());
        let next = self.session.entries[self.entries.len()..].iter().filter(calls_tools).take(40);
        let needed = names(next.flat_map(|entry| texts(entry).into_iter().skip(1)));
        let (span, tail) = self.entries.split_at(self.cut);
        let (span, tail) = (names(span.iter().flat_map(texts)), names(tail.iter().flat_map(texts)));
        needed.into_iter().filter(|name| span.contains(name) && !tail.contains(name)).collect()
    }

    /// Each call that was answered in the span, and whether it failed.
    fn calls(&self) -> impl Iterator<Item = (&ToolCall, bool)> {
        let mut calls = HashMap::new();
        self.entries[..self.cut].iter().filter_map(Entry::message).filter_map(move |message| {
            calls.extend(message.tool_calls().map(|call| (&call.id, call)));
            let call = calls.get(&message.tool_call_id).filter(|_| message.role == Role::ToolResult)?;
            Some((*call, message.is_error || message.exit_code.is_some_and(|code| code != 0)))
        })
    }
}

fn names(texts: impl Iterator<Item = String>) -> BTreeSet<String> {
    texts.flat_map(|text| NAME.find_iter(&text).map(|name| name.as_str().to_owned()).collect::<Vec<_>>()).collect()
}
