//! A session as plain text for the writer and the checker. It shares no code with what is examined.

use std::ops::Range;

use pi_session::{Entry, Role};

/// How many characters are shown of each text of a call or a result. Messages are whole.
#[derive(Clone, Copy)]
pub struct Clips {
    pub commands: usize,
    /// For calls of a tool with a path, and their results.
    pub files: usize,
}

pub fn write(entries: &[Entry], range: Range<usize>, clips: Clips) -> String {
    let (mut text, mut of_files) = (String::new(), Vec::new());
    for (entry, message) in entries[range].iter().filter_map(|entry| Some((entry, entry.message()?))) {
        let (id, said) = (&entry.id, message.text());
        let clip = if of_files.contains(&&message.tool_call_id) { clips.files } else { clips.commands };
        text += &match message.role {
            _ if message.excluded => continue,
            Role::User => format!("[{id}] USER: {said}\n"),
            Role::Assistant => format!("[{id}] ASSISTANT: {said}\n"),
            Role::ToolResult if message.is_error => format!("[{id}] RESULT (error): {}\n", ends(&said, clips.commands)),
            Role::ToolResult => format!("[{id}] RESULT: {}\n", ends(&said, clip)),
            Role::Bash => format!("[{id}] USER'S SHELL: {}\n{}\n", message.command, ends(&said, clip)),
            Role::Custom | Role::BranchSummary => format!("[{id}] EXTENSION: {}\n", ends(&said, clips.files)),
            _ => continue,
        };
        for call in message.tool_calls() {
            let arguments = || call.arguments.as_object().into_iter().flatten();
            let has_path = arguments().any(|(key, _)| key.to_lowercase().ends_with("path"));
            of_files.extend(has_path.then_some(&call.id));
            text += &format!("  CALL {}", call.name);
            for (key, value) in arguments() {
                let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let is_content = has_path && !key.to_lowercase().ends_with("path");
                text += &format!(" {key}={}", ends(&value, if is_content { clips.files } else { clips.commands }));
            }
            text.push('\n');
        }
    }
    text
}

fn ends(text: &str, bytes: usize) -> String {
    match text.len().checked_sub(bytes) {
        None | Some(0) => text.to_owned(),
        Some(excess) => {
            let (start, end) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(bytes / 2 + excess));
            format!("{} […] {}", &text[..start], &text[end..])
        }
    }
}
