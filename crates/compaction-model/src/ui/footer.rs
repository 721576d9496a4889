//! A few words in Pi's footer while there are notes for the next compaction.

use std::cell::Cell;

use pi_common::host::Context;
use schedule::Notes;

use crate::report::NAME;

#[derive(Default)]
pub struct Footer {
    shown: Cell<Option<&'static str>>,
}

impl Footer {
    pub fn show(&self, notes: Notes, ctx: &dyn Context) {
        let text = match notes {
            Notes::None => None,
            Notes::Writing => Some("compaction: writing notes…"),
            Notes::Ready { .. } => Some("compaction: notes ready"),
            Notes::Failed { .. } => Some("compaction: notes failed, see /compaction-model status"),
        };
        if self.shown.replace(text) != text {
            ctx.set_status(NAME, text);
        }
    }
}
