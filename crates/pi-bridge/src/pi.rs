//! Pi's extension API.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use pi_common::host::{CompactionSettings, Data, Foreign, OnCrash, Pi, RequestSettings, Signal, Task, Thrown, Tree};
use pi_common::models::{Level, Model};
use pi_common::settings::FileSystem;
use serde_json::{Value, json};

use crate::files::{NodeFiles, io_error};
use crate::foreign::JsSignal;
use crate::js::{Js, args};
use crate::runtime::{Callback, host, spawn};

pub struct JsPi {
    host: Js,
    api: Js,
    sdk: Js,
}

impl JsPi {
    pub fn new() -> Self {
        let host = host();
        Self { api: host.at("pi"), sdk: host.at("sdk"), host }
    }

    fn act(&self, method: &str, arguments: &[Js]) -> Result<(), Thrown> {
        self.api.try_call(method, arguments).map(drop).map_err(Js::thrown)
    }

    /// A full disk leaves half a line. Pi would join its next entry to that, and at its next start lose that entry
    /// and with it all that came before.
    fn append(&self, method: &str, arguments: &[Js]) -> Result<(), Thrown> {
        self.act(method, arguments).inspect_err(|_| drop(self.host.try_call("dropTornLine", args![])))
    }
}

#[async_trait(?Send)]
impl Pi for JsPi {
    fn register_command(&self, name: &str, description: &str) {
        self.host.call("registerCommand", args![name, description]);
    }

    fn register_tool(&self, definition: Value) {
        self.host.call("registerTool", args![definition]);
    }

    fn register_hidden_tool(&self, definition: Value) {
        self.host.call("registerHiddenTool", args![definition]);
    }

    fn offer_tools(&self, on: bool) {
        self.host.call("offerTools", args![on]);
    }

    fn register_flag_if_given(&self, name: &str, description: &str) {
        self.host.call("registerFlagIfGiven", args![name, description]);
    }

    fn register_entry_view(&self, custom_type: &str) {
        self.host.call("registerEntryView", args![custom_type]);
    }

    fn subscribe(&self, event: &str, on_crash: OnCrash) {
        self.host.call("subscribe", args![event, Js::of(&on_crash)]);
    }

    fn subscribe_once_used(&self, event: &str) {
        self.host.call("subscribeOnceUsed", args![event]);
    }

    fn subscribe_if_file(&self, event: &str, name: &str) {
        self.host.call("subscribeOnceUsed", args![event, name]);
    }

    fn watch_payloads(&self, on: bool) {
        self.host.call("watchPayloads", args![on]);
    }

    fn unsubscribe(&self, event: &str) {
        self.host.call("unsubscribe", args![event]);
    }

    fn flag(&self, name: &str) -> Option<String> {
        self.api.call("getFlag", args![name]).text()
    }

    fn command_line(&self) -> Vec<String> {
        self.host.at("argv").read().unwrap_or_default()
    }

    fn tools(&self) -> Data {
        self.api.call("getAllTools", args![]).data()
    }

    fn commands(&self) -> Data {
        self.api.call("getCommands", args![]).data()
    }

    fn active_tools(&self) -> Vec<String> {
        self.api.call("getActiveTools", args![]).read().unwrap_or_default()
    }

    fn set_active_tools(&self, names: &[String]) {
        self.api.call("setActiveTools", args![Js::of(&names)]);
    }

    fn compaction_settings(&self, model: Option<&Model>) -> Result<CompactionSettings, Thrown> {
        let model = model.map(|model| json!({"provider": model.provider, "id": model.id}));
        let settings = self.host.try_call("compactionSettings", args![model]).map_err(Js::thrown)?;
        settings.read().ok_or_else(Thrown::default)
    }

    fn lower_threshold(&self) -> bool {
        self.host.call("lowerThreshold", args![]).is_true()
    }

    fn restore_threshold(&self) {
        self.host.call("restoreThreshold", args![]);
    }

    async fn announce_compaction(&self, entry: &Data) {
        let _ = self.host.call_async("announceCompaction", args![entry]).await;
    }

    fn settings(&self) -> Data {
        self.api.call("getSettings", args![]).data()
    }

    fn request_settings(&self) -> RequestSettings {
        let settings = self.sdk.at("SettingsManager").call("inMemory", args![&self.settings()]);
        let get = |getter| settings.call(getter, args![]);
        RequestSettings {
            transport: get("getTransport").string(),
            thinking_budgets: get("getThinkingBudgets").json(),
            idle_timeout_ms: get("getHttpIdleTimeoutMs").0.as_f64().unwrap_or_default(),
            provider_timeout_ms: get("getProviderRetrySettings").at("timeoutMs").0.as_f64(),
            websocket_connect_timeout_ms: get("getWebSocketConnectTimeoutMs").whole(),
            retry: get("getRetrySettings").read().unwrap_or_default(),
        }
    }

