//! What Pi says over RPC.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use crate::json_text::{string, text_of};

/// One line of Pi's output. It derefs to its JSON, so `event["type"]` works.
#[derive(Clone, Debug)]
pub struct Event {
    /// When it was read.
    pub at: Instant,
    pub(crate) json: Arc<Value>,
}

/// The events of an action, in order. It derefs to a slice.
#[derive(Clone, Debug)]
pub struct Events(pub(crate) Vec<Event>);

/// A call of `ui.notify`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// `info`, `warning` or `error`.
    pub level: String,
    /// The message.
    pub text: String,
}

impl Event {
    /// Whether its `type` is `kind`.
    pub fn is(&self, kind: &str) -> bool {
        self["type"] == kind
    }

    /// Whether it asks the user something.
    pub fn is_dialog(&self) -> bool {
        self.is("extension_ui_request")
            && matches!(self["method"].as_str(), Some("select" | "confirm" | "input" | "editor"))
    }
}

impl Events {
    /// Those whose `type` is `kind`, such as `compaction_end`.
    pub fn of(&self, kind: &str) -> Vec<Event> {
        self.iter().filter(|event| event.is(kind)).cloned().collect()
    }

    /// What the user was told.
    pub fn notices(&self) -> Vec<Notice> {
        let notice = |event: &Event| Notice {
            level: event["notifyType"].as_str().unwrap_or("info").to_owned(),
            text: string(&event["message"]),
        };
        self.iter().filter(|event| event["method"] == "notify").map(notice).collect()
    }

    /// The notices' texts, joined by line breaks.
    pub fn text(&self) -> String {
        self.notices().into_iter().map(|notice| notice.text).collect::<Vec<_>>().join("\n")
    }

    /// What the user was asked: `method`, `title`, `options` and so on.
    pub fn dialogs(&self) -> Vec<Event> {
        self.iter().filter(|event| event.is_dialog()).cloned().collect()
    }

    /// The text of each tool result.
    pub fn tool_results(&self) -> Vec<String> {
        self.of("tool_execution_end").iter().map(|event| text_of(&event["result"]["content"])).collect()
    }

    /// The text of the last reply, or its error.
    pub fn answer(&self) -> Result<String, String> {
        let replies = self.of("message_end");
        let last = replies.iter().rfind(|event| event["message"]["role"] == "assistant").ok_or("no reply")?;
        match last["message"]["errorMessage"].as_str() {
            Some(error) => Err(error.to_owned()),
            None => Ok(text_of(&last["message"]["content"])),
        }
    }
}

impl Deref for Event {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

impl Deref for Events {
    type Target = [Event];

    fn deref(&self) -> &[Event] {
        &self.0
    }
}
