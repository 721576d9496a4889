//! The `session_recall` tool.

use std::cell::{Cell, RefCell};

use checkpoint::recall::across::LastHits;
use checkpoint::recall::{Answer, DESCRIPTION, Index, NAME, OUTPUT_TOKENS, PROJECT_DESCRIPTION, Params, Passage};
use pi_common::host::{Context, Part, Pi, Subject, ToolCall};
use pi_common::text::shorten;
use pi_common::view::{Row, Style};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::project;
use crate::config::settings::RecallScope;
use crate::session::Branch;
use crate::state::State;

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
    project_hits: RefCell<LastHits>,
    offered: Cell<Option<(bool, RecallScope)>>,
}

impl Recall {
    /// Offers the tool or withdraws it, unless another extension has its name. Only a change of plan does so, so that
    /// a user who turns the tool off is not overruled.
    pub fn offer(&self, pi: &dyn Pi, scope: RecallScope, is_needed: bool) {
        let wanted = is_needed || scope == RecallScope::Project;
        let before = self.offered.replace(Some((wanted, scope)));
        if before == Some((wanted, scope)) {
            return;
        }
        let definition = definition(scope);
        let tools = pi.tools().items();
        let Some(tool) = tools.iter().find(|tool| tool.has("name", NAME)) else {
            return if wanted {
                pi.register_tool(definition)
            };
        };
        if !tool.has("description", DESCRIPTION) && !tool.has("description", PROJECT_DESCRIPTION) {
            return;
        }
        let mut active = pi.active_tools();
        if before.is_none_or(|(was_wanted, _)| was_wanted != wanted) {
            active.retain(|name| name != NAME);
            active.extend(wanted.then(|| NAME.into()));
        }
        if tool.get("description").json() != definition["description"] {
            pi.register_tool(definition);
        }
        pi.set_active_tools(&active);
    }

    pub async fn answer(&self, state: &State, call: &ToolCall, ctx: &dyn Context) -> Value {
        let answer = self.look_up(state, call, ctx).await;
        let branch = &*state.session.branch();
        let texts = |text: String| {
            let texts = [Some(text), branch.missing_parent().map(missing_parent)].into_iter().flatten();
            texts.map(|text| json!({"type": "text", "text": text}))
        };
        match answer {
            Ok(answer) => {
                let images = answer.images.iter().flat_map(|&position| images_at(branch, position)).take(MOST_IMAGES);
                let content: Vec<_> = texts(answer.text.clone()).chain(images).collect();
                json!({"content": content, "details": Found::of(&answer)})
            }
            Err(error) => json!({"content": texts(error).collect::<Vec<_>>(), "details": {}, "isError": true}),
        }
    }

    async fn look_up(&self, state: &State, call: &ToolCall, ctx: &dyn Context) -> Result<Answer, String> {
        let State { pi, session, .. } = state;
        let params = Params::from_json(&call.arguments.json()).map_err(|error| error.to_string())?;
        let window = ctx.model().and_then(|model| model.context_window).filter(|&window| window > 0);
        let budget = window.map_or(OUTPUT_TOKENS, |window| (window / 8).min(OUTPUT_TOKENS as u64) as usize);
        if params.reaches_project(|id| ctx.entry(id).is_some()) {
            if !state.plan(ctx).is_ok_and(|plan| plan.recall == RecallScope::Project) {
                return Err(
                    "other sessions are closed; the user opens them with /compaction-model recall project".into()
                );
            }
            let mut hits = self.project_hits.borrow().clone();
            let answer = project::answer(&**pi, ctx, call.signal.as_deref(), &params, budget, &mut hits).await;
            self.project_hits.replace(hits);
            return answer;
        }
        // The first search indexes the session, which must not hold up Pi.
        while !params.query.is_empty() && !self.advance(&*session.sync(ctx).await) {
            pi.pause().await;
        }
        let branch = &*session.sync(ctx).await;
        self.index.borrow_mut().answer(&branch.history, branch, &params, budget).map_err(|error| error.to_string())
    }

    fn advance(&self, branch: &Branch) -> bool {
        self.index.borrow_mut().advance(&branch.history, branch, SLICE_BYTES)
    }
}

impl Found {
    fn of(answer: &Answer) -> Self {
        let line = |passage: &Passage| {
            let first = passage.text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
            // That of another session starts with its time.
            let width = if passage.id.contains(':') { 44 } else { 30 };
            [shorten(&passage.source, width), shorten(first, 160)]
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

fn definition(scope: RecallScope) -> Value {
    let (description, snippet, parameters) = match scope {
        RecallScope::Session => {
            (DESCRIPTION, "Search or reopen earlier parts of this session, compacted ones included", Params::schema())
        }
        RecallScope::Project => (
            PROJECT_DESCRIPTION,
            "Search or reopen earlier parts of this session, and this project's earlier sessions",
            Params::project_schema(),
        ),
    };
    json!({
        "name": NAME,
        "label": "Recall",
        "description": description,
        "promptSnippet": snippet,
        "parameters": parameters,
        // Without it, Codex's models fill in every optional argument.
        "constrainedSampling": {"type": "json_schema", "strict": "prefer"},
    })
}

/// Says that a session which this one was handed off from cannot be read.
pub fn missing_parent(path: &str) -> String {
    format!(
        "An earlier session is missing, damaged or too many hand-offs back, so session_recall cannot reach all of it: {path}. Its checkpoint still holds."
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
        let title = if subject.data.has("scope", "project") { "recall in project " } else { "recall " };
        return vec![Row::Wrapped(vec![Style::ToolTitle.label(title), Style::Accent.label(&words.join(" "))])];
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
