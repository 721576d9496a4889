//! The model that does the task.
//!
//! Through the folder, one model plays it for as long as the prompt only grows. When the prompt's start changes a
//! fresh one takes over, so that nobody knows more than the request holds.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use desk::{Desk, for_viewer, prompt, write_whole};
use serde_json::Value;
use testkit::{Reply, Request};

use crate::answer::{Answer, FORM};
use crate::turn::Turn;

const ROLE: &str = "You are a language model behind an API, and the text below is one whole request to you from a \
coding agent's program: its tools, its system prompt, and the conversation. Give the assistant's next reply, as you \
would through the API, and do the user's work as well as you can. The program runs your tool calls.";
const THROUGH_FOLDER: &str = "Hand in each reply with the shell command at the end of the request. It waits, and \
prints what the next request adds, which you answer in the same way, until it says that your part is over. It can take \
many minutes: if it is cut off, run it again with no input. Use your own tools only for that command, and to read the \
requests that it names. All else goes through the calls in your replies, even a look at a file.";
const OVER: &str = "Your reply was taken, and your part is over. Do nothing more.\n";
/// A shell tool shows no more of a command's output.
const PRINTED_BYTES: usize = 24_000;
const RECALL: &str = "session_recall";

pub struct Agent<'a> {
    desk: &'a Desk,
    topic: &'a str,
    max_steps: usize,
    program: PathBuf,
    steps: usize,
    calls: usize,
    recalls: usize,
    /// The step that was answered last, with the parts of its request.
    last: Option<(Turn, Vec<String>)>,
}

impl<'a> Agent<'a> {
    pub fn new(desk: &'a Desk, topic: &'a str, max_steps: usize) -> Result<Self> {
        let program = std::env::current_exe()?;
        Ok(Self { desk, topic, max_steps, program, steps: 0, calls: 0, recalls: 0, last: None })
    }

    /// Sends the model home, and gives the number of its calls of recall.
    pub fn finish(self) -> Result<usize> {
        self.last.map(|(turn, _)| turn.close(OVER)).transpose()?;
        Ok(self.recalls)
    }

    fn ask_own_pi(&self, parts: &[String], tools: &Value) -> Result<Answer> {
        let task = &format!("{ROLE}\n\n{FORM}");
        let request = desk::Request { role: "agent", topic: self.topic, task, material: parts.concat() };
        self.desk.ask(&request, |reply| Answer::read(reply, tools))
    }

    fn ask_through_folder(&mut self, parts: Vec<String>, tools: &Value) -> Result<Answer> {
        let name = self.desk.folder().join(format!("agent-{}-{:03}", self.topic, self.steps));
        let turn = Turn::open(name.clone(), tools)?;
        let command = format!("{} reply {}", quoted(&self.program), quoted(&name));
        let how = format!("Hand in your reply with:\n{command} <<'END_OF_REPLY'\n...\nEND_OF_REPLY");
        match self.last.take() {
            // The first new part is the model's own reply.
            Some((last, before)) if parts.len() > before.len() && parts.starts_with(&before) => {
                let text = for_viewer("The conversation goes on:", &parts[before.len() + 1..].concat(), &how);
                let path = name.with_extension("more.md");
                write_whole(&path, &text)?;
                let pointer = format!("The next request has {}. Read all of {}\n", desk::size(&text), path.display());
                last.close(if text.len() <= PRINTED_BYTES { &text } else { &pointer })?;
            }
            last => {
                last.map(|(turn, _)| turn.close(OVER)).transpose()?;
                let path = name.with_extension("request.md");
                write_whole(&path, &for_viewer(&[ROLE, FORM, THROUGH_FOLDER].join("\n\n"), &parts.concat(), &how))?;
                println!("{}", path.display());
            }
        }
        let answer = Answer::read(&turn.await_reply(), tools);
        self.last = Some((turn, parts));
        answer
    }
}

impl replay::Agent for Agent<'_> {
    fn reply(&mut self, request: &Request) -> Result<Reply> {
        self.steps += 1;
        ensure!(self.steps <= self.max_steps, "the agent has used up its {} steps (--max-steps)", self.max_steps);
        let (parts, tools) = (prompt::parts(&request.json), &request.json["tools"]);
        let answer =
            if self.desk.spends() { self.ask_own_pi(&parts, tools)? } else { self.ask_through_folder(parts, tools)? };
        let mut reply = Reply::text(answer.text);
        for (tool, arguments) in answer.calls {
            self.calls += 1;
            self.recalls += usize::from(tool == RECALL);
            reply = reply.and_tool_with_id(&format!("call_{}", self.calls), &tool, arguments);
        }
        Ok(reply)
    }
}

/// As one word of a shell command.
fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}
