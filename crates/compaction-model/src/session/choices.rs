//! What the user had chosen for a session that was handed off. Pi opens a new one with its defaults, which could
//! send the checkpoint to a provider that the user had turned down.

use pi_common::host::{Context, Data, Pi, Severity};
use pi_common::models::{Level, Model, Selection};
use serde::{Deserialize, Serialize};

use super::branch::newest_first;
use super::draft::OwnEntry;
use crate::config::Overrides;
use crate::report::tell;

#[derive(Serialize, Deserialize)]
pub struct Choices {
    model: Option<Selection>,
    thinking: Level,
    summariser: Overrides,
    /// The tools that Pi offers only once they are loaded, and that were.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tools: Vec<String>,
}

impl OwnEntry for Choices {
    const CUSTOM_TYPE: &str = "ferropi.choices";
}

impl Choices {
    pub fn now(pi: &dyn Pi, ctx: &dyn Context) -> Self {
        let model = ctx.model().as_ref().map(Model::selection);
        let all = pi.tools().items();
        let on_demand = all.iter().filter(|tool| tool.has("exposure", "deferred") || tool.has("exposure", "codemode"));
        let active = pi.active_tools();
        let tools = on_demand.filter_map(|tool| tool.get("name").text()).filter(|name| active.contains(name)).collect();
        Self { model, thinking: pi.thinking_level(), summariser: Overrides::read(pi), tools }
    }

    /// Makes them again, if the session has just been opened with them, and gives the tools to [load](load_tools).
    /// `None` while it is too early to tell.
    pub async fn take_over(pi: &dyn Pi, ctx: &dyn Context) -> Option<Vec<String>> {
        let mut has_begun = false;
        let is_after_the_last_message = |entry: &Data| {
            has_begun = entry.has("type", "message") || entry.has("type", "compaction");
            !has_begun
        };
        let latest: Vec<_> = newest_first(ctx).take_while(is_after_the_last_message).collect();
        let entry = latest.iter().find(|entry| entry.has("customType", Self::CUSTOM_TYPE));
        let Some(Self { model, thinking, summariser, tools }) =
            entry.and_then(|it| Self::from_data(&it.get("data").json()))
        else {
            return has_begun.then(Vec::new);
        };
        Overrides::change(pi, |overrides| *overrides = summariser);
        let has_chosen_since = latest.iter().any(|entry| entry.has("type", "model_change"));
        match model.filter(|_| !has_chosen_since) {
            Some(model) if ctx.set_model(&model).await => pi.set_thinking_level(thinking),
            Some(model) => tell(
                pi,
                ctx,
                Severity::Warning,
                &format!("The last session's model, {model}, cannot be used. See /model."),
            ),
            None => {}
        }
        Some(tools)
    }
}

/// Offers those of the tools that are registered by now. The rest stay in the list, since a server may be connecting.
pub fn load_tools(pi: &dyn Pi, waiting: &mut Vec<String>) {
    if waiting.is_empty() {
        return;
    }
    let (all, mut active) = (pi.tools().items(), pi.active_tools());
    waiting.retain(|name| !active.contains(name));
    let count = active.len();
    active.extend(waiting.extract_if(.., |name| all.iter().any(|tool| tool.has("name", name))));
    if active.len() > count {
        pi.set_active_tools(&active);
    }
}
