//! Pi as an extension sees it, and an extension as Pi sees it.

mod files;
mod request;
mod session;
mod tree;

use std::rc::Rc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::files::{FileKind, FileSystem, Stat};
pub use self::request::{RequestSettings, RetrySettings};
pub use self::session::{NewEntry, NewSession};
pub use self::tree::{Batch, Tree};
pub use crate::foreign::{Aborted, Data, Foreign, Signal, Task, Thrown, unless_aborted};
pub use crate::models::{Catalog, NativeSummary, Observer, SendRequest};
use crate::models::{Level, Model, Selection};
use crate::view::{Row, Screen};

/// An extension: the receiver of everything that it registered through [`Pi`].
///
/// The host calls `new` at the first use, and again after a wasm trap.
#[async_trait(?Send)]
pub trait Extension: 'static {
    /// Makes the extension's state. No session exists yet.
    fn new(pi: Rc<dyn Pi>) -> Self
    where
        Self: Sized;
    /// Registers commands, tools and hooks, and does nothing else: it runs once, when the package is built.
    fn register(&self);
    /// Runs a slash command.
    async fn command(self: Rc<Self>, name: String, arguments: String, ctx: Rc<dyn Context>);
    /// Completes a slash command's arguments. `ctx` is the latest one seen, if any.
    async fn complete(self: Rc<Self>, name: String, typed: String, ctx: Option<Rc<dyn Context>>) -> Vec<Completion>;
    /// Handles an event that was subscribed to, and gives Pi's result for it.
    async fn event(self: Rc<Self>, name: String, event: Data, ctx: Rc<dyn Context>) -> Option<Data>;
    /// Runs a tool, and gives Pi's tool result.
    async fn tool(self: Rc<Self>, call: ToolCall, ctx: Rc<dyn Context>) -> Value;
    /// Draws a tool call, a tool result or a custom entry.
    fn draw(&self, subject: &Subject) -> Vec<Row>;
}

/// Pi's extension API, and the process that it runs in.
#[async_trait(?Send)]
pub trait Pi {
    /// Adds a slash command.
    fn register_command(&self, name: &str, description: &str);
    /// Adds a tool from Pi's definition of it, without the functions.
    fn register_tool(&self, definition: Value);
    /// Adds a tool of which no model learns until [`Pi::offer_tools`].
    fn register_hidden_tool(&self, definition: Value);
    /// Offers or withdraws this extension's hidden tools, with their guidelines. Only a change has any effect, so a
    /// tool that the user switched off stays off.
    fn offer_tools(&self, on: bool);
    /// Adds a flag that takes a value, if it is on the command line: Pi refuses to start when two extensions
    /// register one flag.
    fn register_flag_if_given(&self, name: &str, description: &str);
    /// Has custom entries of this type drawn in the transcript.
    fn register_entry_view(&self, custom_type: &str);
    /// Subscribes to an event, once however often it is called.
    fn subscribe(&self, event: &str, on_crash: OnCrash);
    /// Subscribes for good to an event that only clears state, and so matters only once the extension has been used.
    /// Until then its module is not even compiled.
    fn subscribe_once_used(&self, event: &str);
    /// [`subscribe_once_used`](Self::subscribe_once_used), but the event also comes while a file of this name is in
    /// the agent folder or the project's `.pi`.
    fn subscribe_if_file(&self, event: &str, name: &str);
    /// Starts or stops keeping what [`Context::take_payloads`] gives.
    fn watch_payloads(&self, on: bool);
    /// Ends a subscription, if there is one.
    fn unsubscribe(&self, event: &str);

    /// The value of a flag that this extension registered.
    fn flag(&self, name: &str) -> Option<String>;
    /// The words of Pi's command line.
    fn command_line(&self) -> Vec<String>;
    /// The name, description and parameters of every registered tool.
    fn tools(&self) -> Data;
    /// The name and source of every slash command.
    fn commands(&self) -> Data;
    /// The names of the tools that the model is offered.
    fn active_tools(&self) -> Vec<String>;
    /// Sets the tools that the model is offered.
    fn set_active_tools(&self, names: &[String]);
    /// Pi's own compaction settings for a conversation model.
    fn compaction_settings(&self, model: Option<&Model>) -> Result<CompactionSettings, Thrown>;
    /// Has Pi's next check of its threshold find a compaction due. False on a Pi where that cannot be done.
    fn lower_threshold(&self) -> bool;
    /// Takes that back, if the check has not come.
    fn restore_threshold(&self);
    /// Sends every extension `session_compact` for an entry that Pi did not make.
    async fn announce_compaction(&self, entry: &Data);
    /// Pi's settings, the project's merged into the global ones. Each call copies them.
    fn settings(&self) -> Data;
    /// Pi's settings for requests.
    fn request_settings(&self) -> RequestSettings;
    /// The conversation's reasoning level.
    fn thinking_level(&self) -> Level;
    /// Sets it for this session.
    fn set_thinking_level(&self, level: Level);

