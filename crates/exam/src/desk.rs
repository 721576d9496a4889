//! The folder of requests and replies. A request is named after its content, so that none is asked twice.

use std::cell::RefCell;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use pi_session::tokens::estimate;
use serde::de::DeserializeOwned;

/// Tools that read files cut longer lines.
const LINE_WIDTH: usize = 500;
/// The role that may run on a model of its own.
pub const SUMMARISER: &str = "summariser";

pub struct Desk {
    folder: PathBuf,
    models: Option<Models>,
    /// The requests that have no reply, with their sizes.
    pending: RefCell<Vec<(PathBuf, usize)>>,
}

/// The models of the user's Pi that may be paid for.
pub struct Models {
    pub pi: PathBuf,
    pub summariser: String,
    pub others: String,
}

pub struct Request<'a> {
    pub role: &'a str,
    pub session: &'a str,
    pub system: &'a str,
    pub user: &'a str,
}

impl Desk {
    pub fn open(folder: PathBuf, models: Option<Models>) -> Result<Self> {
        fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
        Ok(Self { folder: std::path::absolute(folder)?, models, pending: RefCell::default() })
    }

    /// The reply, if there is one yet.
    pub fn ask(&self, request: &Request) -> Result<Option<String>> {
        let [asked, replied] = ["request", "reply"].map(|kind| self.path(request, kind));
        if let Some(reply) = fs::read_to_string(&replied).ok().filter(|reply| !reply.trim().is_empty()) {
            return Ok(Some(reply.trim_start_matches('\u{feff}').replace("\r\n", "\n")));
        }
        let text = format!("[system]\n{}\n\n[user]\n{}\n", request.system, request.user);
        let options = textwrap::Options::new(LINE_WIDTH).subsequent_indent("    ");
        fs::write(&asked, text.lines().map(|line| textwrap::fill(line, &options) + "\n").collect::<String>())?;
        let Some(models) = &self.models else {
            self.pending.borrow_mut().push((asked, estimate(&text)));
            return Ok(None);
        };
        let reply = self.send(models, request).with_context(|| asked.display().to_string())?;
        fs::write(replied, &reply)?;
        Ok(Some(reply))
    }

    /// The same for a reply that is JSON, with or without words around it.
    pub fn ask_for_json<T: DeserializeOwned>(&self, request: &Request) -> Result<Option<T>> {
        let read = |reply: String| {
            let start = reply.find(['[', '{']).context("there is no JSON")?;
            Ok::<T, anyhow::Error>(T::deserialize(&mut serde_json::Deserializer::from_str(&reply[start..]))?)
        };
        let unusable = || format!("{} is not as asked; delete it to ask again", self.path(request, "reply").display());
        self.ask(request)?.map(read).transpose().with_context(unusable)
    }

    /// Saves a text for people to read.
    pub fn keep(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.folder.join(name), text)?)
    }

    pub fn pending(&self) -> Vec<(PathBuf, usize)> {
        let mut pending = self.pending.borrow().clone();
        pending.sort();
        pending.dedup();
        pending
    }

    fn path(&self, request: &Request, kind: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (request.system, request.user).hash(&mut hasher);
        self.models.iter().for_each(|models| models.of(request.role).hash(&mut hasher));
        self.folder.join(format!("{}-{}-{:08x}.{kind}.md", request.role, request.session, hasher.finish() as u32))
    }

    /// The model gets no tool, and nothing of the user's project.
    fn send(&self, models: &Models, request: &Request) -> Result<String> {
        let (model, mut input) = (models.of(request.role), self.folder.join("input"));
        eprintln!("Asking {model} as the {} of {}", request.role, request.session);
        input.set_extension(std::process::id().to_string());
        fs::write(&input, request.user)?;
        let output = Command::new(&models.pi)
            .args(["--print", "--no-session", "--no-tools", "--no-skills", "--no-context-files"])
            .args(["--model", model, "--system-prompt", request.system])
            .current_dir(&self.folder)
            .stdin(File::open(&input)?)
            .output();
        fs::remove_file(input)?;
        let output =
            output.with_context(|| format!("{} did not start; name your Pi with --pi", models.pi.display()))?;
        ensure!(output.status.success(), "Pi failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl Models {
    fn of(&self, role: &str) -> &str {
        if role == SUMMARISER { &self.summariser } else { &self.others }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_waits_for_its_reply_and_is_asked_again_only_if_it_changes() {
        let folder = tempfile::tempdir().unwrap();
        let desk = Desk::open(folder.path().into(), None).unwrap();
        let long = "word ".repeat(500);
        let request = Request { role: "reader", session: "s", system: "Read.", user: &long };
        assert_eq!(desk.ask(&request).unwrap(), None);
        let (asked, _) = desk.pending().remove(0);
        assert!(fs::read_to_string(&asked).unwrap().lines().all(|line| line.len() <= LINE_WIDTH));

        fs::write(asked.to_string_lossy().replace(".request.", ".reply."), "Here:\r\n```json\r\n[1]\r\n```").unwrap();
        assert_eq!(desk.ask_for_json(&request).unwrap(), Some([1]));
        assert!(desk.ask_for_json::<String>(&request).unwrap_err().to_string().contains("delete it"));
        assert_eq!(desk.ask(&Request { user: "other", ..request }).unwrap(), None);
    }
}
