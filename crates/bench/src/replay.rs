//! Plays a recorded session again, live: the same prompts, replies and tool results, under a Pi that compacts.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pi_session::file::without_lone_surrogates;
use testkit::{Gate, Pi, Reply, Request, Setup, Value, json, list, text_of};

/// A provider forgets its cache over a pause this long.
const LONG_PAUSE_MS: u64 = 3_600_000;
/// The steps that pass while a summariser writes, if the run does not wait for it.
const STEPS_PER_SUMMARY: usize = 3;
/// A run that has made no request for this long is waiting for the summariser.
const WAITING: Duration = Duration::from_millis(500);

/// Stands in for every recorded tool, and answers each call with its recorded result. It also puts Pi's clocks forward
/// by ten seconds at each step, and by a whole pause when told to.
const TOOLS: &str = r#"import { readFileSync } from "node:fs";
export default (pi) => {
    const [now, date, timer] = [performance.now.bind(performance), Date.now, setTimeout];
    let [skipped, longTimers] = [0, []];
    performance.now = () => now() + skipped;
    Date.now = () => date() + skipped;
    globalThis.setTimeout = (run, ms, ...rest) => (ms === 3600000 && longTimers.push(run), timer(run, ms, ...rest));
    globalThis.pass = (ms) => (skipped += ms, longTimers.splice(0).forEach((run) => run()));
    pi.on("turn_start", () => void (skipped += 10000));
    const { names, results } = JSON.parse(readFileSync("recording.json", "utf8"));
    for (const name of names) pi.registerTool({
        name, label: name, description: name, parameters: { type: "object", properties: {} }, executionMode: "sequential",
        async execute() {
            const { text, isError } = results.shift();
            if (isError) throw new Error(text);
            return { content: [{ type: "text", text }] };
        },
    });
};"#;

#[derive(Default)]
pub struct Recording {
    turns: Vec<Turn>,
    names: BTreeSet<String>,
    results: Vec<Value>,
}

#[derive(Default)]
struct Turn {
    prompt: String,
    /// The time since the message before it.
    pause_ms: u64,
    replies: VecDeque<Reply>,
}

impl Recording {
    /// From the entries of a branch. Calls that never got a result are left out.
    pub fn new(branch: &[Value]) -> Self {
        let messages: Vec<_> = branch.iter().map(|entry| &entry["message"]).collect();
        let mut recording = Self::default();
        for (index, message) in messages.iter().enumerate() {
            match message["role"].as_str() {
                Some("user") => {
                    let before = messages[..index].iter().rev().find_map(|message| message["timestamp"].as_u64());
                    let pause = message["timestamp"].as_u64().zip(before).map(|(now, then)| now.saturating_sub(then));
                    let prompt = text_of(&message["content"]);
                    recording.turns.push(Turn { prompt, pause_ms: pause.unwrap_or(0), ..Turn::default() });
                }
                Some("assistant") if !recording.turns.is_empty() => recording.reply(message, &messages[index..]),
                _ => {}
            }
        }
        recording
    }

    /// From every message of a session file, in the order in which they were paid for.
    pub fn of_file(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self::new(&text.lines().filter_map(|line| without_lone_surrogates(line).parse().ok()).collect::<Vec<_>>())
    }

    /// The number of requests that the conversation makes.
    pub fn steps(&self) -> usize {
        self.turns.iter().map(|turn| turn.replies.len().max(1)).sum()
    }

    /// Every summariser answers `summary`.
    pub fn play(&self, setup: Setup, summary: &Reply) -> Pi {
        let summary = summary.clone();
        self.play_with(setup, move |_| summary.clone())
    }

    /// `summarise` answers each request for a summary.
    pub fn play_with(&self, setup: Setup, summarise: impl Fn(&Request) -> Reply + Send + Clone + 'static) -> Pi {
        let tools = json!({"names": self.names, "results": self.results});
        let pi = setup.project_file("recording.json", tools).extension(TOOLS).start();
        // The summary that is being written, and the steps that it still takes.
        let writing = Arc::new(Mutex::new((Gate::new(), 0usize)));
        for Turn { prompt, pause_ms, replies } in &self.turns {
            let (mut replies, summarise, writing) = (replies.clone(), summarise.clone(), writing.clone());
            pi.provider.script(move |request| {
                let (gate, steps_left) = &mut *writing.lock().expect("no script panics");
                if is_for_summary(request) {
                    (*gate, *steps_left) = (Gate::new(), STEPS_PER_SUMMARY);
                    let late = gate.clone();
                    std::thread::spawn(move || (std::thread::sleep(WAITING), late.open()));
                    return summarise(request).held(gate);
                }
                *steps_left = steps_left.saturating_sub(1);
                if *steps_left == 0 {
                    gate.open();
                }
                replies.pop_front().unwrap_or_else(|| Reply::usual(request))
            });
            if *pause_ms > LONG_PAUSE_MS {
                pi.provider.expire_cache();
                pi.eval(&format!("pass({pause_ms})"));
                std::thread::sleep(WAITING * 2);
            }
            // A prompt that began with a slash would be run as a command.
            pi.prompt(if prompt.trim().is_empty() { "Go on." } else { prompt.trim_start_matches('/') });
        }
        pi.provider.assert_none_refused();
        pi
    }

    fn reply(&mut self, message: &Value, later: &[&Value]) {
        let text = text_of(&message["content"]);
        let (mut reply, calls_before) = (Reply::text(&text), self.results.len());
        for call in list(&message["content"]).iter().filter(|block| block["type"] == "toolCall") {
            let result = later.iter().find(|message| message["toolCallId"] == call["id"]);
            let (Some(result), Some(name)) = (result, call["name"].as_str()) else { continue };
            self.names.insert(name.to_owned());
            self.results.push(json!({"text": text_of(&result["content"]), "isError": result["isError"]}));
            reply = reply.and_tool(name, call["arguments"].clone());
        }
        let has_calls = self.results.len() > calls_before;
        if has_calls || !text.is_empty() {
            self.turns.last_mut().expect("a prompt came first").replies.push_back(reply);
        }
        // Without a call the run ends, so a reply that was recorded after this one needs a prompt of its own.
        let next = later[1..].iter().find(|message| message["role"] == "user" || message["role"] == "assistant");
        if !has_calls && !text.is_empty() && next.is_some_and(|message| message["role"] == "assistant") {
            self.turns.push(Turn::default());
        }
    }
}

/// Whether it asks for a summary, by itself or after the conversation's own prompt.
pub fn is_for_summary(request: &Request) -> bool {
    request.is_summary() || request.last().text.starts_with("Stop the task here.")
}
