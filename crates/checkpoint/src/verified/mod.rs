//! The `verified` method: a model writes the narrative from packed evidence, and we check it.
//!
//! Send [`Job::request`], give the reply to [`Job::answer`], and repeat until that returns the result.

mod answer;
mod claims;
mod evidence;
mod facts;

use std::collections::VecDeque;

use pi_session::Entries;
use pi_session::tokens::estimate;

use crate::History;
use crate::ledger::{Span, narrative};
use crate::stored::Narrative;
use crate::text::{clean, clip, quoted};
use facts::Facts;

const SYSTEM: &str = include_str!("prompt.txt");
/// What Pi keeps free in every request.
const HELD_BACK: usize = 4096;
/// The tags and the closing instruction of a request.
const FRAME_TOKENS: usize = 100;
/// With less room than this for a request's text, folding would never end.
const LEAST_ROOM: usize = 500;

/// The summariser's limits, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Its context window. Each request leaves room for the answer and for what Pi holds back.
    pub window: usize,
    /// The most that it may write, reasoning included.
    pub output: usize,
    /// The narrative's budget in the checkpoint. The model is asked to stay well below it.
    pub narrative: usize,
}

/// One request to the summariser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The system prompt.
    pub system: &'static str,
    /// The only message.
    pub user: String,
    /// The cap on the answer.
    pub max_tokens: usize,
}

/// An accepted narrative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checked {
    /// The narrative, for [`Options`](crate::Options).
    pub narrative: Narrative,
    /// The sentences that the checks took out of it.
    pub struck: Vec<Struck>,
}

/// A sentence that the session does not support.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Struck {
    /// What the model wrote.
    pub claim: String,
    /// What stands in its place.
    pub fact: String,
}

/// Why a job gave no narrative. No message holds the model's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The answer has no content.
    #[error("the summary was empty")]
    Empty,
    /// The model declined.
    #[error("the model refused to summarise")]
    Refusal,
    /// The answer would not shrink the context.
    #[error("the summary was larger than what it summarises")]
    Oversized,
    /// Not even the instructions and a little evidence fit.
    #[error("the summariser's window is too small")]
    WindowTooSmall,
}

/// A narrative in the making. It owns its evidence, so the branch may grow meanwhile.
#[derive(Clone, Debug)]
pub struct Job {
    /// The narrative so far.
    notes: String,
    /// The most of it that goes into a request.
    notes_budget: usize,
    /// The evidence of each request that is still to send.
    parts: VecDeque<String>,
    /// What code knows at the cut. It goes with the last part.
    closing: String,
    /// The user's focus, as an instruction.
    focus: String,
    words: usize,
    max_tokens: usize,
    /// The size of what the narrative replaces.
    replaces: usize,
    facts: Facts,
    through: String,
}

/// Checks a text's claims against the branch before `cut`, as is done with a new narrative.
pub fn unsupported(history: &History, cut: usize, text: &str) -> Vec<Struck> {
    Facts::of(history, cut.min(history.len())).check(text).1
}

impl Job {
    /// Packs the evidence from where the last narrative ends up to `cut`.
    pub fn new(
        history: &History,
        entries: &dyn Entries,
        cut: usize,
        focus: &str,
        limits: Limits,
    ) -> Result<Self, Failure> {
        let span = Span::new(history, entries, cut);
        let usable = limits.window.saturating_sub(HELD_BACK);
        let max_tokens = limits.output.min(usable / 3);
        // Our estimate may be a seventh too low.
        let room = ((usable - max_tokens) / 7 * 6).saturating_sub(estimate(SYSTEM) + FRAME_TOKENS);
        if room < LEAST_ROOM {
            return Err(Failure::WindowTooSmall);
        }
        let earlier = narrative::last(span);
        let start = earlier.as_ref().map_or(0, |it| narrative::reach(history, it)).min(span.cut);
        let notes = earlier.map(|it| it.text).unwrap_or_default();
        let replaces = history.tokens(start..span.cut) + estimate(&notes);
        let focus = match quoted(&clip(&clean(focus), room / 8)) {
            focus if focus.is_empty() => focus,
            focus => format!("The user asks that the notes attend to this: {focus}\n"),
        };
        let closing = evidence::closing(span, start, room / 4);
        let notes_budget = room / 3;
        let room = room.saturating_sub(estimate(&focus) + estimate(&closing));
        let rooms = [estimate(&notes).min(notes_budget), notes_budget].map(|notes| room.saturating_sub(notes));
        let length = limits.narrative.min(max_tokens).min(notes_budget).min(replaces / 2);
        Ok(Self {
            parts: evidence::pack(span, start, rooms[0], rooms[1]).into(),
            words: (length * 2 / 5).clamp(60, 900),
            facts: Facts::of(history, span.cut),
            through: span.cut.checked_sub(1).map_or("", |last| history.id(last)).to_owned(),
            notes,
            notes_budget,
            closing,
            focus,
            max_tokens,
            replaces,
        })
    }

    /// The number of requests still to send. It starts at one unless the evidence must be folded.
    pub fn requests(&self) -> usize {
        self.parts.len()
    }

    /// The estimated input of those requests together.
    pub fn input_tokens(&self) -> usize {
        let each = estimate(SYSTEM) + FRAME_TOKENS + estimate(&self.focus);
        let notes = estimate(&self.notes).min(self.notes_budget) + self.requests().saturating_sub(1) * self.words * 2;
        self.parts.iter().map(|part| estimate(part) + each).sum::<usize>() + notes + estimate(&self.closing)
    }

    /// The request to send now.
    pub fn request(&self) -> Request {
        let Self { focus, words, .. } = self;
        let notes = match clip(&self.notes, self.notes_budget) {
            notes if notes.is_empty() => String::new(),
            notes => format!("<notes>\n{notes}\n</notes>\n\n"),
        };
        let part = self.parts.front().map_or("", String::as_str);
        let closing = if self.requests() <= 1 { &self.closing } else { "" };
        let user = format!(
            "{notes}<evidence>\n{part}{closing}</evidence>\n\n{focus}Write the notes now, in at most {words} words."
        );
        Request { system: SYSTEM, user, max_tokens: self.max_tokens }
    }

    /// Takes the text of the reply. `None` means that there is another request. A failure leaves the job as it was.
    pub fn answer(&mut self, text: &str) -> Result<Option<Checked>, Failure> {
        self.notes = answer::accept(text, self.replaces)?;
        self.parts.pop_front();
        if !self.parts.is_empty() {
            return Ok(None);
        }
        let (text, struck) = self.facts.check(&self.notes);
        Ok(Some(Checked { narrative: Narrative { text, through: self.through.clone() }, struck }))
    }
}
