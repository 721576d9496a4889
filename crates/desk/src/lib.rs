//! Puts the requests of the exam and the trial to models: through a folder, or on the models of the user's own Pi.
//!
//! A request is the file `NAME.request.md`, and its answer `NAME.reply.md`. It is named after its content, so none is
//! asked twice, and a run that is started again finds the replies that it had.

mod file;
mod own_pi;
pub mod prompt;
mod threads;

use std::collections::HashMap;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use crate::file::{for_viewer, size, write_whole};
pub use crate::own_pi::OwnPi;
pub use crate::threads::{both, join, side_by_side};

/// How often a reply is looked for.
pub const POLL: Duration = Duration::from_millis(200);
const SUMMARISER: &str = "summariser";
const SUMMARISER_TASK: &str = "You are a language model behind an API, and the text below is one whole request to \
    you: the system prompt, any tools, and the conversation. Give the reply that its last message asks for, exactly \
    as you would through the API, as text and with no tool call. Go by the request alone.";
/// How often a paid model is asked for a reply that can be used.
const TRIES: usize = 3;

/// A folder of requests and replies. Threads may share it.
pub struct Desk {
    folder: PathBuf,
    own_pi: OwnPi,
    waits: bool,
    /// The requests that this run has made, each with a lock that its asker holds.
    offered: Mutex<HashMap<PathBuf, Arc<Mutex<()>>>>,
}

/// What one fresh model is asked.
pub struct Request<'a> {
    /// The start of its file's name.
    pub role: &'a str,
    /// The rest of that name, before the hash.
    pub topic: &'a str,
    /// The role's whole instruction.
    pub task: &'a str,
    /// What it works on.
    pub material: String,
}

/// A desk's requests for summaries on one topic.
pub struct Summaries<'a>(pub &'a Desk, pub &'a str);

/// The error of a desk that does not wait, when a reply is not there yet.
#[derive(Debug)]
pub struct Pending;

impl Desk {
    /// If it `waits`, [`ask`](Self::ask) returns only with a reply.
    pub fn open(folder: &Path, own_pi: OwnPi, waits: bool) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        Ok(Self { folder: std::path::absolute(folder)?, own_pi, waits, offered: Mutex::default() })
    }

    /// Where the files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether the user's own models answer.
    pub fn spends(&self) -> bool {
        self.own_pi.spend_on.is_some()
    }

    /// The reply, as `read` makes it out. One that it refuses is set aside as `NAME.refused.md`, and asked for again.
    pub fn ask<T>(&self, request: &Request, read: impl Fn(&str) -> Result<T>) -> Result<T> {
        let lock = self.offer(request)?;
        let _one_asker = lock.lock();
        let (mut fault, mut tries) = (None, 0);
        loop {
            let error = match read(&self.reply(request, fault.as_deref())?) {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let refused = self.path(request, "refused");
            fs::rename(self.path(request, "reply"), &refused)?;
            tries += 1;
            if self.spends() && tries == TRIES {
                return Err(error.context(format!("{} is not as asked", refused.display())));
            }
            eprintln!("{} is not as asked: {error:#}", refused.display());
            fault = Some(format!("An earlier reply was refused: {error:#}"));
            self.publish(request, fault.as_deref())?;
        }
    }

    /// Writes the request, unless that has been done.
    fn offer(&self, request: &Request) -> Result<Arc<Mutex<()>>> {
        let (mut offered, reply) = (self.offered.lock().expect("no asker panics"), self.path(request, "reply"));
        if !offered.contains_key(&reply) && !reply.exists() {
            self.publish(request, None)?;
        }
        Ok(offered.entry(reply).or_default().clone())
    }

    fn publish(&self, request: &Request, fault: Option<&str>) -> Result<()> {
        let [asked, reply] = ["request", "reply"].map(|kind| self.path(request, kind));
        let how =
            format!("Write your reply, and nothing else, to this file, whole and in one go:\n{}", reply.display());
        let task = format!("{}\n{}\n{how}", request.task, fault.map_or(String::new(), |it| format!("\n{it}\n")));
        let task = format!("{task}\n\nRead no other file, and do nothing else.");
        write_whole(&asked, &for_viewer(&task, &request.material, &how))?;
        if !self.spends() {
            println!("{}", asked.display());
        }
        Ok(())
    }

    fn reply(&self, request: &Request, fault: Option<&str>) -> Result<String> {
        let path = self.path(request, "reply");
        if let Some(model) = self.own_pi.model_of(request.role).filter(|_| !path.exists()) {
            eprintln!("Asking {model} as the {} of {}", request.role, request.topic);
            let input = [&request.material, fault.unwrap_or_default()].join("\n");
            write_whole(&path, &self.own_pi.send(model, request.task, &input)?)?;
        }
        let (mut before, mut is_new) = (None, false);
        loop {
            // One that appears while we look may be half written, so it must stay the same for a moment.
            match fs::read(&path).ok().filter(|bytes| self.spends() || !bytes.is_empty()) {
                Some(bytes) if !is_new || before.as_ref() == Some(&bytes) => return Ok(file::text_of(&bytes)),
                None if !self.waits => return Err(Pending.into()),
                now => (before, is_new) = (now, true),
            }
            std::thread::sleep(POLL);
        }
    }

    fn path(&self, request: &Request, kind: &str) -> PathBuf {
        let model = self.own_pi.model_of(request.role).unwrap_or_default();
        let hash = Sha256::new().chain_update(model).chain_update(request.task).chain_update(&request.material);
        self.folder.join(format!("{}-{}-{:.10x}.{kind}.md", request.role, request.topic, hash.finalize()))
    }
}

impl Summaries<'_> {
    fn request(&self, body: &Value) -> Request<'_> {
        Request { role: SUMMARISER, topic: self.1, task: SUMMARISER_TASK, material: prompt::parts(body).concat() }
    }
}

impl replay::Summariser for Summaries<'_> {
    fn prepare(&self, body: &Value) -> Result<()> {
        self.0.offer(&self.request(body)).map(drop)
    }

    fn summarise(&self, body: &Value) -> Result<String> {
        self.0.ask(&self.request(body), |reply| Ok(reply.to_owned()))
    }
}

impl fmt::Display for Pending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Have a fresh model answer each request, and run this again; or pass --wait or --spend-on.")
    }
}

impl std::error::Error for Pending {}

/// Says what went wrong. The code is 3 while requests wait for replies.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Pending>() => {
            eprintln!("{Pending}");
            ExitCode::from(3)
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_waits_for_a_reply_that_can_be_used_and_is_asked_again_only_if_it_changes() {
        let folder = tempfile::tempdir().unwrap();
        let desk = Desk::open(folder.path(), OwnPi::default(), false).unwrap();
        let request =
            |material: &str| Request { role: "reader", topic: "s", task: "Count.", material: material.into() };
        let ask = |material| desk.ask(&request(material), |reply| Ok(reply.trim().parse::<u8>()?));
        let [asked, reply] = ["request", "reply"].map(|kind| desk.path(&request("a b"), kind));
        assert!(ask("a b").unwrap_err().is::<Pending>());
        assert!(fs::read_to_string(&asked).unwrap().contains(reply.to_str().unwrap()));

        fs::write(&reply, "two").unwrap();
        assert!(ask("a b").unwrap_err().is::<Pending>());
        assert!(fs::read_to_string(&asked).unwrap().contains("refused: invalid digit"));
        fs::write(&reply, "\u{feff}2\r\n").unwrap();
        assert_eq!(ask("a b").unwrap(), 2);
        assert!(ask("a b c").unwrap_err().is::<Pending>());
    }
}
