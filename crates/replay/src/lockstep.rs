//! Runs Pi with no race in it.
//!
//! Inside Pi, `lockstep.ts` holds back each request and stops the clock. Whenever Pi has come to rest, the driver here
//! picks what is due next, a held request or a timer, and moves the clock to it. So only one request is ever at the
//! provider, and a model may take an hour over it without Pi noticing.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use pi_session::file::without_lone_surrogates;
use serde::Deserialize;
use testkit::{Draft, Pi, Reply, Request, Setup, Value, json, list, text_of};

use crate::played::{Charge, Played};

const STEP_MS: u64 = 10_000;
/// The agent takes three steps while a summary is written, unless Pi has it wait.
const SUMMARY_MS: u64 = 3 * STEP_MS;
/// With no request out and the run not over, Pi may be compiling on another thread. After this long it is taken to
/// wait for a timer.
const STANDSTILL: Duration = Duration::from_secs(20);
/// A prompt that was clipped to fit the window is still known by this many bytes of its start.
const PROMPT_START: usize = 200;

/// Answers the conversation's own requests.
pub trait Agent {
    /// The next reply.
    fn reply(&mut self, request: &Request) -> Result<Reply>;
}

/// Answers every other request. Each is a body of OpenAI's chat completions.
pub trait Summariser {
    /// Pi has made this request, and its answer will be wanted in a few steps.
    fn prepare(&self, _body: &Value) -> Result<()> {
        Ok(())
    }

    /// The answer.
    fn summarise(&self, body: &Value) -> Result<String>;
}

/// A Pi that moves only when it is told to.
pub struct Lockstep<'a> {
    // Before Pi, whose provider may be waiting for a reply when it is dropped.
    replies: mpsc::Sender<Reply>,
    control: BufReader<TcpStream>,
    pi: Pi,
    summariser: &'a dyn Summariser,
    state: State,
    /// Whether each request so far is for a summary, by its id.
    is_summary: HashMap<usize, bool>,
    prompts: Vec<String>,
    clock: u64,
    sent: usize,
    charges: Vec<Charge>,
    last_step: Option<Arc<Request>>,
}

/// Pi at rest.
#[derive(Default, Deserialize)]
struct State {
    /// What the provider said to the request that was just sent.
    response: String,
    held: Vec<Held>,
    /// When each timer is due.
    timers: Vec<u64>,
    /// How many runs have settled.
    runs: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Held {
    id: usize,
    sent_at: u64,
    body: String,
    is_aborted: bool,
}

impl<F: Fn(&Value) -> String> Summariser for F {
    fn summarise(&self, body: &Value) -> Result<String> {
        Ok(self(body))
    }
}

impl<'a> Lockstep<'a> {
    /// Starts a new session in `folder`.
    pub fn start(setup: Setup, folder: &Path, summariser: &'a dyn Summariser) -> Result<Self> {
        std::fs::write(setup.home.session(), Draft::default().file(&folder.to_string_lossy()))?;
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let (replies, to_give) = mpsc::channel();
        let pi = setup
            .without_probe()
            .args(&["-e", concat!(env!("CARGO_MANIFEST_DIR"), "/src/lockstep.ts")])
            .env("LOCKSTEP_PORT", &listener.local_addr()?.port().to_string())
            .settings(json!({"httpIdleTimeoutMs": "disabled"}))
            .script(move |_| to_give.recv().unwrap_or_else(|_| Reply::error(400, "The run has ended.")))
            .start();
        let (control, _) = listener.accept()?;
        control.set_nodelay(true)?;
        let mut lockstep = Self {
            replies,
            control: BufReader::new(control),
            pi,
            summariser,
            state: State::default(),
            is_summary: HashMap::new(),
            prompts: Vec::new(),
            clock: 0,
            sent: 0,
            charges: Vec::new(),
            last_step: None,
        };
        lockstep.move_to(0)?;
        Ok(lockstep)
    }

    /// Sends the user's message, and goes on until its run has settled. A summary may still be out then.
    pub fn prompt(&mut self, text: &str, agent: &mut dyn Agent) -> Result<()> {
        // One that began with a slash would be run as a command.
        let text = if text.trim().is_empty() { "Go on." } else { text.trim_start_matches('/') };
        let (runs, mark) = (self.state.runs, self.pi.begin(text));
        self.prompts.push(text.to_owned());
        let mut moved = Instant::now();
        self.move_to(self.clock)?;
        while self.state.runs == runs {
            if !self.state.held.is_empty() {
                self.take_next(Some(agent))?;
            } else if moved.elapsed() < STANDSTILL {
                self.move_to(self.clock)?;
                continue;
            } else {
                let refusal = self.pi.since(mark).of("response").pop().map(|it| it["error"].clone());
                let due = self.next_timer().with_context(|| format!("Pi stands still: {refusal:?}"))?;
                self.move_to(due)?;
            }
            moved = Instant::now();
        }
        Ok(())
    }

    /// The user is away for this long, and the provider forgets its cache.
    pub fn pause(&mut self, ms: u64) -> Result<()> {
        let end = self.clock + ms;
        self.finish_summaries()?;
        self.pi.provider.expire_cache();
        while self.clock < end {
            self.move_to(self.next_timer().map_or(end, |due| due.min(end)))?;
            self.finish_summaries()?;
        }
        Ok(())
    }

