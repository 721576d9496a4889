//! What the caller knows when it asks what to do.

use crate::account::Account;
use crate::action::NotesState;
use crate::entries::EntrySizes;
use crate::prices::Economy;
use crate::tokens::{Estimated, Reported};

/// The context, the model and the settings, now.
#[derive(Debug, Clone)]
pub struct Situation {
    /// What the model sees.
    pub entries: EntrySizes,
    /// The conversation model's window, if the catalog gives one.
    pub window: Option<Reported>,
    /// Pi's own settings.
    pub pi: PiSettings,
    /// Whether to compact before Pi would.
    pub compact_at: CompactAt,
    /// How a model writes notes; `None` if code writes all of a checkpoint.
    pub notes_timing: Option<NotesTiming>,
    /// The notes for the next compaction.
    pub notes: NotesState,
    /// The prices, which `auto` goes by.
    pub economy: Economy,
    /// What our compactions have saved so far, which `auto` spends out of.
    pub account: Account,
    /// The most that a checkpoint takes of a window.
    pub largest_checkpoint: fn(Estimated) -> Estimated,
    /// Whether the provider's cache of this context is lost anyway.
    pub is_cache_cold: bool,
    /// Whether Pi exits when the run ends.
    pub exits_after_run: bool,
    /// The time on the clock of the [`Event`](crate::Event)s.
    pub now_ms: f64,
}

/// Pi's `compaction` settings.
#[derive(Debug, Clone, Copy)]
pub struct PiSettings {
    /// Whether Pi compacts by itself.
    pub enabled: bool,
    /// Pi compacts when less than this is left of the window.
    pub reserve: Reported,
    /// The size of the tail that stays as it is.
    pub keep_recent: Reported,
}

/// The `compactAt` setting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CompactAt {
    /// Only where Pi would.
    #[default]
    Threshold,
    /// At this size, waiting for the notes if need be.
    Size(Reported),
    /// When it pays, and the notes are complete.
    Auto,
}

/// When a model may write notes, and how long it takes.
#[derive(Debug, Clone, Copy)]
pub struct NotesTiming {
    /// Whether it may start before a compaction is due.
    pub ahead: bool,
    /// Whether its provider serves it while the agent is at work.
    pub beside_a_run: bool,
    /// How long it took last time.
    pub took_ms: Option<u64>,
}

/// The points at which something can be done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// The user has sent a prompt, and Pi's own check is still to come.
    Prompt,
    /// A request is about to go, so it must fit.
    Request,
    /// A step has ended, and Pi's own check is still to come.
    Boundary,
    /// No run is going on.
    Idle,
}

impl Default for PiSettings {
    fn default() -> Self {
        Self { enabled: true, reserve: Reported(16_384), keep_recent: Reported(20_000) }
    }
}

impl Default for NotesTiming {
    fn default() -> Self {
        Self { ahead: true, beside_a_run: true, took_ms: None }
    }
}

impl Situation {
    /// Pi's defaults, on a model of unknown window, with checkpoints of up to a fifth of it that need no model.
    pub fn new(entries: EntrySizes) -> Self {
        Self {
            entries,
            window: None,
            pi: PiSettings::default(),
            compact_at: CompactAt::Threshold,
            notes_timing: None,
            notes: NotesState::None,
            economy: Economy::default(),
            account: Account::default(),
            largest_checkpoint: |window| window / 5,
            is_cache_cold: false,
            exits_after_run: false,
            now_ms: 0.0,
        }
    }
}
