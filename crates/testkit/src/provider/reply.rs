//! What a scripted model answers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::request::Request;

/// What [`Reply::usual`] gives a summariser.
pub const SUMMARY: &str = "## Goal\nA scripted summary of the work so far.\n\n## Next Steps\n1. Carry on.";

/// A model's answer. Start with a constructor, and chain the rest.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub(super) parts: Vec<Part>,
    pub(super) thinking_tokens: usize,
    pub(super) finish: Option<String>,
    pub(super) usage: Option<(usize, usize)>,
    answers: Option<Value>,
    pub(super) error: Option<(u16, String)>,
    pub(super) delay: Duration,
    pub(super) pace: Duration,
    pub(super) gate: Option<Gate>,
    pub(super) retry_after: Option<u64>,
    pub(super) ending: Ending,
}

#[derive(Clone, Debug)]
pub(super) enum Part {
    Text(String),
    Thinking(String),
    Call { id: String, name: String, arguments: Value },
}

/// What follows a reply's parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Whole,
    Hangs,
    KeepsAlive,
    BreaksOff,
}

/// Holds replies back until the test opens it. Clones are the same gate.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<AtomicBool>);

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the held replies through, and all later ones.
    pub fn open(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub(super) fn is_open(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

impl Reply {
    /// The default script: [`SUMMARY`] for a summariser, or [`notes`](Self::notes) if it asks for them, else `Done.`
    pub fn usual(request: &Request) -> Self {
        match request.is_summary() {
            true if request.system.contains("hand-over notes") => Self::notes(request),
            true => Self::text(SUMMARY),
            false => Self::text("Done."),
        }
    }

    /// [`SUMMARY`] after a chapter of notes, which differs from request to request as a real one would.
    pub fn notes(request: &Request) -> Self {
        let mark = BuildHasherDefault::<DefaultHasher>::new().hash_one(request.json.to_string());
        let work = "read what was asked for, changed what had to be changed, and left all the rest as it was found";
        Self::text(format!("## Work\n- In stretch {mark:020} of the session the agent {work}.\n\n{SUMMARY}"))
    }

    /// Text, which may be empty.
    pub fn text(text: impl Into<String>) -> Self {
        Self::default().and_text(text)
    }

    /// Thinking.
    pub fn thinking(text: &str) -> Self {
        Self { parts: vec![Part::Thinking(text.into())], ..Self::default() }
    }

    /// A tool call.
    pub fn tool(name: &str, arguments: Value) -> Self {
        Self::default().and_tool(name, arguments)
    }

    /// `step(0)` to `step(count - 1)` after each user message, then [`usual`](Self::usual); see [`Request::step`].
    pub fn steps(request: &Request, count: usize, step: impl FnOnce(usize) -> Self) -> Self {
        if request.is_summary() || request.step() >= count { Self::usual(request) } else { step(request.step()) }
    }

    /// The call that the user's prompt spells out as `[tool, arguments]`, or else [`usual`](Self::usual).
    pub fn as_prompted(request: &Request) -> Self {
        match request.last().text.parse::<Value>() {
            Ok(call) if request.last().role == "user" => Self::tool(call[0].as_str().expect("a name"), call[1].clone()),
            _ => Self::usual(request),
        }
    }

    /// An HTTP error.
    pub fn error(status: u16, message: &str) -> Self {
        Self { error: Some((status, message.to_owned())), ..Self::default() }
    }

    /// The error for a request that exceeds the window, which Pi recognises.
    pub fn overflow() -> Self {
        Self::error(400, "Your input exceeds the context window of this model.")
    }

    /// No answer, until Pi hangs up.
    pub fn hang() -> Self {
        Self::default().held(&Gate::new())
    }

    /// A classifier's answers. `answer` gets each question's id and definition, and gives the name of a choice, the
    /// probability of yes, a score, or else the whole answer as an object.
    pub fn classify(request: &Request, mut answer: impl FnMut(&str, &Value) -> Value) -> Self {
        let questions = request.json["questions"].as_object().expect("a request to a classifier");
        let answers = questions.iter().map(|(id, question)| {
            let wire = match answer(id, question) {
                Value::String(it) => {
                    json!({"type": "choice", "probabilities": {&it: 1}, "choice": it, "confidence": 1})
                }
                Value::Number(it) if question["type"] == "score" => {
                    json!({"type": "score", "score": it, "confidence": 1})
                }
                Value::Number(it) => json!({"type": "noul", "noul": it}),
                whole => whole,
            };
            (id.clone(), wire)
        });
        Self { answers: Some(answers.collect::<Map<_, _>>().into()), ..Self::default() }
    }

    /// More text, streamed as a chunk of its own.
    pub fn and_text(mut self, text: impl Into<String>) -> Self {
        self.parts.push(Part::Text(text.into()));
        self
    }

    /// One more tool call.
    pub fn and_tool(self, name: &str, arguments: Value) -> Self {
        self.and_tool_with_id("", name, arguments)
    }

    /// The same under this id. Other calls are numbered across all the providers of a process.
    pub fn and_tool_with_id(mut self, id: &str, name: &str, arguments: Value) -> Self {
        self.parts.push(Part::Call { id: id.into(), name: name.into(), arguments });
        self
    }

    /// Any finish reason, such as `length` or `content_filter`.
    pub fn finish(self, reason: &str) -> Self {
        Self { finish: Some(reason.to_owned()), ..self }
    }

    /// Reports this usage in place of the real sizes.
    pub fn usage(self, input: usize, output: usize) -> Self {
        Self { usage: Some((input, output)), ..self }
    }

    /// Waits before it answers.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Waits after each chunk.
    pub fn paced(self, pace: Duration) -> Self {
        Self { pace, ..self }
    }

    /// Answers once the gate is open.
    pub fn held(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Sends its chunks and then nothing, until Pi hangs up.
    pub fn then_hang(self) -> Self {
        Self { ending: Ending::Hangs, ..self }
    }

    /// Sends its chunks and then only keep-alives, until Pi hangs up. `Reply::default()` has no chunks.
    pub fn then_keep_alive(self) -> Self {
        Self { ending: Ending::KeepsAlive, ..self }
    }

    /// Spends this much output on thinking first. If that reaches the request's cap, nothing else comes.
    pub fn after_thinking(self, tokens: usize) -> Self {
        Self { thinking_tokens: tokens, ..self }
    }

    /// The `Retry-After` header of an error.
    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// Sends its chunks and closes the connection, with no finish reason.
    pub fn then_disconnect(self) -> Self {
        Self { ending: Ending::BreaksOff, ..self }
    }

    pub(super) fn classification(&self, request: &Request) -> Value {
        let (input, output) = self.usage.unwrap_or((request.tokens, 0));
        json!({"answers": self.answers, "usage": {"input_tokens": input, "output_tokens": output}})
    }
}

impl Part {
    /// As a chunk of chat completions, after so many calls.
    pub(super) fn delta(&self, calls: usize) -> Value {
        match self {
            Self::Text(text) => json!({"content": text}),
            Self::Thinking(text) => json!({"reasoning_content": text}),
            Self::Call { id, name, arguments } => {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                json!({"tool_calls": [{"index": calls, "id": id, "type": "function", "function": function}]})
            }
        }
    }
}
