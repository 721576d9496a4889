//! What a model was sent.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::Value;

use crate::json_text::{list, string, text_of};

const IMAGE_TOKENS: usize = 1_000;
const MESSAGE_TOKENS: usize = 4;

/// One request to a chat or classifier model.
#[derive(Debug)]
pub struct Request {
    /// `provider/id`.
    pub model: String,
    /// How many requests this model got before.
    pub index: usize,
    /// When it arrived.
    pub at: Instant,
    /// The system prompt.
    pub system: String,
    /// The conversation, without the system prompt.
    pub messages: Vec<Message>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The cap on the reply.
    pub max_tokens: Option<u64>,
    /// The reasoning effort.
    pub reasoning: Option<String>,
    /// Its size by [`count_tokens`], which is also the usage that is reported.
    pub tokens: usize,
    /// It was larger than the model's window. The script never saw it, and Pi got an overflow error.
    pub overflowed: bool,
    /// The `Authorization` header. Each provider's key is `key-of-<provider>`.
    pub authorization: String,
    /// The body: OpenAI's chat completions, or `{state, questions}` for a classifier.
    pub json: Value,
    pub(super) end: Arc<OnceLock<End>>,
}

/// A message in a [`Request`].
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// `user`, `assistant` or `tool`.
    pub role: String,
    /// Its text.
    pub text: String,
    /// The message as sent, with its `tool_calls`, `tool_call_id` and images.
    pub json: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    Answered,
    Abandoned,
}

/// The provider's count: four ASCII characters make a token, and any other character is one.
pub fn count_tokens(text: &str) -> usize {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<usize>().div_ceil(4)
}

impl Request {
    /// Whether it offers no tools, as a summariser's request does and a step of the conversation does not.
    pub fn is_summary(&self) -> bool {
        self.tools.is_empty() && !self.is_classification()
    }

    /// Whether it is for a classifier.
    pub fn is_classification(&self) -> bool {
        self.json.get("questions").is_some()
    }

    /// All that the model reads but the tools' definitions: the system prompt, messages and tool arguments, or a
    /// classifier's state and questions.
    pub fn text(&self) -> String {
        if self.is_classification() {
            return format!("{}\n{}", self.json["state"], self.json["questions"]);
        }
        let mut parts = vec![self.system.as_str()];
        for message in &self.messages {
            parts.push(&message.text);
            let calls = list(&message.json["tool_calls"]).iter();
            parts.extend(calls.filter_map(|call| call["function"]["arguments"].as_str()));
        }
        parts.join("\n")
    }

    /// The newest message.
    pub fn last(&self) -> &Message {
        self.messages.last().expect("a chat request has a message")
    }

    /// How many replies follow the last user message. A compaction in mid-turn lowers it.
    pub fn step(&self) -> usize {
        let turn = self.messages.iter().rev().take_while(|message| message.role != "user");
        turn.filter(|message| message.role == "assistant").count()
    }

    /// Waits until the request is over, and says whether Pi hung up before the reply was complete.
    pub fn was_abandoned(&self) -> bool {
        *self.end.wait() == End::Abandoned
    }

    pub(super) fn new(provider: &str, authorization: String, json: Value) -> Self {
        let message =
            |json: &Value| Message { role: string(&json["role"]), text: text_of(&json["content"]), json: json.clone() };
        let (system, messages): (Vec<_>, Vec<_>) = list(&json["messages"])
            .iter()
            .map(message)
            .partition(|message| matches!(message.role.as_str(), "system" | "developer"));
        let mut request = Self {
            model: format!("{provider}/{}", string(&json["model"])),
            index: 0,
            at: Instant::now(),
            system: system.into_iter().map(|message| message.text).collect::<Vec<_>>().join("\n"),
            messages,
            tools: list(&json["tools"]).iter().map(|tool| string(&tool["function"]["name"])).collect(),
            max_tokens: json["max_completion_tokens"].as_u64().or(json["max_tokens"].as_u64()),
            reasoning: json["reasoning_effort"].as_str().map(str::to_owned),
            tokens: 0,
            overflowed: false,
            authorization,
            json,
            end: Arc::default(),
        };
        request.tokens = request.size();
        request
    }

    fn size(&self) -> usize {
        let blocks = self.messages.iter().flat_map(|message| list(&message.json["content"]));
        let images = blocks.filter(|block| block["type"] == "image_url").count();
        let tools: usize = list(&self.json["tools"]).iter().map(|tool| count_tokens(&tool.to_string())).sum();
        count_tokens(&self.text()) + tools + images * IMAGE_TOKENS + self.messages.len() * MESSAGE_TOKENS
    }
}
