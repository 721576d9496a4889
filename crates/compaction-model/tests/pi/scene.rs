//! The settings, sessions and scripts that several tests share.

use testkit::{Draft, Model, Pi, Reply, Request, Setup, Value, generate, json};
pub use testkit::{assert_has, assert_lacks};

pub const FILE: &str = "compaction-model.json";
pub const CHAT: &str = "mock/chat";
pub const CHEAP: &str = "mock/cheap";
pub const CANCELLED: &str = "Compaction cancelled";

/// Another extension, which writes down what it hears of compactions.
pub const LISTENER: &str = r#"export default (pi) => {
    pi.on("session_before_compact", (event) => void pi.appendEntry("heard", `before ${event.preparation.settings.reserveTokens}`));
    pi.on("session_compact", () => void pi.appendEntry("heard", "after"));
}"#;

pub fn installed() -> Setup {
    Pi::with(&["compaction-model"])
}

pub fn configured(settings: Value) -> Setup {
    installed().agent_file(FILE, settings)
}

/// The selection of `provider/model`.
pub fn named(model: &str) -> Value {
    let (provider, model) = model.split_once('/').unwrap();
    json!({"provider": provider, "model": model})
}

pub fn standard() -> Setup {
    configured(json!({"model": named(CHEAP)}))
}

pub fn verified() -> Setup {
    configured(json!({"method": "verified", "model": named(CHEAP)}))
}

pub fn digest() -> Setup {
    configured(json!({"method": "digest"}))
}

/// `compactAt auto` with a cheap summariser, at Claude's prices.
pub fn auto() -> Setup {
    priced(configured(json!({"method": "verified", "model": named(CHEAP), "compactAt": "auto"})))
}

/// The recommended settings, at Claude's prices.
pub fn recommended() -> Setup {
    priced(configured(json!({"method": "verified", "model": "inherit", "compactAt": "auto"})))
}

pub fn priced(setup: Setup) -> Setup {
    setup.model(Model::new(CHAT).prices(5.0, 25.0).cache_prices(0.5, 6.25)).model(Model::new(CHEAP).prices(1.0, 5.0))
}

/// Pi's settings for retries that take no time.
pub fn retrying() -> Value {
    json!({"retry": {"enabled": true, "baseDelayMs": 1}})
}

pub fn window(tokens: usize) -> Model {
    Model::new(CHAT).window(tokens)
}

/// Pi's settings for a tail of this size.
pub fn keeping(tokens: usize) -> Value {
    json!({"compaction": {"keepRecentTokens": tokens}})
}

