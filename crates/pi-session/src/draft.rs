//! Writes sessions as Pi would, for tests and benchmarks.

use serde_json::{Value, json};

use crate::Entry;

/// A session of one branch. Each method appends to it.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The entries so far, as JSON.
    pub lines: Vec<Value>,
}

impl Draft {
    /// The id of the entry at `index`. It costs as many tokens as one of Pi's.
    pub fn id(index: usize) -> String {
        format!("{:08x}", (index as u32 + 1).wrapping_mul(0x9e37_79b1))
    }

    /// The id of the newest entry.
    pub fn last_id(&self) -> String {
        Self::id(self.lines.len() - 1)
    }

    /// Any entry; its id, parent and time are filled in.
    pub fn entry(&mut self, fields: Value) -> &mut Self {
        let index = self.lines.len();
        let mut entry = json!({
            "type": fields["type"], "id": Self::id(index), "parentId": index.checked_sub(1).map(Self::id),
            "timestamp": "2026-01-01T00:00:00.000Z",
        });
        if let (Value::Object(entry), Value::Object(fields)) = (&mut entry, fields) {
            fields.into_iter().for_each(|(key, value)| _ = entry.entry(key).or_insert(value));
        }
        self.lines.push(entry);
        self
    }

    /// Any message.
    pub fn message(&mut self, mut message: Value) -> &mut Self {
        message["timestamp"] = (1_767_225_600_000 + self.lines.len() as u64).into();
        self.entry(json!({"type": "message", "message": message}))
    }

    /// A message from the user.
    pub fn user(&mut self, text: &str) -> &mut Self {
        self.message(json!({"role": "user", "content": [{"type": "text", "text": text}]}))
    }

    /// A reply that ends the turn.
    pub fn assistant(&mut self, text: &str) -> &mut Self {
        self.reply(json!([{"type": "text", "text": text}]), "stop")
    }

    /// A reply with any content.
    pub fn reply(&mut self, content: Value, stop_reason: &str) -> &mut Self {
        let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
        let usage = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost});
        self.message(json!({
            "role": "assistant", "content": content, "stopReason": stop_reason, "usage": usage,
            "api": "openai-completions", "provider": "mock", "model": "chat",
        }))
    }

    /// A tool call and its result.
    pub fn tool(&mut self, name: &str, arguments: Value, output: &str, is_error: bool) -> &mut Self {
        let id = format!("call_{}", self.lines.len());
        self.reply(json!([{"type": "toolCall", "id": id, "name": name, "arguments": arguments}]), "toolUse");
        self.message(json!({
            "role": "toolResult", "toolCallId": id, "toolName": name, "isError": is_error,
            "content": [{"type": "text", "text": output}],
        }))
    }

    /// A shell command with its output and exit code.
    pub fn bash(&mut self, command: &str, output: &str, code: i32) -> &mut Self {
        let status = if code == 0 { String::new() } else { format!("\n\nCommand exited with code {code}") };
        self.tool("bash", json!({"command": command}), &format!("{output}{status}"), code != 0)
    }

    /// A file that is read.
    pub fn read(&mut self, path: &str, content: &str) -> &mut Self {
        self.tool("read", json!({"path": path}), content, false)
    }

    /// A file that is written.
    pub fn write(&mut self, path: &str, content: &str) -> &mut Self {
        self.tool("write", json!({"path": path, "content": content}), "Successfully wrote the file", false)
    }

    /// An extension's state.
    pub fn custom(&mut self, custom_type: &str, data: Value) -> &mut Self {
        self.entry(json!({"type": "custom", "customType": custom_type, "data": data}))
    }

    /// A compaction that keeps the entries from `cut` on.
    pub fn compaction(&mut self, summary: &str, cut: usize, details: Value) -> &mut Self {
        self.entry(json!({
            "type": "compaction", "summary": summary, "firstKeptEntryId": Self::id(cut), "tokensBefore": 0,
            "details": details,
        }))
    }

    /// The entries, as read back.
    pub fn entries(&self) -> Vec<Entry> {
        self.lines.iter().map(|line| serde::Deserialize::deserialize(line).expect("any JSON is an entry")).collect()
    }

    /// The text of a session file.
    pub fn file(&self, cwd: &str) -> String {
        let header = json!({"type": "session", "version": 3, "id": "draft", "timestamp": "2026-01-01T00:00:00.000Z", "cwd": cwd});
        std::iter::once(&header).chain(&self.lines).map(|line| format!("{line}\n")).collect()
    }
}
