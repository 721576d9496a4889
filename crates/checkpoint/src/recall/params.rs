//! The tool's parameters. The schema and the reader share their limits.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::text::hash;

pub const DEFAULT_LIMIT: usize = 8;
const MAX_LIMIT: usize = 32;
const MAX_QUERY_CHARS: usize = 512;
const MAX_CURSOR_CHARS: usize = 200;
const MAX_EXPAND: usize = 4;
const SCOPES: [&str; 2] = ["session", "project"];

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
    /// Whether `scope` is `project`.
    pub is_for_project: bool,
}

/// Why a call cannot be answered. The message is meant for the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// There is nothing to look for.
    #[error("give `query` with a word to look for, or `expand` with an entry id")]
    NothingAsked,
    /// The query is only punctuation.
    #[error("the query has no letters or digits; search for a word near what you want")]
    NoWords,
    /// A parameter has the wrong type or size.
    #[error("`{0}` must be {1}")]
    Invalid(&'static str, String),
    /// The cursor is not one that was given out.
    #[error("the cursor does not belong to this query or branch; ask again without it")]
    BadCursor,
    /// No entry on the branch has the id.
    #[error("no entry on this branch has the id `{0}`; search for its words instead")]
    UnknownEntry(String),
    /// No session that may be shown has the entry.
    #[error("no session that is open to you has the entry `{0}`; give a whole reference, as in a hit")]
    UnknownReference(String),
    /// The entry is not for a model to see.
    #[error("entry `{0}` has no text that can be shown")]
    Hidden(String),
}

impl Params {
    /// The JSON schema of the tool's parameters.
    pub fn schema() -> Value {
        json!({"type": "object", "properties": {
            "query": {
                "type": "string", "maxLength": MAX_QUERY_CHARS,
                "description": "Words, or parts of names and paths. Lines that hold them all come first.",
            },
            "limit": {
                "type": "integer", "minimum": 1, "maximum": MAX_LIMIT,
                "description": format!("The most hits to show; {DEFAULT_LIMIT} by default."),
            },
            "cursor": {"type": "string", "maxLength": MAX_CURSOR_CHARS, "description": "Continues an earlier answer."},
            "expand": {
                "type": "array", "items": {"type": "string"}, "maxItems": MAX_EXPAND,
                "description": "Ids of entries to open in full.",
            },
        }})
    }

    /// The same, where the project may be searched too.
    pub fn project_schema() -> Value {
        let mut schema = Self::schema();
        schema["properties"]["scope"] = json!({
            "type": "string", "enum": SCOPES,
            "description": "`project` searches the other sessions, and without a query lists the latest with where \
                each stood. `session` by default.",
        });
        schema
    }

    /// Whether the call is about other sessions. Their references and cursors say so by themselves, with a colon.
    pub fn reaches_project(&self, is_own_id: impl Fn(&str) -> bool) -> bool {
        let continued = self.cursor.rsplit_once('@').map_or(&*self.cursor, |(id, _)| id);
        let named = self.expand.iter().map(|id| super::bare(id)).chain([continued]);
        self.is_for_project || named.into_iter().any(|id| id.contains(':') && !is_own_id(id))
    }

    /// Ties a cursor to its query.
    pub(super) fn query_mark(&self) -> u16 {
        hash(self.query.trim()) as u16
    }

    /// Reads a call's arguments. Null counts as absent.
    pub fn from_json(arguments: &Value) -> Result<Self, Error> {
        let text = |name, most: usize| {
            let fits = |text: &String| text.chars().count() <= most;
            field(arguments, name, fits, format!("text of at most {most} characters")).map(Option::unwrap_or_default)
        };
        // JavaScript has no integers.
        let in_range = |limit: &f64| limit.fract() == 0.0 && (1.0..=MAX_LIMIT as f64).contains(limit);
        let limit = field(arguments, "limit", in_range, format!("a whole number from 1 to {MAX_LIMIT}"))?;
        let few = |ids: &Vec<String>| ids.len() <= MAX_EXPAND;
        let mut expand =
            field(arguments, "expand", few, format!("a list of at most {MAX_EXPAND} entry ids"))?.unwrap_or_default();
        expand.retain(|id| !id.is_empty());
        let is_scope = |scope: &String| scope.is_empty() || SCOPES.contains(&&**scope);
        let scope = field(arguments, "scope", is_scope, SCOPES.join(" or "))?;
        Ok(Self {
            is_for_project: scope.is_some_and(|scope| scope == "project"),
            query: text("query", MAX_QUERY_CHARS)?,
            limit: limit.map(|limit| limit as usize),
            cursor: text("cursor", MAX_CURSOR_CHARS)?,
            expand,
        })
    }
}

fn field<'a, T: Deserialize<'a>>(
    arguments: &'a Value,
    name: &'static str,
    is_valid: impl Fn(&T) -> bool,
    expected: String,
) -> Result<Option<T>, Error> {
    let value = Option::<T>::deserialize(&arguments[name]).ok();
    value.filter(|value| value.as_ref().is_none_or(is_valid)).ok_or(Error::Invalid(name, expected))
}