    fn thinking_level(&self) -> Level {
        self.api.call("getThinkingLevel", args![]).read().unwrap_or_default()
    }

    fn set_thinking_level(&self, level: Level) {
        self.api.call("setThinkingLevel", args![level.name()]);
    }

    fn append_entry(&self, custom_type: &str, data: Value) -> Result<(), Thrown> {
        self.append("appendEntry", args![custom_type, data])
    }

    fn append_usage(&self, record: Value) -> Result<(), Thrown> {
        self.append("appendUsage", args![record])
    }

    fn send_message(&self, message: Value) -> Result<(), Thrown> {
        self.act("sendMessage", args![message, json!({"triggerTurn": false})])
    }

    fn agent_dir(&self) -> String {
        self.sdk.call("getAgentDir", args![]).string()
    }

    fn files(&self) -> Rc<dyn FileSystem> {
        Rc::new(NodeFiles(self.host.at("files")))
    }

    fn tree(&self) -> Rc<dyn Tree> {
        Rc::new(NodeFiles(self.host.at("files")))
    }

    async fn read_json_lines(&self, path: &str) -> std::io::Result<Vec<Data>> {
        Ok(self.host.at("files").call_async("readJsonLines", args![path]).await.map_err(io_error)?.items())
    }

    async fn queue_file_change(&self, path: &str, work: Box<dyn FnOnce()>) -> Result<(), Thrown> {
        let work = Cell::new(Some(work));
        let callback = Callback::new(move |_| work.take().map(|work| work()).is_some().into());
        let queued = self.sdk.call_async("withFileMutationQueue", args![path, callback.function()]).await;
        queued.map(drop).map_err(Js::thrown)
    }

    fn log(&self, line: &str) {
        self.host.call("log", args![line]);
    }

    fn print(&self, line: &str) {
        self.host.call("print", args![line]);
    }

    fn clock(&self) -> f64 {
        self.host.call("clock", args![]).0.as_f64().unwrap_or_default()
    }

    fn now(&self) -> u64 {
        js_sys::Date::now() as u64
    }

    async fn sleep(&self, milliseconds: f64) {
        let _ = self.host.call_async("sleep", args![milliseconds]).await;
    }

    async fn sleep_alive(&self, milliseconds: f64) {
        let _ = self.host.call_async("sleepAlive", args![milliseconds]).await;
    }

    async fn pause(&self) {
        let _ = self.host.call_async("pause", args![]).await;
    }

    fn spawn(&self, task: Task<'static, ()>) {
        spawn(task);
    }

    fn new_signal(&self) -> Rc<dyn Signal> {
        let controller = self.host.call("newController", args![]);
        Rc::new(JsSignal { signal: controller.at("signal"), controller })
    }

    fn remember(&self, value: Value) {
        self.host.call("remember", args![value]);
    }

    fn remembered(&self) -> Value {
        self.host.call("remembered", args![]).json()
    }

    fn data(&self, value: Value) -> Data {
        Js::from(value).data()
    }

    fn assign(&self, target: &Data, key: &str, value: Data) {
        let _ = js_sys::Reflect::set(&Js::from(target).0, &key.into(), &Js::from(&value).0);
    }

    fn list(&self, items: Vec<Data>) -> Data {
        Js::list(&items.iter().map(Js::from).collect::<Vec<_>>()).data()
    }

    fn fuzzy(&self, query: &str, texts: &[String]) -> Vec<usize> {
        self.host.call("fuzzy", args![query, Js::of(&texts)]).read().unwrap_or_default()
    }

    fn wrap(&self, text: &str, width: usize) -> Vec<String> {
        self.host.at("tui").call("wrapTextWithAnsi", args![text, width.max(1)]).each().iter().map(Js::string).collect()
    }

    fn estimate_tokens(&self, message: &Data) -> u64 {
        self.sdk.call("estimateTokens", args![message]).whole().unwrap_or_default()
    }

    fn is_overflow(&self, reply: &Data) -> bool {
        self.host.at("ai").call("isContextOverflow", args![reply]).is_true()
    }

    fn is_retryable(&self, reply: &Data) -> bool {
        self.host.at("ai").call("isRetryableAssistantError", args![reply]).is_true()
    }
}
