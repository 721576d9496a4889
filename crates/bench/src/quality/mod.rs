//! What a checkpoint keeps, scored on session files without Pi or a model.
//!
//! The expected facts are read off the entries by the plain rules here, not by the code under test.

pub mod questions;

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::BufReader;
use std::ops::AddAssign;
use std::path::Path;

use checkpoint::{History, Options};
use pi_session::{Entry, Role};
use testkit::generate::{self, Recipe};

use crate::sample::Bench;
use crate::table;

/// What Pi keeps of the newest messages by default.
const KEPT_TOKENS: usize = 20_000;

pub struct Session {
    pub cwd: String,
    pub entries: Vec<Entry>,
}

/// A session stopped after a tool batch, at the point of compacting.
pub struct Stop<'a> {
    /// The entries so far.
    pub entries: &'a [Entry],
    pub history: History,
    pub cut: usize,
}

/// How many were found, of how many.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score(pub usize, pub usize);

impl Session {
    pub fn read(path: &Path) -> Self {
        let file = BufReader::new(File::open(path).expect("the session opens"));
        let session = pi_session::file::parse(file).expect("the session can be read");
        Self { cwd: session.cwd, entries: session.branch }
    }

    /// The real sessions, if any were given, and generated ones: ordinary work, and work where most tests fail.
    pub fn sets(bench: &Bench) -> Vec<(&'static str, Vec<Self>)> {
        let failing = (4..8).map(|seed| Recipe { failure_rate: 0.8, ..Recipe::new(seed, 700_000) }.session());
        let generated = (0..4).map(|seed| generate::session(seed, 700_000)).chain(failing).map(Self::from);
        let real: Vec<_> = bench.sessions.iter().map(|path| Self::read(path)).collect();
        [("real", real), ("generated", generated.collect())].into_iter().filter(|(_, set)| !set.is_empty()).collect()
    }

    /// The stops at 50%, 70% and 85% of the messages.
    pub fn stops(&self) -> impl Iterator<Item = Stop<'_>> {
        let role = |at: usize| Some(self.entries.get(at)?.message()?.role);
        let messages: Vec<usize> = (0..self.entries.len()).filter(|&at| role(at).is_some()).collect();
        [50, 70, 85].into_iter().filter_map(move |percent| {
            let ends_batch = |at: &usize| role(*at) == Some(Role::ToolResult) && role(at + 1) != Some(Role::ToolResult);
            let entries = &self.entries
                [..=(*messages.get(messages.len() * percent / 100)?..self.entries.len()).find(ends_batch)?];
            let history = History::of(&self.cwd, &entries);
            let cut = history.cut_keeping(KEPT_TOKENS).filter(|&cut| history.tokens(0..cut) > 0)?;
            Some(Stop { entries, history, cut })
        })
    }
}

impl From<testkit::Draft> for Session {
    fn from(draft: testkit::Draft) -> Self {
        Self { cwd: "/project".to_owned(), entries: draft.entries() }
    }
}

impl Stop<'_> {
    /// All of each message of the user's before the cut.
    pub fn user_messages(&self) -> Vec<String> {
        let messages = self.entries[..self.cut].iter().filter_map(Entry::message).filter(|it| it.role == Role::User);
        messages.map(|message| collapsed(&message.text())).collect()
    }

    /// The name of each file that `edit` or `write` changed before the cut.
    pub fn changed_files(&self) -> Vec<String> {
        let messages = || self.entries[..self.cut].iter().filter_map(Entry::message);
        let worked: HashSet<_> = messages().filter(|it| !it.is_error).map(|it| &it.tool_call_id).collect();
        let calls = messages().flat_map(|message| message.tool_calls());
        let changes = calls.filter(|call| worked.contains(&call.id) && matches!(&*call.name, "edit" | "write"));
        let paths = changes.filter_map(|call| call.arguments["path"].as_str().or(call.arguments["file_path"].as_str()));
        let names: BTreeSet<_> = paths.filter_map(|path| path.rsplit(['/', '\\']).next()).map(str::to_owned).collect();
        names.into_iter().collect()
    }

    pub fn digest(&self) -> String {
        checkpoint::render(&self.history, &self.entries, &Options::new(self.cut)).summary
    }
}

impl Score {
    /// How many of `wanted` stand in `text`, with whitespace collapsed.
    pub fn of(wanted: &[String], text: &str) -> Self {
        let text = collapsed(text);
        Self(wanted.iter().filter(|fact| text.contains(fact.trim_end())).count(), wanted.len())
    }

    /// With nothing to find, nothing was missed.
    pub fn percent(self) -> f64 {
        if self.1 == 0 { 100.0 } else { 100.0 * self.0 as f64 / self.1 as f64 }
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&table::percent(self.0, self.1))
    }
}

impl AddAssign for Score {
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }
}

pub fn collapsed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An entry's text and the strings in its tool calls.
pub fn texts(entry: &Entry) -> Vec<String> {
    let Some(message) = entry.message().filter(|message| !message.excluded) else { return Vec::new() };
    let mut texts = vec![message.text().into_owned()];
    let mut values: Vec<_> = message.tool_calls().map(|call| &call.arguments).collect();
    while let Some(value) = values.pop() {
        texts.extend(value.as_str().map(str::to_owned));
        values.extend(
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values())),
        );
    }
    texts
}