    /// Appends a custom entry, which never reaches the model.
    fn append_entry(&self, custom_type: &str, data: Value) -> Result<(), Thrown>;
    /// Adds to the session's usage totals. Fails on a Pi before 1.8.
    fn append_usage(&self, record: Value) -> Result<(), Thrown>;
    /// Appends a custom message without starting a turn.
    fn send_message(&self, message: Value) -> Result<(), Thrown>;

    /// The folder that holds the user's Pi settings.
    fn agent_dir(&self) -> String;
    /// The file system.
    fn files(&self) -> Rc<dyn FileSystem>;
    /// The file system, for reading many files.
    fn tree(&self) -> Rc<dyn Tree>;
    /// Each line of a file that is JSON, read without stalling Pi.
    async fn read_json_lines(&self, path: &str) -> std::io::Result<Vec<Data>>;
    /// Runs `work` when Pi's queue of changes to that file reaches it.
    async fn queue_file_change(&self, path: &str, work: Box<dyn FnOnce()>) -> Result<(), Thrown>;
    /// Writes a line to standard error.
    fn log(&self, line: &str);
    /// Writes a line to standard output.
    fn print(&self, line: &str);
    /// Milliseconds on a clock that never goes back.
    fn clock(&self) -> f64;
    /// The Unix time in milliseconds, as entries have it.
    fn now(&self) -> u64;
    /// Waits, without keeping the process alive.
    async fn sleep(&self, milliseconds: f64);
    /// Waits, and keeps the process alive meanwhile.
    async fn sleep_alive(&self, milliseconds: f64);
    /// Lets Pi draw and take keys in the middle of long work.
    async fn pause(&self);
    /// Runs a task in the background.
    fn spawn(&self, task: Task<'static, ()>);
    /// A signal of our own, which [`Signal::abort`] fires.
    fn new_signal(&self) -> Rc<dyn Signal>;
    /// Keeps a value across a wasm trap, until Pi unloads the extension.
    fn remember(&self, value: Value);
    /// The value last given to [`Pi::remember`], or null.
    fn remembered(&self) -> Value;

    /// Hands JSON over to Pi.
    fn data(&self, value: Value) -> Data;
    /// Sets a property of one of Pi's values, where Pi lets a handler change it.
    fn assign(&self, target: &Data, key: &str, value: Data);
    /// Makes a list of Pi's values without copying them.
    fn list(&self, items: Vec<Data>) -> Data;
    /// Pi's fuzzy search: the indexes of the matching texts, best first.
    fn fuzzy(&self, query: &str, texts: &[String]) -> Vec<usize>;
    /// A text as the lines that it takes in a terminal of this width.
    fn wrap(&self, text: &str, width: usize) -> Vec<String>;
    /// Pi's token estimate for a message.
    fn estimate_tokens(&self, message: &Data) -> u64;
    /// Whether a failed reply is a provider's refusal of too long a request.
    fn is_overflow(&self, reply: &Data) -> bool;
    /// Whether Pi would try a failed reply's request again.
    fn is_retryable(&self, reply: &Data) -> bool;
}

/// The session that an event, command or tool call belongs to.
///
/// Once Pi replaces the session, reads give empty values and actions fail.
#[async_trait(?Send)]
pub trait Context {
    /// How the user is attached.
    fn mode(&self) -> Mode;
    /// Whether this is a command in print mode, whose answer is what standard output is for.
    fn is_printed_command(&self) -> bool;
    /// The session's id, by which providers route and cache the conversation.
    fn session_id(&self) -> String;
    /// The session's file, unless it is kept in memory. Pi writes it only after the first message.
    fn session_file(&self) -> Option<String>;
    /// The name that the user gave the session.
    fn session_name(&self) -> Option<String>;
    /// The working folder.
    fn cwd(&self) -> String;
    /// Whether Pi loads the project's own settings.
    fn is_project_trusted(&self) -> bool;
    /// Whether the project held anything for which Pi asks the user's trust, when the session started. It takes a
    /// subscription to `session_start`.
    fn project_needed_trust(&self) -> bool;
    /// Whether the user has saved a decision to trust the project, or a folder above it.
    fn has_saved_trust(&self) -> bool;
    /// Whether no run is going on and no message waits for one.
    fn is_idle(&self) -> bool;
    /// Waits for the current run. Only a command's context can.
    async fn wait_for_idle(&self);
    /// Fires when the user aborts the current run.
    fn signal(&self) -> Option<Rc<dyn Signal>>;

