//! The `session_recall` tool.

use std::cell::{Cell, RefCell};

use checkpoint::recall::{Answer, DESCRIPTION, Index, NAME, OUTPUT_TOKENS, Params, Passage};
use pi_common::host::{Context, Part, Pi, Subject};
use pi_common::text::shorten;
use pi_common::view::{Row, Style};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::session::{Branch, Session};

const MOST_IMAGES: usize = 4;
const COLLAPSED_LINES: usize = 5;
/// The text that is indexed between two pauses, which takes a few milliseconds.
const SLICE_BYTES: usize = 128 << 10;

/// A result's `details`: what its row shows until it is expanded.
#[derive(Serialize, Deserialize)]
struct Found {
    matches: usize,
    opened: usize,
    /// The source and first line of the first passages.
    lines: Vec<[String; 2]>,
}

#[derive(Default)]
pub struct Recall {
    index: RefCell<Index>,
    is_offered: Cell<Option<bool>>,
}

impl Recall {
    /// Offers the tool or withdraws it, unless another extension has its name. Only a change of plan does so, so that
    /// a user who turns the tool off is not overruled.
    pub fn offer(&self, pi: &dyn Pi, wanted: bool) {
        if self.is_offered.replace(Some(wanted)) == Some(wanted) {
            return;
        }
        match pi.tools().items().iter().find(|tool| tool.has("name", NAME)) {
            None if wanted => pi.register_tool(json!({
                "name": NAME,
                "label": "Recall",
                "description": DESCRIPTION,
                "promptSnippet": "Search or reopen earlier parts of this session, compacted ones included",
                "parameters": Params::schema(),
                // Without it, Codex's models fill in every optional argument.
                "constrainedSampling": {"type": "json_schema", "strict": "prefer"},
            })),
            Some(tool) if tool.has("description", DESCRIPTION) => {
                let mut active = pi.active_tools();
                active.retain(|name| name != NAME);
                active.extend(wanted.then(|| NAME.into()));
                pi.set_active_tools(&active);
            }
            _ => {}
        }
    }

    pub async fn answer(&self, pi: &dyn Pi, session: &Session, arguments: &Value, ctx: &dyn Context) -> Value {
        let params = Params::from_json(arguments);
        // The first search indexes the session, which must not hold up Pi.
        while params.as_ref().is_ok_and(|params| !params.query.is_empty()) && !self.advance(&*session.sync(ctx).await) {
            pi.pause().await;
        }
        let branch = &*session.sync(ctx).await;
        let window = ctx.model().and_then(|model| model.context_window).filter(|&window| window > 0);
        let budget = window.map_or(OUTPUT_TOKENS, |window| (window / 8).min(OUTPUT_TOKENS as u64) as usize);
        let text = |text: String| json!({"type": "text", "text": text});
        match params.and_then(|params| self.index.borrow_mut().answer(&branch.history, branch, &params, budget)) {
            Ok(answer) => {
                let images = answer.images.iter().flat_map(|&position| images_at(branch, position)).take(MOST_IMAGES);
                let texts =
                    [Some(answer.text.clone()), branch.missing_parent().map(missing_parent)].into_iter().flatten();
                json!({"content": texts.map(text).chain(images).collect::<Vec<_>>(), "details": Found::of(&answer)})
            }
            Err(error) => {
                let texts =
                    [Some(error.to_string()), branch.missing_parent().map(missing_parent)].into_iter().flatten();
                json!({"content": texts.map(text).collect::<Vec<_>>(), "details": {}, "isError": true})
            }
        }
    }

    fn advance(&self, branch: &Branch) -> bool {
        self.index.borrow_mut().advance(&branch.history, branch, SLICE_BYTES)
    }
}

impl Found {
    fn of(answer: &Answer) -> Self {
        let line = |passage: &Passage| {
            let first = passage.text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
            [shorten(&passage.source, 30), shorten(first, 160)]
        };
        let opened = answer.passages.iter().filter(|passage| passage.is_opened).count();
        Self {
            matches: answer.matches,
            opened,
            lines: answer.passages.iter().take(COLLAPSED_LINES).map(line).collect(),
        }
    }

    fn rows(&self) -> Vec<Row> {
        let total = match (self.matches, self.opened) {
            (0, 0) => "no match".into(),
            (0, opened) => format!("{opened} opened"),
            (1, _) => "1 entry matches".into(),
            (matches, _) => format!("{matches} entries match"),
        };
        let row = |[source, text]: &[String; 2]| {
            Row::Clipped(vec![Style::Muted.label(&format!("{source}: ")), Style::ToolOutput.label(text)])
        };
        self.lines.iter().map(row).chain([Row::Clipped(vec![Style::Muted.label(&total)])]).collect()
    }
}

/// Says that a session which this one was handed off from cannot be read.
pub fn missing_parent(path: &str) -> String {
    format!(
        "An earlier session is missing or changed, so session_recall cannot reach it: {path}. Its checkpoint still holds."
    )
}

/// None of an entry that someone else has edited: its original is hidden.
fn images_at(branch: &Branch, position: usize) -> Vec<Value> {
    if branch.history.edits().iter().any(|edit| edit.target == position && !edit.is_ours) {
        return Vec::new();
    }
    let blocks = branch.raw(position).get("message").get("content").items();
    blocks.iter().filter(|block| block.has("type", "image")).map(|block| block.json()).collect()
}

pub fn draw(subject: &Subject) -> Vec<Row> {
    if subject.part == Part::Call {
        let ids = subject.data.get("expand").items();
        let words: Vec<_> = [subject.data.get("query")].iter().chain(&ids).filter_map(|word| word.text()).collect();
        return vec![Row::Wrapped(vec![Style::ToolTitle.label("recall "), Style::Accent.label(&words.join(" "))])];
    }
    let text = subject.data.get("content").get("0").get("text").text().unwrap_or_default();
    match subject.data.get("details").parse::<Found>() {
        Some(found) if !subject.expanded => found.rows(),
        None if !subject.expanded => {
            vec![Row::Head(vec![Style::ToolOutput.lines(&text)], COLLAPSED_LINES, Style::Muted.label("…"))]
        }
        _ => vec![Row::Wrapped(vec![Style::ToolOutput.lines(&text)])],
    }
}
