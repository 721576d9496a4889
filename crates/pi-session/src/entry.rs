//! What an entry holds.

use std::borrow::Cow;

use serde_json::Value;

use crate::tokens;
use crate::usage::Usage;

/// One node of a session tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// Pi's id for the entry.
    pub id: String,
    /// The entry before it; `None` for a root.
    pub parent_id: Option<String>,
    /// What it holds.
    pub body: Body,
    /// The model call that it records, if any.
    pub usage: Option<Box<Usage>>,
    /// What each subagent spent, where a tool's result gives that and no usage of its own.
    pub subagents: Vec<Usage>,
}

/// The kinds of entry that matter to the context.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Body {
    /// A `message`, `custom_message` or `branch_summary` entry.
    Message(Message),
    /// A summary that stands for what came before.
    Compaction(Compaction),
    /// A change to what the model sees of an earlier entry.
    ContextEdit {
        /// The entry that is changed.
        target_id: String,
        /// Its new content; `None` omits it.
        replacement: Option<Vec<Block>>,
    },
    /// An extension's state, which the model never sees.
    Custom {
        /// Names the extension.
        custom_type: String,
        /// Null unless the type starts with [`OWN_TYPE_PREFIX`](crate::OWN_TYPE_PREFIX).
        data: Value,
    },
    /// Model changes, labels, usage and types unknown to us.
    #[default]
    Other,
}

/// A `compaction` entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Compaction {
    /// What the model reads in place of the earlier entries.
    pub summary: String,
    /// The first entry that stays in the context.
    pub first_kept_id: String,
    /// Whatever the entry's maker stored.
    pub details: Value,
    /// The size of the system prompt and tools recorded with it, or 0.
    pub system_tokens: usize,
}

/// A message of any role. Fields that a role lacks are empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its content; for a `!` command the output, and for a summary its text.
    pub content: Vec<Block>,
    /// Unix time in milliseconds.
    pub timestamp: Option<u64>,
    /// Why an assistant reply ended.
    pub stop: Stop,
    /// The context size that the provider reported with a reply that was neither aborted nor an error.
    pub reported_tokens: Option<usize>,
    /// The call that a tool result answers.
    pub tool_call_id: String,
    /// The tool that gave a result, or the type of an extension's message.
    pub name: String,
    /// Whether a result is an error, by `isError` or by the status that other hosts put in `details`.
    pub is_error: bool,
    /// The exit code of a `!` command, or the one in a result's `details`.
    pub exit_code: Option<i64>,
    /// Whether a result's `details` say that its process still runs.
    pub running: bool,
    /// The host's name for that process.
    pub process: String,
    /// What a question tool or a todo tool put in a result's `details`.
    pub details: Option<Box<ToolState>>,
    /// Whether an extension's message is kept off the user's screen.
    pub is_quiet: bool,
    /// The calls that a tool made to other tools.
    pub nested_calls: Vec<NestedCall>,
    /// The text of a `!` command.
    pub command: String,
    /// Whether it is a `!!` command, which no model may see.
    pub excluded: bool,
    /// The size of a system message's prompt sections and tool declarations.
    pub declared_tokens: usize,
}

/// The parts of a result's `details` that hold the user's answers or a todo list. Each is null if absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolState {
    /// `questions`, or else `question`.
    pub questions: Value,
    /// `answers`, or else `answer`.
    pub answers: Value,
    /// `todos`.
    pub todos: Value,
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// The system prompt, or a change to it.
    System,
    /// The user, or an extension that sends as the user.
    User,
    /// The model.
    Assistant,
    /// A tool's result.
    ToolResult,
    /// A `!` command that the user ran.
    Bash,
    /// An extension's own message.
    Custom,
    /// The summary of a branch that was left.
    BranchSummary,
    /// A compaction's summary, as the `context` hook shows it.
    CompactionSummary,
    /// A role unknown to us.
    #[default]
    Unknown,
}

/// Why a reply or a `!` command ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stop {
    /// It finished, called tools, or gave no reason.
    #[default]
    Done,
    /// It reached the output limit.
    Length,
    /// The provider failed.
    Error,
    /// The user stopped it.
    Aborted,
}

/// A piece of a message's content.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Text.
    Text(String),
    /// Reasoning, of which only the size is kept.
    Thinking {
        /// Its estimated size.
        tokens: usize,
    },
    /// An image, without its data.
    Image {
        /// Such as `image/png`.
        mime_type: String,
    },
    /// A request to run a tool.
    ToolCall(ToolCall),
}

/// A request to run a tool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    /// What its result refers to.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The tool's namespace, or empty.
    pub namespace: String,
    /// The arguments. Values nested deeper than 48 levels are null.
    pub arguments: Value,
}

/// A call that a tool made to another tool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NestedCall {
    /// The call.
    pub call: ToolCall,
    /// Whether it finished without an error.
    pub ok: bool,
    /// Its error, if it had one.
    pub error: String,
}

/// What Pi assumes an image costs.
const IMAGE_TOKENS: usize = 1200;
/// The role markers around a message, or around a tool call.
const FRAME_TOKENS: usize = 4;

impl Entry {
    /// The entry's message, if it is one.
    pub fn message(&self) -> Option<&Message> {
        match &self.body {
            Body::Message(message) => Some(message),
            _ => None,
        }
    }

    /// What the entry costs when it is in the context, unedited.
    pub fn tokens(&self) -> usize {
        match &self.body {
            Body::Message(message) => message.tokens(),
            Body::Compaction(compaction) => tokens::estimate(&compaction.summary) + FRAME_TOKENS,
            _ => 0,
        }
    }
}

impl Message {
    /// The text blocks, joined by line breaks.
    pub fn text(&self) -> Cow<'_, str> {
        let mut texts = self.content.iter().filter_map(|block| match block {
            Block::Text(text) => Some(text.as_str()),
            _ => None,
        });
        let first = Cow::Borrowed(texts.next().unwrap_or_default());
        texts.fold(first, |all, text| Cow::Owned(all.into_owned() + "\n" + text))
    }

    /// The tool calls, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(|block| match block {
            Block::ToolCall(call) => Some(call),
            _ => None,
        })
    }

    /// The number of images.
    pub fn images(&self) -> usize {
        self.content.iter().filter(|block| matches!(block, Block::Image { .. })).count()
    }

    /// What the message costs in the context, with its thinking and images.
    pub fn tokens(&self) -> usize {
        if self.excluded {
            return 0;
        }
        self.content.iter().map(Block::tokens).sum::<usize>() + self.frame_tokens()
    }

    /// What the message costs apart from its content.
    pub fn frame_tokens(&self) -> usize {
        tokens::estimate(&self.command) + self.declared_tokens + FRAME_TOKENS
    }
}

impl Block {
    /// What the block costs in the context.
    pub fn tokens(&self) -> usize {
        match self {
            Block::Text(text) => tokens::estimate(text),
            Block::Thinking { tokens } => *tokens,
            Block::Image { .. } => IMAGE_TOKENS,
            Block::ToolCall(call) => tokens::estimate(&call.name) + tokens::of_json(&call.arguments) + FRAME_TOKENS,
        }
    }
}