/// The real sessions but those that end in a compaction, where Pi makes no other.
pub fn sessions_to_compact() -> Vec<std::path::PathBuf> {
    let is_compacted = |text: String| text.lines().next_back().unwrap().starts_with(r#"{"type":"compaction""#);
    testkit::real_sessions().into_iter().filter(|path| !is_compacted(std::fs::read_to_string(path).unwrap())).collect()
}

/// Source code of about this many of the provider's tokens.
pub fn bulk(seed: usize, tokens: usize) -> String {
    generate::source(seed as u64, tokens * 4)
}

/// Turns of 5,000 tokens, each led by a request so long that Pi cuts between turns.
pub fn whole_turns(count: usize) -> Draft {
    let mut draft = Draft::default();
    for turn in 0..count {
        draft.user(&format!("Request {turn}.\n{}", bulk(turn, 4_900))).read(&format!("src/{turn}.rs"), "fn a() {}");
        draft.assistant(&format!("Answer {turn}."));
    }
    draft
}

/// One finished turn, then one so long that Pi cuts inside it.
pub fn split_turn() -> Draft {
    let mut draft = whole_turns(1);
    work(draft.user("Now the long job."), 12).assistant("The job is done.");
    draft
}

/// Reads of 3,000 tokens each.
pub fn work(draft: &mut Draft, reads: usize) -> &mut Draft {
    (0..reads).fold(draft, |draft, read| draft.read(&format!("lib/{read}.rs"), &bulk(read, 3_000)))
}

/// Puts files of this size into the project, for `reader`.
pub fn with_files(setup: Setup, count: usize, tokens: usize) -> Setup {
    (0..count).fold(setup, |setup, file| setup.project_file(&format!("{file}.txt"), bulk(file, tokens)))
}

/// A conversation model that reads `steps` of the files, one a step, and then ends. Others answer as `other` does.
pub fn reader(steps: usize, mut other: impl FnMut(&Request) -> Reply + Send) -> impl FnMut(&Request) -> Reply + Send {
    let mut taken = 0..steps;
    move |request| match request.tools.is_empty() || is_from_cache(request) {
        true => other(request),
        false => taken
            .next()
            .map_or(Reply::text("Done."), |step| Reply::tool("read", json!({"path": format!("{step}.txt")}))),
    }
}

/// Whether it asks the conversation model for notes, after its own prompt.
pub fn is_from_cache(request: &Request) -> bool {
    request.messages.last().is_some_and(|last| last.text.starts_with("Stop the task here."))
}

/// Notes, whichever way they are asked for.
pub fn notes(request: &Request) -> Reply {
    Reply::notes(request)
}

/// Has the clock of Pi and its extensions jump ahead.
pub fn let_minutes_pass(pi: &Pi, minutes: u64) {
    pi.eval(&format!("const now = Date.now; Date.now = () => now() + {minutes} * 60_000"));
}

/// What `/compaction-model` answers.
pub fn say(pi: &Pi, arguments: &str) -> String {
    pi.command(&format!("/compaction-model {arguments}")).text()
}

/// The texts that the footer has shown, in order.
pub fn footers(pi: &Pi) -> Vec<String> {
    let events = pi.since(0);
    let shown = events.iter().filter(|event| event["method"] == "setStatus");
    shown.map(|event| event["statusText"].as_str().unwrap_or_default().to_owned()).collect()
}

pub fn wait_for_footer(pi: &Pi, mark: usize, text: &str) {
    pi.wait_for(mark, |event| event["statusText"].as_str().is_some_and(|shown| shown.contains(text)));
}

/// Compacts, and gives the result with what the user was told.
pub fn compact(pi: &Pi) -> (Result<Value, String>, String) {
    let mark = pi.mark();
    (pi.compact(), pi.since(mark).text())
}

pub fn summary(compaction: &Value) -> &str {
    compaction["summary"].as_str().unwrap()
}

/// The data of the custom entries of a type.
pub fn custom(pi: &Pi, custom_type: &str) -> Vec<Value> {
    pi.entries()
        .into_iter()
        .filter(|entry| entry["customType"] == custom_type)
        .map(|entry| entry["data"].clone())
        .collect()
}

pub fn saved(pi: &Pi) -> Value {
    pi.home.read_agent(FILE).map_or(Value::Null, |text| text.parse().unwrap())
}

/// The models that were asked for a summary, in order.
pub fn summarisers(pi: &Pi) -> Vec<String> {
    pi.provider.requests().iter().filter(|request| request.is_summary()).map(|request| request.model.clone()).collect()
}

/// Has the conversation model call `session_recall`, and gives the result.
pub fn recall(pi: &Pi, arguments: Value) -> String {
    let mut call = Some(Reply::tool("session_recall", arguments));
    pi.provider.script(move |request| call.take_if(|_| !request.is_summary()).unwrap_or_else(|| Reply::usual(request)));
    pi.prompt("Look it up.").tool_results().remove(0)
}

/// Each tool call is answered by the results that follow it, and by no others.
#[track_caller]
pub fn assert_paired(request: &Request) {
    let mut open: Vec<&Value> = Vec::new();
    for message in &request.messages {
        if message.role == "tool" {
            let call = open.iter().position(|id| **id == message.json["tool_call_id"]);
            open.remove(call.expect("a result without its call"));
            assert_ne!(message.text, "No result provided", "Pi had to make up a result");
        } else {
            assert!(open.is_empty(), "a call without its result");
            open.extend(message.json["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
        }
    }
    assert!(open.is_empty(), "a call without its result");
}
