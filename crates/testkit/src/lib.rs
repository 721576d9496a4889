//! Drives the real Pi, with our packed packages, against a scripted provider on loopback.
//!
//! Tests live in `crates/<name>/tests/pi/main.rs`. Run `cargo xtask pack --dev <name>` after each change to the
//! extension, then `cargo test -p <name>`. Everything here panics when it fails, with Pi's last events and stderr.
//!
//! ```no_run
//! use testkit::{Model, Pi, Reply, generate, json};
//!
//! let pi = Pi::with(&["compaction-model"])
//!     .model(Model::new("other/small").window(64_000))
//!     .agent_file("compaction-model.json", json!({"model": {"provider": "other", "model": "small"}}))
//!     .session(&generate::session(1, 200_000))
//!     .script(|request| match request.model.as_str() {
//!         "other/small" => Reply::text("The story so far."),
//!         _ => Reply::steps(request, 3, |step| Reply::tool("bash", json!({"command": format!("echo {step}")}))),
//!     })
//!     .start();
//!
//! let result = pi.compact().unwrap();
//! assert!(result["summary"].as_str().unwrap().contains("The story so far."));
//! assert!(pi.provider.requests_to("mock/chat").is_empty());
//! assert!(pi.command("/compaction-model show").text().contains("other/small"));
//! assert_eq!(pi.prompt("Go on").of("tool_execution_end").len(), 3);
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Choose packages, models, settings, files, a session | [`Pi::with`] or [`Pi::stock`], then [`Setup`] |
//! | Talk to Pi | [`Setup::start`] gives a [`Pi`] over RPC; each action returns its [`Events`] |
//! | Run without a UI, or in a terminal | [`Setup::print`], [`Setup::terminal`] |
//! | Script the models, and see what they were sent | [`Reply`], [`Request`], [`Provider`], [`Gate`] |
//! | Run on another protocol, or on Pi's own catalog | [`Setup::on`], [`Protocol`], [`Model::built_in`] |
//! | Read and write files while Pi runs | [`Home`], which is `pi.home` |
//! | Get a session | [`Draft`] by hand, [`generate`] at any size, [`real_sessions`] |
//! | Have a test ignored where there is no tmux, or no real session | [`needs`] |
//! | Do anything else that an extension can | [`Pi::eval`], [`Setup::extension`] |
//!
//! **Defaults.** Two models, `mock/chat` (the conversation's) and `mock/cheap`, each with a window of 200,000
//! tokens. They answer [`SUMMARY`] to a request without tools, and `Done.` to any other. Pi's automatic retry is
//! off. Dialogs are cancelled. Pi sees none of your environment, keys or settings.
//!
//! **Release checks.** `cargo xtask release` runs each extension's tests in `tests/pi/release.rs` again, on what
//! `pi install` got from a registry: alone and beside the others, on the oldest and newest Pi, and on Bun. An
//! extension without that module fails the release. It should check what the extension registers
//! ([`Pi::commands`], [`Pi::tools`]), that it shows and cancels without a request, and its main job.

mod check;
mod events;
pub mod generate;
mod home;
mod journal;
mod json_text;
mod model;
mod protocol;
mod provider;
mod rig;
mod rpc;
mod setup;
mod terminal;

use std::path::PathBuf;
use std::time::Duration;

pub use check::{assert_has, assert_lacks};
pub use events::{Event, Events, Notice};
pub use home::Home;
pub use json_text::{list, text_of};
pub use model::{LLAMA, Model};
pub use pi_session::draft::Draft;
pub use protocol::Protocol;
pub use provider::{Gate, Message, Provider, Reply, Request, SUMMARY, count_tokens};
pub use rpc::{Answer, EXITED, Pi};
pub use serde_json::{Value, json};
pub use setup::{Printed, Setup};
pub use terminal::Terminal;
pub use testkit_macros::needs;

/// How long any wait may take. Only a failing test waits this long, so it allows for a very busy machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// [`PATIENCE`], or the seconds in `FERROPI_PATIENCE`, for failing sooner while a test is being written.
pub fn patience() -> Duration {
    let seconds = std::env::var("FERROPI_PATIENCE").ok();
    seconds.map_or(PATIENCE, |seconds| Duration::from_secs(seconds.parse().expect("FERROPI_PATIENCE is in seconds")))
}

/// The names of all the extensions that are packed, for [`Pi::with`].
pub fn packed() -> Vec<&'static str> {
    rig::RIG.packages.keys().map(String::as_str).collect()
}

/// The `.jsonl` files in the folder that `FERROPI_SESSIONS` names, in order. None if it is not set.
pub fn real_sessions() -> Vec<PathBuf> {
    let Some(folder) = std::env::var_os("FERROPI_SESSIONS") else { return Vec::new() };
    let files = std::fs::read_dir(&folder).unwrap_or_else(|error| panic!("FERROPI_SESSIONS={folder:?}: {error}"));
    let mut sessions: Vec<_> = files.map(|file| file.expect("a readable folder").path()).collect();
    sessions.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    sessions.sort();
    sessions
}
