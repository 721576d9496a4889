//! A recorded session, to be played again: the same prompts, replies and tool results, under a Pi that compacts.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pi_session::file::without_lone_surrogates;
use testkit::{Reply, Request, Setup, Value, json, list, text_of};

use crate::{Agent, Lockstep, Played, Summariser};

/// A provider forgets its cache over a pause this long. Shorter ones are not played.
const LONG_PAUSE_MS: u64 = 3_600_000;

/// What the user, the agent and its tools said. Thinking, images and the user's own shell commands are left out.
#[derive(Default)]
pub struct Recording {
    /// In order.
    pub turns: Vec<Turn>,
    calls: usize,
}

/// A message of the user's, and the run that followed.
#[derive(Default)]
pub struct Turn {
    /// Empty where the agent went on by itself.
    pub prompt: String,
    /// The agent's replies.
    pub steps: Vec<Step>,
    /// The time since the message before it.
    pause_ms: u64,
}

/// One reply of the agent's.
pub struct Step {
    /// What it said.
    pub text: String,
    /// What it did.
    pub calls: Vec<Call>,
}

/// A tool call with its result.
pub struct Call {
    /// The tool.
    pub name: String,
    /// An object.
    pub arguments: Value,
    /// The result's text.
    pub result: String,
    /// Whether the tool failed.
    pub is_error: bool,
    id: String,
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
                Some("assistant") if !recording.turns.is_empty() => recording.add_step(message, &messages[index..]),
                _ => {}
            }
        }
        recording
    }

    /// From every message of a session file, in the order in which they were paid for.
    pub fn of_file(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let entries: Vec<_> = text.lines().filter_map(|line| without_lone_surrogates(line).parse().ok()).collect();
        let recording = Self::new(&entries);
        ensure!(!recording.turns.is_empty(), "{} is no Pi session with a message from the user", path.display());
        Ok(recording)
    }

    /// The number of requests that the conversation makes.
    pub fn steps(&self) -> usize {
        self.turns.iter().map(|turn| turn.steps.len().max(1)).sum()
    }

    /// The number of prompts, replies and results.
    pub fn messages(&self) -> usize {
        self.turns.iter().map(|turn| 1 + turn.steps.iter().map(Step::messages).sum::<usize>()).sum()
    }

    /// Ends the recording with the first tool results that bring it to so many messages, and gives the rest.
    pub fn split_off(&mut self, messages: usize) -> Self {
        let mut in_steps = 0;
        for (index, turn) in self.turns.iter_mut().enumerate() {
            let prompts = index + 1;
            let is_last = |step: &Step| {
                in_steps += step.messages();
                prompts + in_steps >= messages && !step.calls.is_empty()
            };
            if let Some(last) = turn.steps.iter().position(is_last) {
                let mut turns = vec![Turn { steps: turn.steps.split_off(last + 1), ..Turn::default() }];
                turns.extend(self.turns.drain(index + 1..));
                return Self { turns, calls: self.calls };
            }
        }
        Self::default()
    }

    /// Plays it to its end.
    pub fn play(&self, setup: Setup, summariser: &dyn Summariser) -> Result<Played> {
        let calls = || self.turns.iter().flat_map(|turn| &turn.steps).flat_map(|step| &step.calls);
        let names: BTreeSet<_> = calls().map(|call| &call.name).collect();
        let results: Value = calls().map(|it| (&it.id, json!({"text": it.result, "isError": it.is_error}))).collect();
        let setup = setup
            .agent_file("recording.json", json!({"names": names, "results": results}))
            .args(&["-e", concat!(env!("CARGO_MANIFEST_DIR"), "/src/recorded_tools.ts")])
            .args(&["--no-context-files", "--no-skills"]);
        // The folder's name is in every request, so it must not be random. No recorded tool touches it.
        let folder = std::env::temp_dir().join("ferropi-replay");
        std::fs::create_dir_all(&folder)?;
        let mut pi = Lockstep::start(setup, &folder, summariser)?;
        for Turn { prompt, steps, pause_ms } in &self.turns {
            if *pause_ms > LONG_PAUSE_MS {
                pi.pause(*pause_ms)?;
            }
            pi.prompt(prompt, &mut steps.iter())?;
        }
        pi.finish()
    }

    fn add_step(&mut self, message: &Value, later: &[&Value]) {
        let (text, mut calls) = (text_of(&message["content"]), Vec::new());
        for call in list(&message["content"]).iter().filter(|block| block["type"] == "toolCall") {
            let result = later.iter().find(|message| message["toolCallId"] == call["id"]);
            let (Some(result), Some(name)) = (result, call["name"].as_str()) else { continue };
            self.calls += 1;
            calls.push(Call {
                id: format!("call_{}", self.calls),
                name: name.to_owned(),
                arguments: call["arguments"].clone(),
                result: text_of(&result["content"]),
                is_error: result["isError"] == true,
            });
        }
        let ends_run = calls.is_empty();
        if ends_run && text.is_empty() {
            return;
        }
        self.turns.last_mut().expect("a prompt came first").steps.push(Step { text, calls });
        // A reply that was recorded after the end of a run needs a prompt of its own.
        let next = later[1..].iter().find(|message| message["role"] == "user" || message["role"] == "assistant");
        if ends_run && next.is_some_and(|message| message["role"] == "assistant") {
            self.turns.push(Turn::default());
        }
    }
}

impl Step {
    /// The reply and its results.
    pub fn messages(&self) -> usize {
        1 + self.calls.len()
    }
}

/// A run that was broken off when it was recorded ends with the provider's usual reply.
impl Agent for std::slice::Iter<'_, Step> {
    fn reply(&mut self, request: &Request) -> Result<Reply> {
        let Some(Step { text, calls }) = self.next() else { return Ok(Reply::usual(request)) };
        let add = |reply: Reply, call: &Call| reply.and_tool_with_id(&call.id, &call.name, call.arguments.clone());
        Ok(calls.iter().fold(Reply::text(text), add))
    }
}
