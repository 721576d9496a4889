//! Entries as Pi writes them, and their conversion to ours.

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess};
use serde_json::Value;

use crate::lenient::{self, Shape, object};
use crate::usage::{Amounts, Purpose, Usage};
use crate::{
    Block, Body, Compaction, Entry, Message, NestedCall, OWN_TYPE_PREFIX, Role, Stop, ToolCall, ToolState, tokens,
};

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Line::deserialize(deserializer).map(Entry::from)
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        lenient::read::<RawMessage, D>(deserializer).map(Message::from)
    }
}

/// An entry, with the field that only a format 1 file has.
#[derive(Default)]
pub struct Line {
    pub kind: String,
    pub first_kept_index: Option<i64>,
    id: String,
    parent_id: String,
    message: RawMessage,
    custom_type: String,
    content: Content,
    summary: String,
    first_kept_id: String,
    system: RawMessage,
    target_id: String,
    replacement: Replacement,
    payload: Value,
    usage: RawUsage,
    usage_kind: String,
    provider: String,
    model: String,
    timestamp: String,
    display: Value,
}

impl Line {
    /// Whether it holds a message, whatever its type says.
    pub fn has_role(&self) -> bool {
        !self.message.role.is_empty()
    }

    fn usage(&self) -> Option<Usage> {
        let purpose = match &*self.kind {
            "message" => {
                let RawMessage { role, usage, provider, model, timestamp, .. } = &self.message;
                let usage = usage.read()?;
                let purpose = if role == "assistant" { Purpose::Reply } else { Purpose::Tool };
                let time = timestamp.and_then(|time| time.try_into().ok());
                return Some(Usage { purpose, provider: provider.clone(), model: model.clone(), time, ..usage });
            }
            "compaction" => Purpose::Compaction,
            "branch_summary" => Purpose::BranchSummary,
            _ => Purpose::Other(self.usage_kind.clone()),
        };
        let usage = self.usage.read()?;
        let time = unix_time(&self.timestamp);
        Some(Usage { purpose, provider: self.provider.clone(), model: self.model.clone(), time, ..usage })
    }
}

impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        lenient::read(deserializer)
    }
}

impl Shape for Line {
    const KEYS: &'static [&'static str] = &[
        "type",
        "id",
        "parentId",
        "message",
        "customType",
        "content",
        "summary",
        "firstKeptEntryId",
        "firstKeptEntryIndex",
        "systemMessage",
        "targetId",
        "replacement",
        "details",
        "data",
        "usage",
        "kind",
        "provider",
        "model",
        "timestamp",
        "display",
    ];

    fn from_object<'de, A: MapAccess<'de>>(mut object: A, _depth: u8) -> Result<Self, A::Error> {
        let mut line = Self::default();
        let object = &mut object;
        while let Some(key) = lenient::key(object, Self::KEYS)? {
            match key {
                "type" => line.kind = lenient::value(object)?,
                "id" => line.id = lenient::value(object)?,
                "parentId" => line.parent_id = lenient::value(object)?,
                "message" => line.message = lenient::value(object)?,
                "customType" => line.custom_type = lenient::value(object)?,
                "content" => line.content = lenient::value(object)?,
                "summary" => line.summary = lenient::value(object)?,
                "firstKeptEntryId" => line.first_kept_id = lenient::value(object)?,
                "firstKeptEntryIndex" => line.first_kept_index = lenient::value(object)?,
                "systemMessage" => line.system = lenient::value(object)?,
                "targetId" => line.target_id = lenient::value(object)?,
                "replacement" => line.replacement = lenient::value(object)?,
                "usage" => line.usage = lenient::value(object)?,
                "display" => line.display = lenient::value(object)?,
                "kind" => line.usage_kind = lenient::value(object)?,
                "provider" => line.provider = lenient::value(object)?,
                "model" => line.model = lenient::value(object)?,
                "timestamp" if line.kind != "message" => line.timestamp = lenient::value(object)?,
                // Other extensions' state can be large. The type is unknown here only if the keys were reordered.
                "details" if matches!(&*line.kind, "" | "compaction") => line.payload = lenient::value(object)?,
                "data" if line.custom_type.is_empty() || line.custom_type.starts_with(OWN_TYPE_PREFIX) => {
                    line.payload = lenient::value(object)?;
                }
                _ => lenient::skip(object)?,
            }
        }
        Ok(line)
    }
}

