//! One step of an agent that works through the folder, from both sides: the trial's, and the `reply` command's.
//!
//! The trial locks `NAME.tools.json` until it has written `NAME.next.md`. So the command has only to wait for that
//! lock, and is let go even if the trial dies.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use desk::{POLL, write_whole};
use serde_json::Value;

use crate::answer::Answer;

const TOOLS: &str = "tools.json";
const REPLY: &str = "reply.md";
const NEXT: &str = "next.md";

pub struct Turn {
    name: PathBuf,
    _lock: File,
}

impl Turn {
    pub fn open(name: PathBuf, tools: &Value) -> Result<Self> {
        fs::write(name.with_extension(TOOLS), tools.to_string())?;
        let lock = File::open(name.with_extension(TOOLS))?;
        lock.lock()?;
        Ok(Self { name, _lock: lock })
    }

    pub fn await_reply(&self) -> String {
        loop {
            match fs::read_to_string(self.name.with_extension(REPLY)) {
                Ok(reply) => return reply,
                Err(_) => std::thread::sleep(POLL),
            }
        }
    }

    /// Lets the command print this.
    pub fn close(self, next: &str) -> Result<()> {
        write_whole(&self.name.with_extension(NEXT), next)
    }
}

/// The `reply` command. With no input, or the same again, it only waits.
pub fn hand_in(name: &Path) -> Result<()> {
    let unknown = || format!("there is no request {}; use the command that the request gives", name.display());
    let tools = File::open(name.with_extension(TOOLS)).with_context(unknown)?;
    let mut reply = String::new();
    std::io::stdin().read_to_string(&mut reply)?;
    if let Ok(earlier) = fs::read_to_string(name.with_extension(REPLY)) {
        let is_repeat = reply.trim().is_empty() || reply == earlier;
        ensure!(is_repeat, "this request has been answered; use the command at the end of the newest one");
    } else {
        let tools = serde_json::from_slice(&fs::read(name.with_extension(TOOLS))?)?;
        Answer::read(&reply, &tools).context("nothing was handed in, so correct the reply and send it again")?;
        write_whole(&name.with_extension(REPLY), &reply)?;
    }
    tools.lock_shared()?;
    print!("{}", fs::read_to_string(name.with_extension(NEXT)).context("the trial has stopped, so your part is over")?);
    Ok(())
}
