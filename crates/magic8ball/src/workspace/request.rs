//! The workspace tools' arguments.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::output::{Code, MOST_BYTES, MOST_LINES, Refusal};

pub const TOOLS: [&str; 3] = [READ, SEARCH, "magic8ball_list"];
const READ: &str = "magic8ball_read";
const SEARCH: &str = "magic8ball_search";
const MOST_SOUGHT_BYTES: usize = 1_000;

pub enum Request {
    Read(Read),
    Search(Search),
    List(List),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Read {
    /// Relative to the project.
    path: String,
    /// The first line, counted from 1.
    pub offset: Option<usize>,
    /// 1 to 200 lines.
    pub limit: Option<usize>,
    /// The first byte. To read on, give the last `range.end`.
    pub byte_offset: Option<usize>,
    /// 1 to 16000 bytes.
    pub byte_length: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Search {
    /// A file or folder, relative to the project. `.` is all of it.
    path: String,
    /// Within one line, in its exact case.
    pub text: String,
    /// In a file, the first byte.
    pub byte_offset: Option<usize>,
    /// In a file, 1 to 16000 bytes. Default: to its end.
    pub byte_length: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Relative to the project. Default `.`.
    path: Option<String>,
}

impl Request {
    pub fn read(tool: &str, arguments: &Value) -> Result<Self, Refusal> {
        let request = match tool {
            READ => Read::deserialize(arguments).map(Self::Read),
            SEARCH => Search::deserialize(arguments).map(Self::Search),
            _ => List::deserialize(arguments).map(Self::List),
        };
        let rule = "An argument is missing, unknown, of the wrong kind or out of range. Follow the tool's schema.";
        request.ok().filter(Self::is_in_range).ok_or(Refusal(Code::InvalidArguments, rule))
    }

    pub fn path(&self) -> &str {
        match self {
            Self::Read(Read { path, .. }) | Self::Search(Search { path, .. }) => path,
            Self::List(List { path }) => path.as_deref().unwrap_or("."),
        }
    }

    fn is_in_range(&self) -> bool {
        let within = |number: Option<usize>, most| number.is_none_or(|number| (1..=most).contains(&number));
        match self {
            Self::Read(it) => {
                it.offset != Some(0) && within(it.limit, MOST_LINES) && within(it.byte_length, MOST_BYTES)
            }
            Self::Search(it) => {
                within(Some(it.text.len()), MOST_SOUGHT_BYTES)
                    && !it.text.contains('\n')
                    && within(it.byte_length, MOST_BYTES)
            }
            Self::List(_) => true,
        }
    }
}
