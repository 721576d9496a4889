//! A few words in Pi's footer: where the next compaction is expected, and how its notes stand.

use std::cell::{Cell, RefCell};

use pi_common::host::Context;
use pi_common::text::count;
use schedule::{ContextSize, NotesState, Reported};

use crate::report::NAME;

#[derive(Default)]
pub struct Footer {
    expected_at: Cell<Option<Reported>>,
    shown: RefCell<Option<String>>,
}

impl Footer {
    /// Takes the forecast from a measure, or none where the compactions are not ours.
    pub fn expect(&self, measured: Option<&ContextSize>) {
        self.expected_at.set(measured.and_then(ContextSize::next_compaction));
    }

    pub fn show(&self, notes: NotesState, ctx: &dyn Context) {
        let notes = match notes {
            NotesState::None => None,
            NotesState::Writing => Some("writing notes…"),
            NotesState::Complete { .. } => Some("notes ready"),
            NotesState::Failed { .. } => Some("notes failed, see /compaction-model status"),
        };
        let when =
            self.expected_at.get().map(|size| format!("compaction at about {}", count(size.0.div_ceil(1_000) * 1_000)));
        let text = match (when, notes) {
            (when, Some(notes)) => Some(format!("{}: {notes}", when.as_deref().unwrap_or("compaction"))),
            (when, None) => when,
        };
        if *self.shown.borrow() != text {
            ctx.set_status(NAME, text.as_deref());
            self.shown.replace(text);
        }
    }
}