    /// Ends the session. A summary that is still out is paid for, though it is never used.
    pub fn finish(mut self) -> Result<Played> {
        self.finish_summaries()?;
        let summary = |entry: &Value| entry["summary"].as_str().unwrap_or_default().to_owned();
        let checkpoints = self.pi.compactions().iter().map(summary).collect();
        let notices = self.pi.since(0).notices().into_iter().filter(|notice| notice.level != "info");
        Ok(Played {
            checkpoints,
            warnings: notices.map(|notice| notice.text).collect(),
            session: std::fs::read_to_string(self.pi.home.session())?,
            last_request: self.last_step.context("the agent was never asked")?.json.clone(),
            charges: self.charges,
        })
    }

    fn finish_summaries(&mut self) -> Result<()> {
        while !self.state.held.is_empty() {
            self.take_next(None)?;
        }
        Ok(())
    }

    fn next_timer(&self) -> Option<u64> {
        self.state.timers.iter().copied().min()
    }

    /// Has the request that is due first answered, unless a timer comes before it.
    fn take_next(&mut self, agent: Option<&mut dyn Agent>) -> Result<()> {
        let due = |held: &Held| held.sent_at + if self.is_summary[&held.id] { SUMMARY_MS } else { STEP_MS };
        let next = self.state.held.iter().min_by_key(|held| (due(held), held.id)).expect("a request is held");
        let (due, id, is_aborted, is_summary) = (due(next), next.id, next.is_aborted, self.is_summary[&next.id]);
        if let Some(timer) = self.next_timer().filter(|&timer| timer <= due) {
            return self.move_to(timer);
        }
        self.clock = due;
        self.order(Some(id))?;
        let mut arrivals = 0..;
        let request = self.pi.provider.wait_for(|_| arrivals.next() == Some(self.sent));
        self.sent += 1;
        if let Some(reason) = &request.refusal {
            bail!("the provider refused a request: {reason}");
        }
        if request.overflowed {
            return self.await_rest();
        }
        self.replies.send(match agent {
            // Its input has been paid for all the same.
            _ if is_aborted => Reply::text(""),
            _ if is_summary => Reply::text(self.summariser.summarise(&request.json)?),
            Some(agent) => agent.reply(&request)?,
            None => bail!("the agent was asked between two runs"),
        })?;
        self.await_rest()?;
        self.charges.push(Charge::new(&request, &self.state.response, is_summary)?);
        if !is_summary {
            self.last_step = Some(request);
        }
        Ok(())
    }

    fn move_to(&mut self, clock: u64) -> Result<()> {
        self.clock = clock;
        self.order(None)?;
        self.await_rest()
    }

    fn order(&mut self, send: Option<usize>) -> Result<()> {
        let order = json!({"prompts": self.prompts.len(), "clock": self.clock, "send": send});
        Ok(self.control.get_mut().write_all(format!("{order}\n").as_bytes())?)
    }

    fn await_rest(&mut self) -> Result<()> {
        let mut line = String::new();
        ensure!(self.control.read_line(&mut line).is_ok_and(|bytes| bytes > 0), "Pi ended: {}", self.pi.stderr());
        self.state = serde_json::from_str(&line)?;
        for held in &self.state.held {
            if self.is_summary.contains_key(&held.id) {
                continue;
            }
            let body: Value = without_lone_surrogates(&held.body).parse()?;
            let is_summary = !is_the_agents(&body, self.prompts.last().map_or("", String::as_str));
            self.is_summary.insert(held.id, is_summary);
            if is_summary && !held.is_aborted {
                self.summariser.prepare(&body)?;
            }
        }
        Ok(())
    }
}

/// The agent's own request offers tools, and ends in something that happened in the session: a result, the prompt, or
/// a checkpoint that has replaced all else. No wording of an extension's is known here.
fn is_the_agents(body: &Value, prompt: &str) -> bool {
    let is_said = |message: &&Value| message["role"] != "system" && message["role"] != "developer";
    let messages: Vec<_> = list(&body["messages"]).iter().filter(is_said).collect();
    let is_prompt = |text: String| match prompt.len() > PROMPT_START {
        true => text.starts_with(&prompt[..prompt.floor_char_boundary(PROMPT_START)]),
        false => text.trim() == prompt.trim(),
    };
    let is_of_session = |last: &&Value| last["role"] != "user" || is_prompt(text_of(&last["content"]));
    !list(&body["tools"]).is_empty() && (messages.len() == 1 || messages.last().is_some_and(is_of_session))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_for_a_summary_if_it_has_no_tools_or_ends_in_words_that_the_user_did_not_send() {
        let check = |tools: Value, last: (&str, &str), prompt: &str| {
            let messages = [("system", "Help."), ("user", "Earlier."), last];
            let messages = messages.map(|(role, text)| json!({"role": role, "content": text}));
            is_the_agents(&json!({"tools": tools, "messages": messages}), prompt)
        };
        let long = "Fix it. ".repeat(100);
        assert!(check(json!([{}]), ("user", "Write"), "Write"));
        assert!(check(json!([{}]), ("tool", "ok"), "Write"));
        assert!(check(json!([{}]), ("user", &format!("{} [clipped]", &long[..300])), &long));
        assert!(!check(json!([{}]), ("user", "Write notes."), "Write"));
        assert!(!check(json!([{}]), ("user", &format!("Write notes up to: {long}")), &long));
        assert!(!check(json!([]), ("user", "Write"), "Write"));
    }
}