impl From<Line> for Entry {
    fn from(line: Line) -> Self {
        let usage = line.usage().map(Box::new);
        let subagents = if usage.is_some() { Vec::new() } else { line.message.subagents() };
        let is_quiet = line.display == false;
        let message =
            |role, name, content| Body::Message(Message { role, name, content, is_quiet, ..Message::default() });
        let body = match &*line.kind {
            "message" => Body::Message(line.message.into()),
            "custom_message" => message(Role::Custom, line.custom_type, line.content.0.unwrap_or_default()),
            "branch_summary" => message(Role::BranchSummary, String::new(), vec![Block::Text(line.summary)]),
            "compaction" => Body::Compaction(Compaction {
                summary: line.summary,
                first_kept_id: line.first_kept_id,
                details: line.payload,
                system_tokens: if line.system.role.is_empty() { 0 } else { Message::from(line.system).tokens() },
            }),
            "context_edit" => Body::ContextEdit { target_id: line.target_id, replacement: line.replacement.content.0 },
            "custom" => {
                let data = if line.custom_type.starts_with(OWN_TYPE_PREFIX) { line.payload } else { Value::Null };
                Body::Custom { custom_type: line.custom_type, data }
            }
            _ => Body::Other,
        };
        Entry { id: line.id, parent_id: Some(line.parent_id).filter(|id| !id.is_empty()), body, usage, subagents }
    }
}

/// Milliseconds from a time as JavaScript writes it.
pub fn unix_time(iso: &str) -> Option<u64> {
    let since = humantime::parse_rfc3339(iso).ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    since.as_millis().try_into().ok()
}

/// Such as `2026-03-01 14:05 UTC`, from Unix time in milliseconds.
pub fn utc_minute(time: u64) -> String {
    /// The last that has a year of four digits.
    const LATEST: u64 = 253_402_300_799_000;
    let iso = humantime::format_rfc3339(std::time::UNIX_EPOCH + std::time::Duration::from_millis(time.min(LATEST)));
    format!("{} UTC", iso.to_string()[..16].replace('T', " "))
}

object!(RawMessage {
    "role" => role: String,
    "content" => content: Content,
    "timestamp" => timestamp: Option<i64>,
    "stopReason" => stop_reason: String,
    "usage" => usage: RawUsage,
    "provider" => provider: String,
    "model" => model: String,
    "toolCallId" => tool_call_id: String,
    "toolName" => tool_name: String,
    "isError" => is_error: bool,
    "details" => details: ToolDetails,
    "nestedCalls" => nested: NestedCalls,
    "command" => command: String,
    "output" => output: String,
    "exitCode" => exit_code: Option<i64>,
    "cancelled" => cancelled: bool,
    "excludeFromContext" => excluded: bool,
    "customType" => custom_type: String,
    "display" => display: Value,
    "summary" => summary: String,
    "sections" => sections: Value,
    "toolsAdded" => tools: Value,
});

object!(RawUsage {
    "totalTokens" => total: Option<i64>,
    "input" => input: Option<i64>,
    "output" => output: Option<i64>,
    "cacheRead" => cache_read: Option<i64>,
    "cacheWrite" => cache_write: Option<i64>,
    "cost" => cost: RawCost,
});

object!(RawCost {
    "input" => input: f64,
    "output" => output: f64,
    "cacheRead" => cache_read: f64,
    "cacheWrite" => cache_write: f64,
    "total" => total: f64,
});

object!(ToolDetails {
    "status" => status: String,
    "exitCode" => exit_code: Option<i64>,
    "sessionId" => process: String,
    "question" => question: Value,
    "questions" => questions: Value,
    "answer" => answer: Value,
    "answers" => answers: Value,
    "todos" => todos: Value,
    "results" => runs: Vec<SubagentRun>,
});

object!(SubagentRun {
    "model" => model: String,
    "usage" => usage: SubagentUsage,
});

object!(SubagentUsage {
    "input" => input: Option<i64>,
    "output" => output: Option<i64>,
    "cacheRead" => cache_read: Option<i64>,
    "cacheWrite" => cache_write: Option<i64>,
    "cost" => cost: f64,
});

object!(NestedCalls {
    "calls" => calls: Vec<RawNestedCall>,
});

object!(RawNestedCall {
    "id" => id: String,
    "name" => name: String,
    "arguments" => arguments: Value,
    "status" => status: String,
    "error" => error: String,
});

object!(Replacement {
    "content" => content: Content,
});

object!(RawBlock {
    "type" => kind: String,
    "text" => text: String,
    "thinking" => thinking: Measured,
    "mimeType" => mime_type: String,
    "id" => id: String,
    "name" => name: String,
    "namespace" => namespace: String,
    "arguments" => arguments: Value,
});

/// A text of which only the size in tokens is kept.
#[derive(Default)]
struct Measured(usize);

impl Shape for Measured {
    fn from_scalar(value: Value) -> Self {
        Self(value.as_str().map_or(0, tokens::estimate))
    }
}

/// A string or a list of blocks.
#[derive(Default)]
struct Content(Option<Vec<Block>>);

impl Shape for Content {
    fn from_scalar(value: Value) -> Self {
        Self(Some(vec![Block::Text(String::from_scalar(value))]))
    }

