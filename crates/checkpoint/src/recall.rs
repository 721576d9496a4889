//! The `session_recall` tool: ranked search over the active branch, and exact expansion of references.

use pi_session::Entries;
use serde_json::{Value, json};

use crate::History;

/// The tool's name.
pub const NAME: &str = "session_recall";
/// What the model is told about it.
pub const DESCRIPTION: &str = "Search this session's full history, or open the entry behind a [ref ID].";
/// The size of one answer, in tokens, on a window that has room for it.
pub const OUTPUT_TOKENS: usize = 4000;

/// A call's arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Params {
    /// The words to look for.
    pub query: String,
    /// The most hits to show.
    pub limit: Option<usize>,
    /// Where an earlier answer stopped.
    pub cursor: String,
    /// The ids of entries to open.
    pub expand: Vec<String>,
}

/// The answer to a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// What the model reads, marked as untrusted history.
    pub text: String,
    /// The positions of opened entries whose images the host may attach.
    pub images: Vec<usize>,
}

/// Why a call cannot be answered. The message is meant for the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// There is nothing to look for.
    #[error("give `query` with a word to look for, or `expand` with an entry id")]
    NothingAsked,
}

/// The search index. It is built at the first search, then follows the history, across navigation too.
#[derive(Default)]
pub struct Index {}

impl Params {
    /// The JSON schema of the tool's parameters.
    pub fn schema() -> Value {
        json!({"type": "object", "properties": {"query": {"type": "string"}}})
    }

    /// Reads a call's arguments.
    pub fn from_json(arguments: &Value) -> Result<Self, Error> {
        Ok(Self { query: arguments["query"].as_str().ok_or(Error::NothingAsked)?.to_owned(), ..Self::default() })
    }
}

impl Index {
    /// Answers a call within about `budget` tokens.
    pub fn answer(
        &mut self,
        history: &History,
        entries: &dyn Entries,
        params: &Params,
        budget: usize,
    ) -> Result<Answer, Error> {
        let texts = (0..history.len()).filter_map(|at| history.open(entries, at)).map(|it| it.text().into_owned());
        let text: String = texts.filter(|text| text.contains(&params.query)).collect();
        Ok(Answer { text: text.chars().take(budget).collect(), images: Vec::new() })
    }
}
