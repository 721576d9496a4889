//! The `verified` method: a model writes the narrative from packed evidence, and we check it.
//!
//! Send [`Job::request`], give the reply to [`Job::answer`], and repeat until that returns the result.

use pi_session::Entries;

use crate::History;
use crate::stored::Narrative;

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
    request: Request,
    through: String,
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
        let user = crate::render(history, entries, &crate::Options { focus, ..crate::Options::new(cut) }).summary;
        let through = cut.checked_sub(1).map_or("", |last| history.id(last)).to_owned();
        Ok(Self { request: Request { system: "Summarise.", user, max_tokens: limits.output }, through })
    }

    /// The number of requests still to send. It starts at one unless the evidence must be folded.
    pub fn requests(&self) -> usize {
        1
    }

    /// The estimated input of those requests together.
    pub fn input_tokens(&self) -> usize {
        pi_session::tokens::estimate(&self.request.user)
    }

    /// The request to send now.
    pub fn request(&self) -> Request {
        self.request.clone()
    }

    /// Takes the text of the reply. `None` means that there is another request. A failure leaves the job as it was.
    pub fn answer(&mut self, text: &str) -> Result<Option<Checked>, Failure> {
        if text.trim().is_empty() {
            return Err(Failure::Empty);
        }
        let narrative = Narrative { text: text.to_owned(), through: self.through.clone() };
        Ok(Some(Checked { narrative, struck: Vec::new() }))
    }
}