    fn from_list<'de, A: SeqAccess<'de>>(list: A, depth: u8) -> Result<Self, A::Error> {
        let blocks = Vec::<RawBlock>::from_list(list, depth)?.into_iter().filter_map(|raw| match &*raw.kind {
            "thinking" => Some(Block::Thinking { tokens: raw.thinking.0 }),
            "image" => Some(Block::Image { mime_type: raw.mime_type }),
            "toolCall" => {
                let RawBlock { id, name, namespace, arguments, .. } = raw;
                Some(Block::ToolCall(ToolCall { id, name, namespace, arguments }))
            }
            "text" => Some(Block::Text(raw.text)),
            _ => None,
        });
        Ok(Self(Some(blocks.collect())))
    }
}

impl RawMessage {
    /// In the form of Pi's `subagent` example, which other extensions copy.
    fn subagents(&self) -> Vec<Usage> {
        let read = |SubagentRun { model, usage }: &SubagentRun| {
            let &SubagentUsage { input, output, cache_read, cache_write, cost } = usage;
            let cost = RawCost { total: cost, ..RawCost::default() };
            let usage = RawUsage { total: None, input, output, cache_read, cache_write, cost }.read()?;
            let time = self.timestamp.and_then(|time| time.try_into().ok());
            Some(Usage { purpose: Purpose::Subagent, model: model.clone(), time, ..usage })
        };
        self.details.runs.iter().filter_map(read).collect()
    }
}

impl RawUsage {
    /// `None` if nothing was used or charged.
    fn read(&self) -> Option<Usage> {
        let count = |tokens: Option<i64>| tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or(0);
        let tokens = Amounts {
            input: count(self.input),
            output: count(self.output),
            cache_read: count(self.cache_read),
            cache_write: count(self.cache_write),
        };
        let RawCost { input, output, cache_read, cache_write, total } = self.cost;
        let cost = Amounts { input, output, cache_read, cache_write };
        let total_cost = if total > 0.0 { total } else { input + output + cache_read + cache_write };
        (tokens != Amounts::default() || total_cost > 0.0).then(|| Usage {
            tokens,
            cost,
            total_cost,
            ..Usage::default()
        })
    }

    fn context_tokens(&self) -> Option<usize> {
        let parts = [self.input, self.output, self.cache_read, self.cache_write];
        let sum = parts.into_iter().flatten().fold(0, i64::saturating_add);
        let total = self.total.filter(|total| *total > 0).unwrap_or(sum);
        u32::try_from(total).ok().filter(|total| *total > 0).map(|total| total as usize)
    }
}

impl From<RawMessage> for Message {
    fn from(raw: RawMessage) -> Self {
        let role = match &*raw.role {
            "system" => Role::System,
            "user" => Role::User,
            "assistant" => Role::Assistant,
            "toolResult" => Role::ToolResult,
            "bashExecution" => Role::Bash,
            "custom" | "hookMessage" => Role::Custom,
            "branchSummary" => Role::BranchSummary,
            "compactionSummary" => Role::CompactionSummary,
            _ => Role::Unknown,
        };
        let stop = match &*raw.stop_reason {
            "length" => Stop::Length,
            "error" => Stop::Error,
            "aborted" => Stop::Aborted,
            _ if raw.cancelled => Stop::Aborted,
            _ => Stop::Done,
        };
        let good_reply = role == Role::Assistant && matches!(stop, Stop::Done | Stop::Length);
        let nested = raw.nested.calls.into_iter().map(|raw| NestedCall {
            call: ToolCall { id: raw.id, name: raw.name, namespace: String::new(), arguments: raw.arguments },
            ok: raw.status == "ok",
            error: raw.error,
        });
        let either = |many: Value, one| if many.is_null() { one } else { many };
        let details = ToolState {
            questions: either(raw.details.questions, raw.details.question),
            answers: either(raw.details.answers, raw.details.answer),
            todos: raw.details.todos,
        };
        Message {
            details: (!details.answers.is_null() || !details.todos.is_null()).then(|| Box::new(details)),
            is_quiet: raw.display == false,
            role,
            content: match role {
                Role::Bash => vec![Block::Text(raw.output)],
                Role::BranchSummary | Role::CompactionSummary => vec![Block::Text(raw.summary)],
                _ => raw.content.0.unwrap_or_default(),
            },
            timestamp: raw.timestamp.and_then(|time| time.try_into().ok()),
            stop,
            reported_tokens: raw.usage.context_tokens().filter(|_| good_reply),
            tool_call_id: raw.tool_call_id,
            name: if role == Role::Custom { raw.custom_type } else { raw.tool_name },
            is_error: raw.is_error || matches!(&*raw.details.status, "error" | "failed"),
            exit_code: raw.exit_code.or(raw.details.exit_code),
            running: raw.details.status == "running",
            process: raw.details.process,
            nested_calls: nested.collect(),
            command: raw.command,
            excluded: raw.excluded,
            declared_tokens: tokens::of_json(&raw.sections) + tokens::of_json(&raw.tools),
        }
    }
}
