//! Pi's context of one event, command or tool call.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use pi_common::host::{Catalog, Context, Data, Foreign, Mode, NewEntry, NewSession, Severity, Signal, Thrown};
use pi_common::models::{Model, Selection};
use pi_common::view::{Flow, Screen, Window};
use serde_json::{Value, json};

use crate::catalog::{JsCatalog, model};
use crate::js::{Js, args};
use crate::paint::Painter;
use crate::runtime::{Callback, host};

pub struct JsContext(pub Js);

impl JsContext {
    fn session(&self, method: &str, arguments: &[Js]) -> Js {
        self.0.at("sessionManager").call(method, arguments)
    }

    async fn ask(&self, dialog: &str, arguments: &[Js]) -> Option<String> {
        self.0.at("ui").call_async(dialog, arguments).await.ok()?.text()
    }
}

#[async_trait(?Send)]
impl Context for JsContext {
    fn mode(&self) -> Mode {
        match self.0.at("mode").string().as_str() {
            _ if !self.0.at("hasUI").is_true() => Mode::NoUi,
            "tui" => Mode::Tui,
            _ => Mode::Rpc,
        }
    }

    fn is_printed_command(&self) -> bool {
        self.0.at("mode").string() == "print" && !self.0.at("waitForIdle").is_absent()
    }

    fn session_id(&self) -> String {
        self.session("getSessionId", args![]).string()
    }

    fn session_file(&self) -> Option<String> {
        self.session("getSessionFile", args![]).text()
    }

    fn session_name(&self) -> Option<String> {
        self.session("getSessionName", args![]).text()
    }

    fn cwd(&self) -> String {
        self.0.at("cwd").string()
    }

    fn is_project_trusted(&self) -> bool {
        self.0.call("isProjectTrusted", args![]).is_true()
    }

    fn project_needed_trust(&self) -> bool {
        host().call("neededTrust", args![]).is_true()
    }

    fn has_saved_trust(&self) -> bool {
        host().call("savedTrust", args![self.cwd()]).is_true()
    }

    fn is_idle(&self) -> bool {
        self.0.call("isIdle", args![]).is_true() && !self.0.call("hasPendingMessages", args![]).is_true()
    }

    async fn wait_for_idle(&self) {
        let _ = self.0.call_async("waitForIdle", args![]).await;
    }

    fn signal(&self) -> Option<Rc<dyn Signal>> {
        self.0.at("signal").signal()
    }

    fn catalog(&self) -> Rc<dyn Catalog> {
        Rc::new(JsCatalog(self.0.at("modelRegistry")))
    }

    fn model(&self) -> Option<Model> {
        self.0.at("model").present().as_ref().map(model)
    }

    async fn set_model(&self, model: &Selection) -> bool {
        let found = self.0.at("modelRegistry").call("find", args![model.provider.as_str(), model.model.as_str()]);
        host().at("pi").call_async("setModel", &[found]).await.is_ok_and(|is_set| is_set.is_true())
    }

    fn scoped_models(&self) -> Vec<Model> {
        self.0.at("scopedModels").each().iter().map(|scoped| model(&scoped.at("model"))).collect()
    }

    fn take_payloads(&self) -> Vec<Data> {
        host().call("takePayloads", args![self.0.clone()]).items()
    }

    fn system_prompt(&self) -> String {
        self.0.call("getSystemPrompt", args![]).string()
    }

    fn context_usage(&self) -> (Option<u64>, Option<u64>) {
        let usage = self.0.call("getContextUsage", args![]);
        (usage.at("tokens").whole(), usage.at("contextWindow").whole())
    }

    fn leaf(&self) -> Option<Data> {
        self.session("getLeafEntry", args![]).present().map(Js::data)
    }

    fn entry(&self, id: &str) -> Option<Data> {
        self.session("getEntry", args![id]).present().map(Js::data)
    }

    fn branch(&self) -> Data {
        self.session("getBranch", args![]).data()
    }

    fn entries(&self, skip: usize, most: usize) -> Vec<Data> {
        self.session("getEntries", args![]).call("slice", args![skip, skip + most]).items()
    }

    fn custom_data(&self, custom_type: &str) -> Vec<Data> {
        host().call("customData", args![self.0.clone(), custom_type]).items()
    }

    fn project(&self, extra: Vec<Value>) -> Data {
        let entries = self.session("getBranch", args![]).call("concat", args![Js::of(&extra)]);
        host().at("sdk").call("buildSessionProjection", &[entries]).at("entries").data()
    }

    fn cut_point(&self, start: usize, keep_tokens: u64) -> Option<usize> {
        let entries = self.session("getBranch", args![]);
        let cut = host()
            .at("sdk")
            .call("findCutPoint", args![entries.clone(), start, entries.at("length"), keep_tokens as f64]);
        cut.at("firstKeptEntryIndex").read()
    }

    fn messages(&self) -> Vec<Data> {
        self.session("buildSessionProjection", args![]).at("messages").items()
    }

    async fn execute_tool(&self, name: &str, arguments: Value, signal: &dyn Signal) -> Result<Data, Thrown> {
        let options = Js::default().with("signal", signal.data());
        self.0.call_async("executeTool", args![name, arguments, &options]).await.map(Js::data).map_err(Js::thrown)
    }

