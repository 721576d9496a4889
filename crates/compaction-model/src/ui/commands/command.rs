//! What every subcommand has to work with.

use pi_common::host::{Context, Mode};
use schedule::Room;

use crate::config::Plan;
use crate::methods::Parts;

/// What to tell the user, if anything, or what went wrong.
pub type Answer = Result<Option<String>, String>;

/// One run of a command.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub parts: &'a Parts,
    pub ctx: &'a dyn Context,
}

impl Command<'_> {
    pub fn has_ui(self) -> bool {
        self.ctx.mode() != Mode::NoUi
    }

    pub fn plan(self) -> Result<Plan, String> {
        self.parts.plan(self.ctx).map_err(|invalid| invalid.fault)
    }

    /// The plan and the room, if the method is one that has the controls.
    pub async fn checkpoint_room(self, subcommand: &str) -> Result<(Plan, Room), String> {
        let plan = self.plan()?;
        if !plan.is_checkpoint() {
            return Err(format!("{subcommand} needs a checkpoint method. Try /compaction-model method verified."));
        }
        let room = self.parts.room(&plan, self.ctx).await;
        Ok((plan, room))
    }
}