    /// The model registry.
    fn catalog(&self) -> Rc<dyn Catalog>;
    /// The conversation model.
    fn model(&self) -> Option<Model>;
    /// Moves this session's conversation to a model, which also resets the level. False if that cannot be used.
    async fn set_model(&self, model: &Selection) -> bool;
    /// The user's shortlist from `--models` or `enabledModels`; empty if there is none.
    fn scoped_models(&self) -> Vec<Model>;
    /// The bodies that Pi has sent for the conversation since the last call, as every extension left them. It takes
    /// [`Pi::watch_payloads`].
    fn take_payloads(&self) -> Vec<Data>;
    /// The system prompt.
    fn system_prompt(&self) -> String;
    /// Pi's count of the tokens in the context, and of the window. It walks the whole branch.
    fn context_usage(&self) -> (Option<u64>, Option<u64>);

    /// The last entry of the active branch.
    fn leaf(&self) -> Option<Data>;
    /// An entry by its id.
    fn entry(&self, id: &str) -> Option<Data>;
    /// The entries of the active branch, root first.
    fn branch(&self) -> Data;
    /// Up to `most` of the entries of all branches, in the order of the file, after the first `skip`.
    fn entries(&self, skip: usize, most: usize) -> Vec<Data>;
    /// The `data` of the branch's custom entries of one type, oldest first.
    fn custom_data(&self, custom_type: &str) -> Vec<Data>;
    /// What the model would see if `extra` entries followed the branch: a list of `{sourceEntry, messages}`.
    fn project(&self, extra: Vec<Value>) -> Data;
    /// The position on the branch at which Pi would cut to keep that many tokens, looking no further back than `start`.
    fn cut_point(&self, start: usize, keep_tokens: u64) -> Option<usize>;
    /// The messages that the model sees now, oldest first.
    fn messages(&self) -> Vec<Data>;
    /// Runs a tool through Pi's permission hooks, and gives `{result, isError}`. Only a tool's context can.
    async fn execute_tool(&self, name: &str, arguments: Value, signal: &dyn Signal) -> Result<Data, Thrown>;
    /// Has Pi compact, as `/compact` does. Aborts a run that is going on.
    async fn compact(&self, instructions: Option<&str>) -> Result<(), Thrown>;
    /// Replaces the session, and gives false if another extension forbade that. Only a command's context can.
    async fn new_session(&self, session: NewSession) -> Result<bool, Thrown>;

    /// Sets or clears a short text in the footer.
    fn set_status(&self, key: &str, text: Option<&str>);
    /// Shows a notice. Does nothing without a UI.
    fn notify(&self, text: &str, severity: Severity) -> Result<(), Thrown>;
    /// Asks the user to pick one option.
    async fn select(&self, title: &str, options: &[String]) -> Option<usize>;
    /// Asks the user yes or no. No without a UI.
    async fn confirm(&self, title: &str, message: &str) -> bool;
    /// Lets the user edit a text, from its top.
    async fn edit(&self, title: &str, text: &str) -> Option<String>;
    /// Shows a screen in the terminal until it closes.
    async fn show(&self, screen: Rc<dyn Screen>);
}

/// Pi's `compaction` settings, resolved for one model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactionSettings {
    /// Whether Pi compacts by itself.
    pub enabled: bool,
    /// Pi compacts when less than this is left of the window.
    pub reserve_tokens: u64,
    /// The size of the tail that stays as it is.
    pub keep_recent_tokens: u64,
}

/// What the host does for an event whose handler crashed. It must be known beforehand, as no Rust can run then.
#[derive(Debug, Clone, Default, Serialize)]
pub struct OnCrash {
    /// The result to give Pi.
    pub result: Option<Value>,
    /// The error to report, after the name of the extension.
    pub report: Option<(&'static str, String)>,
}

/// A call of one of our tools.
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// The model's arguments.
    pub arguments: Data,
    /// Fires when the user aborts.
    pub signal: Option<Rc<dyn Signal>>,
    /// Shows a partial tool result.
    pub update: Rc<dyn Fn(Value)>,
}

/// Something in the transcript to draw.
pub struct Subject {
    /// What it is.
    pub part: Part,
    /// The tool's name or the entry's custom type.
    pub name: String,
    /// The arguments, the tool result or the entry.
    pub data: Data,
    /// Whether the user asked for detail.
    pub expanded: bool,
    /// Whether a tool result is still growing.
    pub partial: bool,
    /// Terminal columns.
    pub width: usize,
}

/// The kinds of [`Subject`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// A tool's arguments.
    Call,
    /// A tool's result.
    Result,
    /// A custom entry.
    Entry,
}

/// How the user is attached to Pi.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The terminal UI.
    Tui,
    /// A client that shows dialogs and notices.
    Rpc,
    /// Print and JSON modes.
    NoUi,
}

/// How a notice is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// An answer.
    Info,
    /// Something went another way than planned.
    Warning,
    /// Something was not done.
    Error,
}

/// A suggestion for Pi's editor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Completion {
    /// The arguments once it is accepted.
    pub value: String,
    /// The suggested word.
    pub label: String,
    /// What it means.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
}
