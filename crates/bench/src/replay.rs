//! Plays a recorded session again, live: the same prompts, replies and tool results, under a Pi that compacts.

use std::collections::{BTreeSet, VecDeque};

use testkit::{Pi, Reply, Setup, Value, json, list, text_of};

/// Stands in for every recorded tool, and answers each call with its recorded result.
const TOOLS: &str = r#"import { readFileSync } from "node:fs";
export default (pi) => {
    const { names, results } = JSON.parse(readFileSync("recording.json", "utf8"));
    for (const name of names) pi.registerTool({
        name, label: name, description: name, parameters: { type: "object" }, executionMode: "sequential",
        async execute() {
            const { text, isError } = results.shift();
            if (isError) throw new Error(text);
            return { content: [{ type: "text", text }] };
        },
    });
};"#;

#[derive(Default)]
pub struct Recording {
    turns: Vec<(String, VecDeque<Reply>)>,
    names: BTreeSet<String>,
    results: Vec<Value>,
}

impl Recording {
    /// From the entries of a branch. Calls that never got a result are left out.
    pub fn new(branch: &[Value]) -> Self {
        let messages: Vec<_> = branch.iter().map(|entry| &entry["message"]).collect();
        let mut recording = Self::default();
        for (index, message) in messages.iter().enumerate() {
            match message["role"].as_str() {
                Some("user") => recording.turns.push((text_of(&message["content"]), VecDeque::new())),
                Some("assistant") if !recording.turns.is_empty() => recording.reply(message, &messages[index..]),
                _ => {}
            }
        }
        recording
    }

    /// Every summariser answers `summary`.
    pub fn play(&self, setup: Setup, summary: &Reply) -> Pi {
        let tools = json!({"names": self.names, "results": self.results});
        let pi = setup.project_file("recording.json", tools).extension(TOOLS).start();
        for (prompt, replies) in &self.turns {
            let (mut replies, summary) = (replies.clone(), summary.clone());
            pi.provider.script(move |request| match request.is_summary() {
                true => summary.clone(),
                false => replies.pop_front().unwrap_or_else(|| Reply::usual(request)),
            });
            // A prompt that began with a slash would be run as a command.
            pi.prompt(if prompt.trim().is_empty() { "Go on." } else { prompt.trim_start_matches('/') });
        }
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
            self.turns.last_mut().expect("a prompt came first").1.push_back(reply);
        }
        // Without a call the run ends, so a reply that was recorded after this one needs a prompt of its own.
        let next = later[1..].iter().find(|message| message["role"] == "user" || message["role"] == "assistant");
        if !has_calls && !text.is_empty() && next.is_some_and(|message| message["role"] == "assistant") {
            self.turns.push((String::new(), VecDeque::new()));
        }
    }
}
