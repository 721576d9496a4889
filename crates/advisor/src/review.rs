//! What `/advisor review` sends: a digest of the work so far, and the latest turn.

use std::borrow::Cow;

use checkpoint::{Budget, History, Options, handoff};
use mask::mask;
use pi_common::host::{Context, Data, Pi};
use pi_common::reply::text_of;
use pi_session::{Entries, Entry};

use crate::prompts;

/// The most of one text, one call's arguments and one result, and of the whole latest turn.
const MOST_SPEECH_BYTES: usize = 8_000;
const MOST_TOOL_BYTES: usize = 3_000;
const MOST_TURN_BYTES: usize = 48_000;
/// Pi may draw and take keys this often while a long session is indexed.
const SLICE_MS: f64 = 20.0;

/// Pi's entries, each copied only when it is read.
struct Branch(Vec<Data>);

/// The message for an advisor with this window, masked. `None` if nothing has been said yet.
pub async fn message(pi: &dyn Pi, ctx: &dyn Context, question: &str, window: usize) -> Option<String> {
    // A token is rarely less than two bytes, so the turn takes half of the window at the very most.
    let turn = latest_turn(&ctx.messages(), MOST_TURN_BYTES.min(window))?;
    let branch = Branch(ctx.branch().items());
    let (mut history, mut paused) = (History::new(&ctx.cwd()), pi.clock());
    for position in 0..branch.len() {
        history.push(&branch.get(position));
        if pi.clock() - paused > SLICE_MS {
            pi.pause().await;
            paused = pi.clock();
        }
    }
    let options = Options { budget: Budget::for_window(window), ..Options::new(history.len()) };
    let digest = checkpoint::render(&history, &branch, &options).summary;
    // What stands before its first heading is for an agent that has the recall tool.
    let (digest, question) = (mask(&digest[digest.find("\n#").unwrap_or(0)..]), mask(question));
    // Pins may exceed the digest's budget.
    let digest = ends(&digest, window * 3 / 2);
    Some(format!(
        "{}\n\n# The work so far{digest}\n\n# The latest turn\n{turn}\n\n# The question\n{question}",
        prompts::REVIEW
    ))
}

/// From the user's last message on, as the agent sees it. The oldest steps go first when room runs out.
fn latest_turn(messages: &[Data], most_bytes: usize) -> Option<String> {
    let start = messages.iter().rposition(|message| message.has("role", "user"));
    let request = start.map(|start| step(&messages[start], most_bytes / 2)).unwrap_or_default();
    let (mut steps, mut room) = (Vec::new(), most_bytes.saturating_sub(request.len()));
    for text in messages[start.map_or(0, |start| start + 1)..].iter().rev().map(|it| step(it, most_bytes / 4)) {
        let Some(left) = room.checked_sub(text.len()) else {
            steps.push("[Earlier steps are left out.]\n".into());
            break;
        };
        room = left;
        steps.push(text);
    }
    let turn: String = [request].into_iter().chain(steps.into_iter().rev()).collect();
    let is_compacted = messages.iter().any(|message| message.has("role", "compactionSummary"));
    (!turn.is_empty() || is_compacted).then(|| turn.trim_end().into())
}

/// Thinking, images, `!` commands and other extensions' messages are left out. Each text is masked before it is cut.
fn step(message: &Data, most_bytes: usize) -> String {
    let quoted = |title: &str, text: &str, most: usize| match text.trim() {
        "" => String::new(),
        text => format!("{title}:\n  {}\n", ends(&mask(text), most.min(most_bytes)).replace('\n', "\n  ")),
    };
    let name = |data: &Data, key| pi_common::text::label(&data.get(key).text().unwrap_or_default());
    match message.get("role").text().as_deref() {
        Some("user") => quoted("User", &text_of(message), MOST_SPEECH_BYTES),
        Some("toolResult") => {
            let kind = if message.get("isError").json() == true { "Error" } else { "Result" };
            quoted(&format!("{kind} of {}", name(message, "toolName")), &text_of(message), MOST_TOOL_BYTES)
        }
        Some("assistant") => {
            let calls = message.get("content").items().into_iter().filter(|block| block.has("type", "toolCall"));
            let calls = calls.map(|call| {
                quoted(
                    &format!("Call of {}", name(&call, "name")),
                    &arguments(&call.get("arguments").json()),
                    MOST_TOOL_BYTES,
                )
            });
            [quoted("Agent", &text_of(message), MOST_SPEECH_BYTES)].into_iter().chain(calls).collect()
        }
        _ => String::new(),
    }
}

/// As lines and not as JSON, whose escapes would hide a credential from the mask.
fn arguments(value: &serde_json::Value) -> String {
    use serde_json::Value;
    let lines: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| format!("{key}: {}", arguments(value))).collect(),
        Value::Array(items) => items.iter().map(arguments).collect(),
        Value::String(text) => return text.clone(),
        other => return other.to_string(),
    };
    lines.join("\n")
}

/// The start and the end of a text that is too long.
fn ends(text: &str, most_bytes: usize) -> Cow<'_, str> {
    if text.len() <= most_bytes {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(most_bytes / 2), text.ceil_char_boundary(text.len() - most_bytes / 2));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

impl Entries for Branch {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Cow<'_, Entry> {
        let mut entry = self.0[index].entry();
        let is_link = |at: usize| self.0.get(at).is_some_and(|entry| entry.has("customType", handoff::CUSTOM_TYPE));
        if is_link(index + 1) {
            handoff::hide_title(&mut entry.body);
        } else if index.checked_sub(1).is_some_and(is_link) {
            handoff::carry_whole(&mut entry.body);
        }
        Cow::Owned(entry)
    }
}
