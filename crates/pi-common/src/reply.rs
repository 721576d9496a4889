//! What a model answered, and what that cost.

use std::ops::{Add, AddAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::foreign::Data;

/// A message that a model finished, for whatever reason but an error.
pub struct Answer {
    /// As Pi gave it.
    pub message: Data,
    /// Its text, stop reason and usage.
    pub reply: Reply,
}

/// An assistant message, without its thinking and without the provider's error text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// Why it ended.
    pub stop: Stop,
    /// Its text blocks, joined by newlines.
    pub text: String,
    /// Whether it calls a tool.
    pub calls_tools: bool,
    /// What it cost.
    pub usage: Usage,
}

/// Why a reply ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stop {
    /// The model was done.
    Stop,
    /// It reached the output limit.
    Length,
    /// It waits for tool results.
    ToolUse,
    /// The request failed.
    Error,
    /// The request was aborted.
    Aborted,
    /// A reason that we do not know.
    #[default]
    #[serde(other)]
    Other,
}

/// Pi's record of the tokens and dollars of one or more requests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[expect(missing_docs, reason = "Pi's own fields")]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    #[serde(rename = "cacheWrite1h", skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_output: Option<u64>,
    pub total_tokens: u64,
    pub cost: Cost,
}

/// The dollars of a [`Usage`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[expect(missing_docs, reason = "Pi's own fields")]
pub struct Cost {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub total: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_from_provider: Option<bool>,
}

/// The text of any message or tool result, its blocks joined by newlines.
pub fn text_of(message: &Data) -> String {
    let content = message.get("content");
    let blocks = content.items().into_iter().filter(|block| block.has("type", "text"));
    content.text().into_iter().chain(blocks.filter_map(|block| block.get("text").text())).collect::<Vec<_>>().join("\n")
}

impl Reply {
    /// Reads an assistant message or a classifier's result.
    pub fn read(message: &Data) -> Self {
        let blocks = message.get("content").items();
        Self {
            stop: message.get("stopReason").parse().unwrap_or_default(),
            text: text_of(message),
            calls_tools: blocks.iter().any(|block| block.has("type", "toolCall")),
            usage: message.get("usage").parse().unwrap_or_default(),
        }
    }
}

impl Usage {
    /// The size of the context once the reply is in it, as Pi counts it.
    pub fn context_tokens(&self) -> u64 {
        if self.total_tokens > 0 {
            self.total_tokens
        } else {
            self.input + self.output + self.cache_read + self.cache_write
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        if *self == Self::default() {
            return *self = more;
        }
        let sum = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(|a, b| a + b);
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.cache_write_1h = sum(self.cache_write_1h, more.cache_write_1h);
        self.reasoning = sum(self.reasoning, more.reasoning);
        self.image_output = sum(self.image_output, more.image_output);
        self.total_tokens += more.total_tokens;
        self.cost.input += more.cost.input;
        self.cost.output += more.cost.output;
        self.cost.cache_read += more.cost.cache_read;
        self.cost.cache_write += more.cost.cache_write;
        self.cost.total += more.cost.total;
        self.cost.total_from_provider =
            Some([self.cost, more.cost].iter().all(|it| it.total_from_provider == Some(true)));
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(mut self, more: Self) -> Self {
        self += more;
        self
    }
}

/// What requests have cost so far.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    /// The sum of the replies' usage.
    pub usage: Usage,
    /// False if a request began and its usage never came.
    pub usage_complete: bool,
}

impl Default for Spent {
    fn default() -> Self {
        Self { usage: Usage::default(), usage_complete: true }
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        self.usage += more.usage;
        self.usage_complete &= more.usage_complete;
    }
}
