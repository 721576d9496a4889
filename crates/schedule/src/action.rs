//! What the schedule can ask for, and how that is done: the same in Pi and in an estimate.

use crate::size::ContextSize;

/// How long a model that failed is passed over, so that an outage does not stall every step.
pub const COOLDOWN_MS: f64 = 120_000.0;

/// What to do now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Have a model write notes in the background, on all before the cut.
    WriteNotes {
        /// Where the kept tail will start.
        cut: usize,
    },
    /// Compact, waiting for notes or doing without them if need be.
    Compact {
        /// Where to cut, unless notes bring their own cut.
        cut: usize,
    },
    /// Compact with complete notes, at their cut, or not at all.
    UseNotes,
}

/// Where the notes for the next compaction stand.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum NotesState {
    /// None have been asked for.
    #[default]
    None,
    /// A model is at work.
    Writing,
    /// They cover all before this cut.
    Complete {
        /// Their cut.
        cut: usize,
    },
    /// The last attempt gave partial notes, or none that can be used.
    Failed {
        /// How long ago.
        ago_ms: f64,
        /// How many attempts in a row have ended so.
        in_a_row: u32,
    },
}

/// The steps that an [`Action`] is made of.
#[expect(async_fn_in_trait, reason = "Pi has one thread")]
pub trait Compactor {
    /// What becomes of a compaction.
    type Outcome;

    /// Where the notes stand now.
    fn notes(&self) -> NotesState;
    /// Starts notes on all before the cut, in place of any others.
    async fn start_notes(&mut self, cut: usize);
    /// Ends when the notes are no longer being written.
    async fn wait_for_notes(&mut self);
    /// Compacts with whatever notes there are.
    fn compact(&mut self, measured: &ContextSize, cut: usize) -> Self::Outcome;
}

impl Action {
    /// Does it. `None` if that took no compaction.
    pub async fn carry_out<C: Compactor>(self, measured: &ContextSize, compactor: &mut C) -> Option<C::Outcome> {
        let cut = match (self, compactor.notes()) {
            (Self::WriteNotes { cut }, _) => {
                compactor.start_notes(cut).await;
                return None;
            }
            (Self::UseNotes, NotesState::Complete { cut }) => cut,
            (Self::UseNotes, _) => return None,
            (Self::Compact { cut }, _) if measured.situation.notes_timing.is_none() => cut,
            (Self::Compact { cut }, notes) => {
                if notes.must_start_anew(measured, cut) {
                    compactor.start_notes(cut).await;
                }
                compactor.wait_for_notes().await;
                match compactor.notes() {
                    // If the tail from their cut has grown too large, the ledger covers the gap.
                    NotesState::Complete { cut: own } if own < cut && measured.can_keep(own) => own,
                    _ => cut,
                }
            }
        };
        Some(compactor.compact(measured, cut))
    }
}

impl NotesState {
    /// Whether a compaction at `cut` needs other notes than these.
    pub fn must_start_anew(self, measured: &ContextSize, cut: usize) -> bool {
        match self {
            Self::None => true,
            Self::Writing => false,
            Self::Complete { cut: own } => measured.has_outgrown(own, cut),
            Self::Failed { ago_ms, .. } => ago_ms > COOLDOWN_MS,
        }
    }
}
