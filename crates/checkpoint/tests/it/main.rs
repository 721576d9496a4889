//! The crate as its callers see it: a few lines build a session, and the text that comes out is checked.

mod acts;
mod checks;
mod classifier;
mod commands;
mod controls;
mod excerpt;
mod handoff;
mod history;
mod ledger;
mod list;
mod long;
mod notes;
mod privacy;
mod random;
mod recall;
mod remarks;

use checkpoint::notes::{Limits, Writer};
use checkpoint::recall::{Answer, Error, Index, OUTPUT_TOKENS, Params};
use checkpoint::stored::{Notes, Record};
use checkpoint::{Checkpoint, History, Options};
use pi_session::draft::Draft;
use serde_json::{Value, json};

const CWD: &str = "/repo";
const LIMITS: Limits = Limits { window: 200_000, output: 32_000 };

/// A draft with the checkpoint's side of things.
trait Session {
    fn history(&self) -> History;
    /// Renders, with the cut at the end unless `options` moves it.
    fn render<'a>(&self, options: impl FnOnce(Options<'a>) -> Options<'a>) -> Checkpoint;
    fn writer(&self, limits: Limits) -> Writer;
    fn recall(&self, arguments: Value) -> Result<Answer, Error>;
    fn record(&mut self, record: Record) -> &mut Self;
    fn edit(&mut self, target: usize, replacement: Option<&str>) -> &mut Self;
    /// Appends the checkpoint as a compaction that keeps only what follows.
    fn store(&mut self, checkpoint: Checkpoint) -> &mut Self;

    fn digest(&self) -> String {
        self.render(|options| options).summary
    }

    /// What the summariser is sent.
    fn request(&self) -> String {
        self.writer(LIMITS).request().user
    }

    /// The checkpoint, if the summariser gives this answer.
    fn verified(&self, answer: &str) -> Checkpoint {
        let mut writer = self.writer(LIMITS);
        let answered = writer.answer(answer);
        let notes = writer.so_far().unwrap_or_else(|| panic!("{answered:?}"));
        self.render(|options| Options { notes: Some(&notes), ..options })
    }

    fn summarise(&mut self, answer: &str) -> &mut Self {
        self.store(self.verified(answer))
    }

    /// Sets a key of the newest message.
    fn with(&mut self, key: &str, value: Value) -> &mut Self;

    fn compact(&mut self) -> &mut Self {
        self.store(self.render(|options| options))
    }
}

impl Session for Draft {
    fn history(&self) -> History {
        History::of(CWD, &self.entries())
    }

    fn render<'a>(&self, options: impl FnOnce(Options<'a>) -> Options<'a>) -> Checkpoint {
        checkpoint::render(&self.history(), &self.entries(), &options(Options::new(self.lines.len())))
    }

    fn writer(&self, limits: Limits) -> Writer {
        Writer::new(&self.history(), &self.entries(), &Options::new(self.lines.len()), limits).unwrap()
    }

    fn recall(&self, arguments: Value) -> Result<Answer, Error> {
        Index::default().answer(&self.history(), &self.entries(), &Params::from_json(&arguments)?, OUTPUT_TOKENS)
    }

    fn with(&mut self, key: &str, value: Value) -> &mut Self {
        self.lines.last_mut().unwrap()["message"][key] = value;
        self
    }

    fn record(&mut self, record: Record) -> &mut Self {
        let (custom_type, data) = record.to_entry();
        self.custom(custom_type, data)
    }

    fn edit(&mut self, target: usize, replacement: Option<&str>) -> &mut Self {
        let replacement = replacement.map(|text| json!({"content": text}));
        self.entry(json!({"type": "context_edit", "targetId": Draft::id(target), "replacement": replacement}))
    }

    fn store(&mut self, checkpoint: Checkpoint) -> &mut Self {
        self.compaction(&checkpoint.summary, self.lines.len(), checkpoint.details.to_json())
    }
}

#[track_caller]
fn check(text: &str, present: &[&str], absent: &[&str]) {
    for part in present {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
    for part in absent {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

/// The section whose heading or tag starts with `title`, or nothing.
fn section<'a>(summary: &'a str, title: &str) -> &'a str {
    summary.split("\n\n").find(|part| part.trim_start_matches(['#', ' ', '<']).starts_with(title)).unwrap_or_default()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}
