//! What every subcommand has to work with.

use pi_common::host::{Context, Mode};
use schedule::ContextSize;

use crate::config::Plan;
use crate::models::is_paid_in_dollars;
use crate::state::State;

/// What to tell the user, if anything, or what went wrong.
pub type Answer = Result<Option<String>, String>;

/// One run of a command.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub state: &'a State,
    pub ctx: &'a dyn Context,
}

impl Command<'_> {
    pub fn has_ui(self) -> bool {
        self.ctx.mode() != Mode::NoUi
    }

    /// Whether the user pays for the conversation by the token. If not, answers speak of tokens and quota.
    pub fn pays_dollars(self) -> bool {
        self.ctx.model().is_some_and(|model| is_paid_in_dollars(&model, &*self.ctx.catalog()))
    }

    pub fn plan(self) -> Result<Plan, String> {
        self.state.plan(self.ctx).map_err(|invalid| invalid.fault)
    }

    /// The plan and the context's size, if the method is one that has the controls.
    pub async fn measure_for(self, subcommand: &str) -> Result<(Plan, ContextSize), String> {
        let plan = self.plan()?;
        if !plan.is_checkpoint() {
            return Err(format!("{subcommand} needs a checkpoint method. Try /compaction-model method verified."));
        }
        let measured = self.state.measure(&plan, self.ctx).await;
        Ok((plan, measured))
    }
}
