//! What a user does in Pi, and what a test asks of it.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::json_text::{list, parse, string};
use crate::{Events, Pi};

const EVAL: &str = "testkit-eval";

impl Pi {
    /// Sends a prompt, and waits until its run has settled.
    pub fn prompt(&self, text: &str) -> Events {
        let mark = self.mark();
        let accepted = self.must(json!({"type": "prompt", "message": text}));
        if accepted["disposition"] == "handled" { self.since(mark) } else { self.settle(mark) }
    }

    /// Sends a prompt and does not wait. Returns the mark for [`settle`](Self::settle).
    pub fn begin(&self, text: &str) -> usize {
        self.send(json!({"type": "prompt", "message": text}))
    }

    /// Runs an extension's slash command, and waits until its handler has returned.
    pub fn command(&self, line: &str) -> Events {
        let mark = self.begin(line);
        match self.response(mark) {
            Ok(accepted) if accepted["disposition"] == "handled" => self.since(mark),
            other => self.fail(&format!("no extension took {line:?}: {other:?}")),
        }
    }

    /// `/compact`: `{summary, firstKeptEntryId, tokensBefore, details, usage}`, or Pi's error.
    pub fn compact(&self) -> Result<Value, String> {
        self.call(json!({"type": "compact"}))
    }

    /// `/compact <focus>`.
    pub fn compact_with(&self, focus: &str) -> Result<Value, String> {
        self.call(json!({"type": "compact", "customInstructions": focus}))
    }

    /// Escape. Waits until Pi is idle.
    pub fn abort(&self) {
        self.must(json!({"type": "abort"}));
    }

    /// Moves the conversation to the model `provider/id`.
    pub fn set_model(&self, model: &str) {
        let (provider, id) = model.split_once('/').expect("a model is named provider/id");
        self.must(json!({"type": "set_model", "provider": provider, "modelId": id}));
    }

    /// Forks a new session from just before this user message.
    pub fn fork(&self, entry_id: &str) {
        self.must(json!({"type": "fork", "entryId": entry_id}));
    }

    /// `/tree`: goes to this entry, with no branch summary.
    pub fn navigate(&self, entry_id: &str) {
        self.eval(&format!("await ctx.navigateTree({})", json!(entry_id)));
    }

    /// `/reload`.
    pub fn reload(&self) {
        self.eval("await ctx.reload()");
    }

    /// The values that are offered for the arguments so far of a command, which is named without its slash.
    pub fn completions(&self, command: &str, typed: &str) -> Vec<String> {
        let code = format!("return runner.getCommand({}).getArgumentCompletions({})", json!(command), json!(typed));
        list(&self.eval(&code)).iter().map(|item| string(&item["value"])).collect()
    }

    /// The names of the commands that extensions have registered.
    pub fn commands(&self) -> Vec<String> {
        let all = self.must(json!({"type": "get_commands"}));
        let is_ours = |command: &&Value| {
            let source = &command["sourceInfo"]["source"];
            command["source"] == "extension" && command["name"] != EVAL && source != "builtin" && source != "inline"
        };
        list(&all["commands"]).iter().filter(is_ours).map(|command| string(&command["name"])).collect()
    }

    /// The names of the tools that the model is offered, Pi's own too.
    pub fn tools(&self) -> Vec<String> {
        list(&self.eval("return pi.getActiveTools()")).iter().map(string).collect()
    }

    /// RPC's `get_state`.
    pub fn state(&self) -> Value {
        self.must(json!({"type": "get_state"}))
    }

    /// The messages of the context, as Pi holds them.
    pub fn messages(&self) -> Vec<Value> {
        list(&self.must(json!({"type": "get_messages"}))["messages"]).to_vec()
    }

    /// Every entry of the session, in the order of the file.
    pub fn entries(&self) -> Vec<Value> {
        list(&self.must(json!({"type": "get_entries"}))["entries"]).to_vec()
    }

    /// The entries of the active branch, root first.
    pub fn branch(&self) -> Vec<Value> {
        let all = self.must(json!({"type": "get_entries"}));
        let by_id: HashMap<_, _> = list(&all["entries"]).iter().map(|entry| (entry["id"].as_str(), entry)).collect();
        let find = |id: &Value| by_id.get(&id.as_str()).copied();
        let mut branch: Vec<_> =
            std::iter::successors(find(&all["leafId"]), |entry| find(&entry["parentId"])).cloned().collect();
        branch.reverse();
        branch
    }

    /// The compaction entries of the active branch.
    pub fn compactions(&self) -> Vec<Value> {
        self.branch().into_iter().filter(|entry| entry["type"] == "compaction").collect()
    }

    /// Runs the body of an async JavaScript function inside Pi, and gives what it returns. In scope: an extension's
    /// `pi`, a command's `ctx`, the `sdk` and `ai` modules and Pi's extension `runner`.
    pub fn eval(&self, code: &str) -> Value {
        let file = self.home.root.join("eval.json");
        self.command(&format!("/{EVAL} {}", json!({"code": code, "file": file})));
        let mut outcome = parse(&std::fs::read(file).expect("the probe answers")).expect("the probe writes JSON");
        if let Some(error) = outcome.get("error") {
            self.fail(&format!("{code}: {error}"));
        }
        outcome["value"].take()
    }
}