    async fn compact(&self, instructions: Option<&str>) -> Result<(), Thrown> {
        host().call_async("compact", args![self.0.clone(), instructions]).await.map(drop).map_err(Js::thrown)
    }

    async fn new_session(&self, session: NewSession) -> Result<bool, Thrown> {
        let NewSession { parent, entries, notice, editor_text, prompt, if_unsaved } = session;
        let is_saved = Rc::new(Cell::new(false));
        let (was_saved, way_back) = (is_saved.clone(), parent.clone());
        // If this threw, Pi would be left with no session.
        let setup = Callback::new(move |manager| {
            is_saved.set(entries.iter().all(|entry| append(&manager[0], entry).is_ok()));
            if !is_saved.get() {
                let _ = host().at("files").try_call("remove", &[manager[0].call("getSessionFile", args![])]);
            }
            Js::default()
        });
        let back_again = Callback::new(move |ctx| ctx[0].at("ui").call("notify", args![if_unsaved.as_str(), "error"]));
        let with_session = Callback::new(move |ctx| {
            if !was_saved.get() {
                let options = Js::default().with("withSession", back_again.function().data());
                return ctx[0].call("switchSession", args![way_back.clone(), &options]);
            }
            let ui = ctx[0].at("ui");
            notice.iter().for_each(|text| _ = ui.call("notify", args![text.as_str(), "info"]));
            editor_text.iter().for_each(|text| _ = ui.call("setEditorText", args![text.as_str()]));
            prompt.as_deref().map(|text| ctx[0].call("sendUserMessage", args![text])).into()
        });
        let options = Js::default()
            .with("parentSession", Js::from(parent).data())
            .with("setup", setup.function().data())
            .with("withSession", with_session.function().data());
        let outcome = self.0.call_async("newSession", args![&options]).await.map_err(Js::thrown)?;
        Ok(!outcome.at("cancelled").is_true())
    }

    fn set_status(&self, key: &str, text: Option<&str>) {
        self.0.at("ui").call("setStatus", args![key, text.map(pi_common::text::label)]);
    }

    fn notify(&self, text: &str, severity: Severity) -> Result<(), Thrown> {
        self.0.at("ui").try_call("notify", args![text, Js::of(&severity)]).map(drop).map_err(Js::thrown)
    }

    async fn select(&self, title: &str, options: &[String]) -> Option<usize> {
        let picked = self.ask("select", args![title, Js::of(&options)]).await?;
        options.iter().position(|option| *option == picked)
    }

    async fn confirm(&self, title: &str, message: &str) -> bool {
        self.0.at("ui").call_async("confirm", args![title, message]).await.is_ok_and(|answer| answer.is_true())
    }

    async fn edit(&self, title: &str, text: &str) -> Option<String> {
        if self.mode() != Mode::Tui {
            return self.ask("editor", args![title, text]).await;
        }
        host().call_async("edit", args![self.0.clone(), title, text]).await.ok()?.text()
    }

    async fn show(&self, screen: Rc<dyn Screen>) {
        let traits = Js::of(&json!({"overlay": screen.is_overlay(), "hasPages": screen.has_pages()}));
        let (shown, opening) = (screen.clone(), screen.clone());
        let opened = Callback::new(move |window| {
            opening.opened(Rc::new(window[0].clone()));
            Js::default()
        });
        let render = Callback::new(move |frame| {
            let size = |key| frame[0].at(key).whole().unwrap_or_default() as usize;
            let painter = Painter { theme: frame[0].at("theme"), width: size("width"), input: frame[0].at("input") };
            painter.paint(shown.rows(painter.width, size("height")))
        });
        let stays_open =
            Callback::new(move |key| key[0].read().is_none_or(|key| screen.press(key) == Flow::Stay).into());
        let _ = host()
            .call_async("show", &[self.0.clone(), render.function(), stays_open.function(), opened.function(), traits])
            .await;
    }
}

fn append(manager: &Js, entry: &NewEntry) -> Result<Js, Js> {
    match entry {
        NewEntry::Compaction { summary, keeps_previous, tokens_before, details, usage } => manager.try_call(
            "appendCompaction",
            args![
                summary.as_str(),
                if *keeps_previous { manager.call("getLeafId", args![]) } else { Value::Null.into() },
                *tokens_before as f64,
                Js::of(details),
                true,
                usage.as_ref().map(Js::of)
            ],
        ),
        NewEntry::Custom { custom_type, data } => {
            manager.try_call("appendCustomEntry", args![custom_type.as_str(), Js::of(data)])
        }
        NewEntry::CustomMessage { custom_type, content, display, details } => manager.try_call(
            "appendCustomMessageEntry",
            args![custom_type.as_str(), content.as_str(), *display, Js::of(details)],
        ),
        NewEntry::Name(name) => manager.try_call("appendSessionInfo", args![name.as_str()]),
        NewEntry::User(text) => {
            let content = json!([{"type": "text", "text": text}]);
            let message = json!({"role": "user", "content": content, "timestamp": js_sys::Date::now()});
            manager.try_call("appendMessage", args![message])
        }
    }
}

impl Window for Js {
    fn redraw(&self) {
        self.call("redraw", args![]);
    }

    fn close(&self) {
        self.call("close", args![]);
    }
}
