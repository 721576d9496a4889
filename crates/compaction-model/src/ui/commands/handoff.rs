//! `handoff`.

use super::command::{Answer, Command};

pub async fn handoff(_command: Command<'_>, _task: Option<&str>) -> Answer {
    Err("TODO".into())
}
