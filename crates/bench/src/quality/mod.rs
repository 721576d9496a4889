//! What a checkpoint keeps, scored on session files without Pi or a model.
//!
//! The expected facts are read off the entries by the plain rules here, not by the code under test.

mod facts;
pub mod questions;

use std::fs::File;
use std::io::BufReader;
use std::ops::AddAssign;
use std::path::Path;

use checkpoint::{Checkpoint, History, Options};
use pi_session::{Body, Compaction, Entry, Role};
use testkit::generate::{self, Recipe};

use crate::{Bench, table};

/// What Pi keeps of the newest messages by default.
const KEPT_TOKENS: usize = 20_000;

pub struct Session {
    pub cwd: String,
    pub entries: Vec<Entry>,
}

/// A session stopped after a tool batch, at the point of compacting.
pub struct Stop<'a> {
    pub session: &'a Session,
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
            Some(Stop { session: self, entries, history, cut })
        })
    }
}

impl From<testkit::Draft> for Session {
    fn from(draft: testkit::Draft) -> Self {
        Self { cwd: "/project".to_owned(), entries: draft.entries() }
    }
}

impl Stop<'_> {
    pub fn digest(&self) -> Checkpoint {
        checkpoint::render(&self.history, &self.entries, &Options::new(self.cut))
    }

    /// The last of ten digests in a row, each stored before the next is made, with cuts that end at this stop's.
    pub fn tenth_digest(&self) -> Checkpoint {
        let (mut entries, mut history) = (self.entries.to_vec(), History::of(&self.session.cwd, &self.entries));
        for round in 1..10 {
            let cut = self.cut * round / 10;
            let Checkpoint { summary, details, .. } = checkpoint::render(&history, &entries, &Options::new(cut));
            let first_kept_id = entries[cut].id.clone();
            let body =
                Body::Compaction(Compaction { summary, first_kept_id, details: details.to_json(), system_tokens: 0 });
            entries.push(Entry { id: format!("round{round}"), body, ..Entry::default() });
            history.push(&entries[entries.len() - 1]);
        }
        checkpoint::render(&history, &entries, &Options::new(self.cut))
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
