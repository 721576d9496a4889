//! What the workspace tools give, and its bounds.

use std::io::{self, ErrorKind};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MOST_BYTES: usize = 16_000;
pub const MOST_LINES: usize = 200;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    pub text: String,
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

/// In bytes of the text once it is masked. The end is exclusive.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Range {
    pub start: usize,
    pub end: usize,
    pub total_bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    PathNotFound,
    InvalidArguments,
    PathDenied,
    WrongType,
    InvalidText,
    PermissionDenied,
    IoFailed,
}

/// Why there is no text, in fixed words.
#[derive(Debug)]
pub struct Refusal(pub Code, pub &'static str);

/// Lines, up to the bounds of an output.
#[derive(Default)]
pub struct Page {
    lines: Vec<String>,
    bytes: usize,
}

impl Output {
    /// From a tool result's text, which a hook may have replaced with its own.
    pub fn read(text: &str) -> Self {
        let plain = |_| Self { text: text.into(), truncated: false, range: None, code: None };
        let mut output: Self = serde_json::from_str(text).unwrap_or_else(plain);
        output.truncated |= output.text.len() > MOST_BYTES;
        output.text.truncate(output.text.floor_char_boundary(MOST_BYTES));
        output
    }

    /// That a path is absent is evidence, and no error.
    pub fn is_refusal(&self) -> bool {
        self.code.is_some_and(|code| code != Code::PathNotFound)
    }
}

impl Page {
    /// The bytes that one more line may have.
    pub fn room(&self) -> usize {
        if self.lines.len() < MOST_LINES { MOST_BYTES.saturating_sub(self.bytes) } else { 0 }
    }

    /// Whether the line fitted.
    pub fn add(&mut self, line: &str) -> bool {
        let fits = line.len() <= self.room();
        if fits {
            self.bytes += line.len() + 1;
            self.lines.push(line.into());
        }
        fits
    }

    pub fn output(self, truncated: bool, range: Option<Range>) -> Output {
        Output { text: self.lines.join("\n"), truncated, range, code: None }
    }
}

impl From<Refusal> for Output {
    fn from(Refusal(code, text): Refusal) -> Self {
        Self { text: text.into(), truncated: false, range: None, code: Some(code) }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self(Code::PathNotFound, "Nothing is at that path."),
            ErrorKind::PermissionDenied => Self(Code::PermissionDenied, "The system does not allow reading it."),
            _ => Self(Code::IoFailed, "It could not be read."),
        }
    }
}
