//! What the stages of one decision share.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::host::{Context, Pi};

use crate::fault::{Phase, Stage};
use crate::meter::Meter;
use crate::transcript::Recorder;

pub struct Call<'a> {
    pub pi: Rc<dyn Pi>,
    pub ctx: &'a dyn Context,
    pub meter: Meter,
    pub transcript: Recorder,
    pub asker: Asker,
    pub on_stage: &'a dyn Fn(Stage),
    pub phase: Cell<Phase>,
}

/// Who put the question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    Agent,
    /// Through the command, from where Pi runs no tool and takes no usage with a result.
    User,
}

impl Call<'_> {
    /// Moves on, and tells the view of a new stage.
    pub fn enter(&self, phase: Phase) {
        if self.phase.replace(phase).stage() != phase.stage() || phase == Phase::Preparation {
            (self.on_stage)(phase.stage());
        }
    }
}
