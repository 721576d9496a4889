//! A running `pi --mode rpc` and its pipes.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::journal::Journal;
use crate::{Event, json_text};

/// The `type` of the event that we add when Pi closes its output.
pub const EXITED: &str = "testkit_exited";

/// Killed and reaped on drop.
pub struct Process {
    child: Child,
    pub started: Instant,
    pub events: Journal<Event>,
    pub stderr: Journal<String>,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        command.args(["--mode", "rpc"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let started = Instant::now();
        let mut child = command.spawn().expect("Pi starts; if not, run `cargo xtask pack` again");
        let (stdout, stderr) = (child.stdout.take().expect("piped"), child.stderr.take().expect("piped"));
        let process = Self { child, started, events: Journal::default(), stderr: Journal::default() };
        let (events, errors) = (process.events.clone(), process.stderr.clone());
        thread::spawn(move || lines(stderr).for_each(|line| errors.push(String::from_utf8_lossy(&line).into_owned())));
        thread::spawn(move || {
            for line in lines(stdout) {
                let at = Instant::now();
                let json = json_text::parse(&line).unwrap_or_else(|_| json!({"text": String::from_utf8_lossy(&line)}));
                events.push(Event { at, json: Arc::new(json) });
            }
            events.push(Event { at: Instant::now(), json: Arc::new(json!({"type": EXITED})) });
        });
        process
    }

    /// If Pi has gone, the wait that follows says so.
    pub fn write(&self, line: &Value) {
        if let Some(mut stdin) = self.child.stdin.as_ref() {
            let _ = stdin.write_all(format!("{line}\n").as_bytes());
        }
    }

    /// Closes Pi's input, which asks it to shut down, and says whether it did.
    pub fn quit(&mut self) -> bool {
        self.child.stdin = None;
        self.events.follow(0).any(|event| event.is(EXITED))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    BufReader::new(pipe).split(b'\n').map_while(Result::ok)
}
