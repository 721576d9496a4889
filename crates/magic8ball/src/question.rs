//! The agent's arguments, and the check that they pass before anything is spent.

use std::collections::BTreeMap;

use pi_common::host::Data;
use pi_common::tool::BAD_ARGUMENTS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::fault::require;
use crate::prompts::ABSTENTION;
use crate::workspace::guard;

/// The id of the choice that abstains.
pub const ABSTAIN: &str = "insufficient_evidence";
const RESERVED: [&str; 3] = ["constructor", "prototype", ABSTAIN];
const MOST_CHOICES: usize = 26;
const MOST_BYTES: usize = 16_000;
const MOST_ITEMS: usize = 8;
const MOST_SUPPLIED_BYTES: usize = 8_192;
const MOST_BYTES_OF_ALL_SUPPLIED: usize = 32_768;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// What is to be decided, in neutral words.
    pub question: String,
    /// 2 to 25 options: an id of letters, digits and underscores, and its description.
    #[schemars(with = "BTreeMap<String, String>")]
    responses: Map<String, Value>,
    /// Whether `insufficient_evidence` is a choice too. Default true.
    abstain: Option<bool>,
    #[serde(default)]
    pub context: Sources,
    /// Adds technical detail to a failure.
    #[expect(dead_code, reason = "read before parsing, which may itself fail")]
    diagnostics: Option<bool>,
}

/// Where facts may come from.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Sources {
    /// This conversation. Default true.
    conversation: Option<bool>,
    /// The project's files. Default true.
    workspace: Option<bool>,
    /// Up to 8 relative paths that are worth a look.
    pub files: Vec<String>,
    /// Up to 8 pieces of evidence, of 8 KB each.
    pub supplied: Vec<Supplied>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Supplied {
    pub content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl Question {
    /// The error names the rule that was broken.
    pub fn read(arguments: &Data) -> Result<Self, &'static str> {
        let mut raw = arguments.json();
        let mut question = Self::deserialize(&raw).map_err(|_| BAD_ARGUMENTS)?;
        // Some models give every optional argument, and leave blank those that they do not mean.
        question.context.supplied.iter_mut().for_each(|it| _ = it.label.take_if(|label| !is_filled(label)));
        raw.get_mut("context").and_then(Value::as_object_mut).and_then(|context| context.remove("supplied"));
        require(raw.to_string().len() <= MOST_BYTES, "The input, without context.supplied, is over 16000 bytes.")?;
        require(is_filled(&question.question), "`question` is blank.")?;
        require(
            question.responses.len() >= 2 && question.choices().len() <= MOST_CHOICES,
            "Give 2 to 25 responses, or 26 if `abstain` is false.",
        )?;
        require(
            question.responses.keys().all(|id| is_id(id)),
            "A response's id is a letter and up to 63 letters, digits or underscores, and is not constructor, \
             prototype or insufficient_evidence.",
        )?;
        require(
            question.responses.values().all(|text| text.as_str().is_some_and(is_filled)),
            "Every response needs a description.",
        )?;
        question.context.check()?;
        Ok(question)
    }

    /// The responses in the caller's order, and then the abstention.
    pub fn choices(&self) -> Map<String, Value> {
        let abstention = (self.abstain != Some(false)).then(|| (ABSTAIN.into(), ABSTENTION.into()));
        self.responses.clone().into_iter().chain(abstention).collect()
    }
}

impl Sources {
    pub fn has_conversation(&self) -> bool {
        self.conversation != Some(false)
    }

    pub fn has_workspace(&self) -> bool {
        self.workspace != Some(false)
    }

    fn check(&self) -> Result<(), &'static str> {
        let Self { files, supplied, .. } = self;
        require(files.is_empty() || self.has_workspace(), "context.files needs context.workspace.")?;
        require(
            files.len() <= MOST_ITEMS && files.iter().enumerate().all(|(at, path)| !files[..at].contains(path)),
            "context.files takes up to 8 distinct paths.",
        )?;
        require(
            files.iter().all(|path| guard::allows_file(guard::tidy(path))),
            "A path in context.files is not relative, or names a hidden or credential file.",
        )?;
        require(supplied.iter().all(|it| is_filled(&it.content)), "A content in context.supplied is blank.")?;
        require(
            supplied.len() <= MOST_ITEMS
                && supplied.iter().all(|it| json!(it).to_string().len() <= MOST_SUPPLIED_BYTES)
                && json!(supplied).to_string().len() <= MOST_BYTES_OF_ALL_SUPPLIED,
            "context.supplied takes up to 8 entries of 8192 bytes each, and 32768 in all.",
        )
    }
}

pub fn is_filled(text: &str) -> bool {
    !text.trim().is_empty()
}

pub fn is_id(id: &str) -> bool {
    id.len() <= 64
        && id.starts_with(|c: char| c.is_ascii_alphabetic())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.contains(&id)
}
