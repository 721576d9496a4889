//! What a model was sent.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::Value;

use crate::Protocol;
use crate::json_text::{list, string, text_of};

const IMAGE_TOKENS: usize = 1_000;
const MESSAGE_TOKENS: usize = 4;

/// One request to a chat or classifier model.
#[derive(Debug)]
pub struct Request {
    /// `provider/id`.
    pub model: String,
    /// How it came.
    pub protocol: Protocol,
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
    /// The reasoning effort or budget, which is `none` if thinking is turned off.
    pub reasoning: Option<String>,
    /// Its size by [`count_tokens`], which is also the usage that is reported.
    pub tokens: usize,
    /// It was larger than the model's window. The script never saw it, and Pi got an overflow error.
    pub overflowed: bool,
    /// Why the real service would have refused it. The script never saw it, and Pi got a 400.
    pub refusal: Option<String>,
    /// Its model has one slot, which was taken. The script never saw it, and Pi got a 429.
    pub was_busy: bool,
    /// Its tokens that were read from the prompt cache.
    pub cache_read: usize,
    /// Its tokens that were written to the cache at a price.
    pub cache_write: usize,
    /// The headers, by their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The `Authorization` header. Each provider's key is `key-of-<provider>`.
    pub authorization: String,
    /// The body in its protocol's form, or `{state, questions}` for a classifier.
    pub json: Value,
    /// What its reply's thinking is bound to, or empty.
    pub(super) binding: String,
    pub(super) end: Arc<OnceLock<End>>,
}

/// A message in a [`Request`].
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// `user`, `assistant` or `tool`.
    pub role: String,
    /// Its text.
    pub text: String,
    /// The message in the form of chat completions, with its `tool_calls`, `tool_call_id` and images.
    pub json: Value,
}

/// Where a request came in.
#[derive(Clone)]
pub(super) struct Arrival {
    /// Its first part names the provider.
    pub path: String,
    pub headers: BTreeMap<String, String>,
}

/// A request of any protocol, in the form of chat completions.
#[derive(Default)]
pub struct Prompt {
    pub messages: Vec<Value>,
    /// Each with `name`, `description`, `parameters` and perhaps `strict`.
    pub tools: Vec<Value>,
    pub max_tokens: Option<u64>,
    pub reasoning: Option<String>,
    /// The reply whose history it leaves out.
    pub continues: Option<String>,
    /// Whether a later request may continue it.
    pub is_kept: bool,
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
            parts.extend(message.arguments());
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

    pub(super) fn new(arrival: Arrival, prompt: &Prompt, json: Value) -> Self {
        let message =
            |json: &Value| Message { role: string(&json["role"]), text: text_of(&json["content"]), json: json.clone() };
        let (system, messages): (Vec<_>, Vec<_>) = prompt
            .messages
            .iter()
            .map(message)
            .partition(|message| matches!(message.role.as_str(), "system" | "developer"));
        let provider = arrival.path.split('/').nth(1).unwrap_or_default();
        let in_path = arrival.path.rsplit(['/', ':']).nth(1).unwrap_or_default();
        let mut request = Self {
            model: format!("{provider}/{}", json["model"].as_str().unwrap_or(in_path)),
            protocol: arrival.protocol(),
            index: 0,
            at: Instant::now(),
            system: system.into_iter().map(|message| message.text).collect::<Vec<_>>().join("\n"),
            messages,
            tools: prompt.tools.iter().map(|tool| string(&tool["name"])).collect(),
            max_tokens: prompt.max_tokens,
            reasoning: prompt.reasoning.clone(),
            tokens: 0,
            overflowed: false,
            refusal: None,
            was_busy: false,
            cache_read: 0,
            cache_write: 0,
            authorization: arrival.headers.get("authorization").cloned().unwrap_or_default(),
            headers: arrival.headers,
            json,
            binding: String::new(),
            end: Arc::default(),
        };
        let tools: usize = prompt.tools.iter().map(|tool| count_tokens(&tool.to_string())).sum();
        let head = if request.is_classification() { request.text() } else { request.system.clone() };
        request.tokens = count_tokens(&head) + tools + request.messages.iter().map(Message::tokens).sum::<usize>();
        request
    }
}

impl Message {
    /// Its share of [`Request::tokens`].
    pub fn tokens(&self) -> usize {
        let texts = self.arguments().chain([self.text.as_str()]);
        texts.map(count_tokens).sum::<usize>() + self.images() * IMAGE_TOKENS + MESSAGE_TOKENS
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = &str> {
        list(&self.json["tool_calls"]).iter().filter_map(|call| call["function"]["arguments"].as_str())
    }

    pub(super) fn images(&self) -> usize {
        list(&self.json["content"]).iter().filter(|block| block["type"] == "image_url").count()
    }
}

impl Arrival {
    pub fn protocol(&self) -> Protocol {
        let ends = |end| self.path.ends_with(end);
        match () {
            () if self.headers.contains_key("sec-websocket-key") => Protocol::CodexSocket,
            () if ends("/codex/responses") => Protocol::Codex,
            () if ends("/responses") => Protocol::Responses,
            () if ends("/messages") => Protocol::Anthropic,
            () if ends(":streamGenerateContent") => Protocol::Google,
            () => Protocol::Completions,
        }
    }
}

impl Prompt {
    /// Puts the history that the server kept in front.
    pub fn follow(&mut self, earlier: Self) {
        self.messages.splice(..0, earlier.messages);
        let is_new = |tool: &Value| earlier.tools.iter().all(|known| known["name"] != tool["name"]);
        self.tools.retain(is_new);
        self.tools.splice(..0, earlier.tools);
        self.continues = None;
    }
}
