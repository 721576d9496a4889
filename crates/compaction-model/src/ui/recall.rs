//! The `session_recall` tool.

use std::cell::{Cell, RefCell};

use checkpoint::recall::{Answer, DESCRIPTION, Index, NAME, OUTPUT_TOKENS, Params};
use pi_common::host::{Context, Part, Pi, Subject};
use pi_common::view::{Row, Style};
use serde_json::{Value, json};

use crate::session::{Branch, Session};

const MOST_IMAGES: usize = 4;
const COLLAPSED_LINES: usize = 6;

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

    pub async fn answer(&self, _pi: &dyn Pi, session: &Session, arguments: &Value, ctx: &dyn Context) -> Value {
        let branch = &*session.sync(ctx).await;
        let window = ctx.model().and_then(|model| model.context_window).filter(|&window| window > 0);
        let budget = window.map_or(OUTPUT_TOKENS, |window| (window / 8).min(OUTPUT_TOKENS as u64) as usize);
        let search = |params| self.index.borrow_mut().answer(&branch.history, branch, &params, budget);
        match Params::from_json(arguments).and_then(search) {
            Ok(Answer { text, images, .. }) => {
                let images = images.into_iter().flat_map(|position| images_at(branch, position)).take(MOST_IMAGES);
                let content: Vec<_> = [json!({"type": "text", "text": text})].into_iter().chain(images).collect();
                json!({"content": content, "details": {}})
            }
            Err(error) => {
                json!({"content": [{"type": "text", "text": error.to_string()}], "details": {}, "isError": true})
            }
        }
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
    if subject.expanded {
        return vec![Row::Wrapped(vec![Style::ToolOutput.lines(&text)])];
    }
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut rows: Vec<_> =
        lines.clone().take(COLLAPSED_LINES).map(|line| Row::Clipped(vec![Style::ToolOutput.label(line)])).collect();
    let more = lines.count() - rows.len();
    rows.extend((more > 0).then(|| Row::Clipped(vec![Style::Muted.label(&format!("… {more} more lines"))])));
    rows
}
