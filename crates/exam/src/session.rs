//! A real session, stopped where the exam compacts it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use pi_session::{Body, Entry, Role, file};
use serde_json::Value;
use testkit::{Draft, Model, Pi, Setup, json};

/// The session stops after the first tool batch past this share of its messages.
const STOP_PERCENT: usize = 85;

pub struct Session {
    pub name: String,
    pub cwd: String,
    /// The active branch with ids of our own, as Pi's JSON and as read back. Damaged lines are gone, so that Pi and
    /// we see the same entries.
    pub lines: Vec<Value>,
    pub entries: Vec<Entry>,
    /// The first entry that comes after the compaction.
    pub stop: usize,
    /// The first entry that Pi keeps.
    pub cut: usize,
}

impl Session {
    pub fn load(path: &Path) -> Result<Self> {
        let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
        let read = file::parse(text.as_bytes())?;
        let draft = branch(&text, &read.branch);
        let entries = draft.entries();
        let role = |at: usize| entries.get(at).and_then(Entry::message).map(|message| message.role);
        let is_counted = |at: &usize| matches!(role(*at), Some(Role::User | Role::Assistant | Role::ToolResult));
        let messages: Vec<usize> = (0..entries.len()).filter(is_counted).collect();
        let ends_batch = |at: &&usize| role(**at) == Some(Role::ToolResult) && role(**at + 1) != Some(Role::ToolResult);
        let last = messages[messages.len() * STOP_PERCENT / 100..].iter().find(ends_batch);
        let stop = last.or(messages.last()).context("it has no messages")? + 1;

        let pi = stock_pi(&draft.lines[..stop]).start();
        let compacted = pi.compact().map_err(anyhow::Error::msg).context("Pi does not compact it")?;
        let cut =
            entries.iter().position(|entry| compacted["firstKeptEntryId"] == entry.id).context("Pi kept nothing")?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, cwd: read.cwd, lines: draft.lines, entries, stop, cut })
    }

    /// The same entries as if the session had never been compacted.
    pub fn uncompacted(&self) -> Draft {
        let mut draft = Draft::default();
        for (line, entry) in self.lines.iter().zip(&self.entries).take(self.stop) {
            match entry.body {
                Body::Compaction(_) => draft.custom("exam", Value::Null),
                _ => draft.entry(line.clone()),
            };
        }
        draft
    }
}

/// A Pi with no extension on these entries, with a window that holds any of them.
pub fn stock_pi(lines: &[Value]) -> Setup {
    let model = Model::new("mock/chat").window(10_000_000);
    let settings = json!({"compaction": {"enabled": false}});
    Pi::stock().model(model).settings(settings).session(&Draft { lines: lines.to_vec() }).without_probe()
}

fn branch(text: &str, entries: &[Entry]) -> Draft {
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    let parsed = lines.map(|line| serde_json::from_str(&file::without_lone_surrogates(line)).unwrap_or(Value::Null));
    let named = |(line, number): (Value, usize)| (line["id"].as_str().map_or(format!("e{number}"), Into::into), line);
    let mut lines: HashMap<String, Value> =
        parsed.filter(|line| line["type"] != "session").zip(1..).map(named).collect();
    let new_id = |id: &str| json!(entries.iter().position(|entry| entry.id == id).map(Draft::id));
    let mut draft = Draft::default();
    for entry in entries {
        let mut line = lines.remove(&entry.id).unwrap_or_else(|| json!({"type": "custom"}));
        match &entry.body {
            Body::Compaction(compaction) => line["firstKeptEntryId"] = new_id(&compaction.first_kept_id),
            Body::ContextEdit { target_id, .. } => line["targetId"] = new_id(target_id),
            _ => {}
        }
        draft.entry(line);
    }
    draft
}
