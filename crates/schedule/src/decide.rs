//! The state machine: events and a measured room go in, an action comes out.

use crate::pace::{self, Bounds, Pace};
use crate::room::Room;
use crate::situation::{Moment, Situation};
use crate::tokens::{Reported, Scale};
use crate::watch::Watch;

/// How long a model that failed is passed over, so that an outage does not stall every step.
pub const REST_MS: f64 = 120_000.0;
/// Notes that nobody needs yet are tried again after up to this many rests, doubling each time.
const LONGEST_BACK_OFF: u32 = 32;
/// After this many refusals in a row, the size of the request is not the cause.
const MOST_REFUSALS: u8 = 6;

/// What a session has taught us so far. It may be lost at any time, at the price of learning it again.
#[derive(Debug, Default)]
pub struct Schedule {
    scale: Scale,
    /// The size of the last request that the provider found too long in this run, and how many in a row it refused.
    refused: Option<Reported>,
    refusals: u8,
    failures: u32,
    run_started_ms: Option<f64>,
    pace: Pace,
    watch: Watch,
}

/// Something that happened.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event {
    /// The model answered.
    Replied {
        /// The provider's count of the context with the reply, if it gave one.
        size: Option<Reported>,
        /// When.
        at_ms: f64,
    },
    /// A message that the provider has not counted joined the context, of this size by Pi's estimate.
    Added(u64),
    /// The provider refused a request of this size as too long.
    Refused(Reported),
    /// A model finished its notes, or failed to.
    NotesEnded {
        /// Whether there are notes.
        succeeded: bool,
    },
    /// The settings, the model or the branch may have changed.
    Changed,
    /// The run has settled.
    RunEnded,
}

/// The notes for the next compaction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Notes {
    /// None have been asked for.
    None,
    /// A model is at work.
    Writing,
    /// They cover all before this cut.
    Ready {
        /// Their cut.
        cut: usize,
    },
    /// The last attempt failed.
    Failed {
        /// How long ago.
        ago_ms: f64,
    },
}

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
    /// Compact with the notes that are ready, at their cut, or not at all.
    UseNotes,
}

impl Schedule {
    /// Takes in an event.
    pub fn note(&mut self, event: Event) {
        match event {
            Event::Replied { size, at_ms } => {
                self.refusals = 0;
                self.watch.note_reply(size.unwrap_or_default());
                size.inspect(|&size| self.pace.note_reply(size, at_ms));
            }
            Event::Added(pi_estimate) => self.watch.note_message(pi_estimate),
            Event::Refused(size) => {
                (self.refused, self.refusals) = (Some(size), self.refusals.saturating_add(1));
                self.watch.reset();
            }
            Event::NotesEnded { succeeded } => self.failures = if succeeded { 0 } else { self.failures + 1 },
            Event::Changed => self.watch.reset(),
            Event::RunEnded => {
                (self.refused, self.refusals, self.run_started_ms) = (None, 0, None);
                self.pace.end_run();
                self.watch.reset();
            }
        }
    }

    /// Whether the next request surely needs nothing.
    pub fn is_quiet(&self) -> bool {
        self.watch.is_quiet(&self.pace)
    }

    /// Whether the end of this step may need something.
    pub fn wants_boundary(&self) -> bool {
        self.watch.may_be_due()
    }

    /// Whether a run that ended in a refusal should go on with a smaller request.
    pub fn should_shrink_and_go_on(&self) -> bool {
        (1..=MOST_REFUSALS).contains(&self.refusals)
    }

    /// How full the window is.
    pub fn measure(&self, situation: Situation) -> Room {
        Room::new(situation, self.scale, self.refused)
    }

    /// What to do at this moment, once the room's [clips](Room::clips) are made.
    pub fn decide(&mut self, moment: Moment, room: &Room, notes: Notes) -> Option<Action> {
        let outlook = room.outlook();
        self.scale = room.scale;
        self.watch.set(room, outlook);
        if moment == Moment::Request {
            self.run_started_ms.get_or_insert(room.situation.now_ms);
        }
        let pays = outlook.is_some_and(|outlook| matches!(outlook.due_in, Some((0, _))));
        let is_new = |&cut: &usize| !matches!(notes, Notes::Ready { cut: ready } if !room.has_outgrown(ready, cut));
        let action = needed(moment, room)
            .or_else(|| early(moment, room, notes, pays))
            .or_else(|| self.notes_cut(moment, room, notes, pays).filter(is_new).map(|cut| Action::WriteNotes { cut }));
        if matches!(action, Some(Action::Compact { .. } | Action::UseNotes)) {
            self.watch.reset();
        }
        action
    }

    /// Where notes would end, if it is time for some.
    fn notes_cut(&self, moment: Moment, room: &Room, notes: Notes, pays: bool) -> Option<usize> {
        let writing = room.situation.writing.filter(|_| moment != Moment::Boundary && !self.may_exit_first(room))?;
        let rests = match notes {
            Notes::None | Notes::Ready { .. } => f64::INFINITY,
            Notes::Failed { ago_ms } => ago_ms / REST_MS,
            Notes::Writing => return None,
        };
        let back_off = 2u32.saturating_pow(self.failures.saturating_sub(1)).min(LONGEST_BACK_OFF);
        let for_a_cold_return = writing.ahead && moment == Moment::Idle && room.pays_while_cold(false);
        if (pays || for_a_cold_return) && rests > f64::from(back_off) {
            return room.early_cut();
        }
        let to_come = room.trigger().filter(|_| writing.ahead && rests > 1.0)? - room.size;
        if to_come > self.pace.lead(Bounds::of(room)) {
            return None;
        }
        let tail_so_far = room.scale.estimated(room.tail() - to_come);
        room.context().cut_keeping(tail_so_far).filter(|&cut| room.is_worth_compacting(cut))
    }

    /// Notes that Pi's exit cuts off are paid for and lost. A run that has been long is likely to last a while yet.
    fn may_exit_first(&self, room: &Room) -> bool {
        let lasted = self.run_started_ms.map_or(0.0, |started| room.situation.now_ms - started);
        room.situation.exits_after_run && lasted <= 2.0 * pace::notes_ms(room)
    }
}

/// A compaction that the window or a fixed `compactAt` calls for.
fn needed(moment: Moment, room: &Room) -> Option<Action> {
    let is_due = match moment {
        Moment::Request => room.situation.pi.enabled && room.size > room.limit,
        Moment::Boundary => room.compact_at().is_some_and(|at| room.size > at) && !room.pi_will_compact(),
        Moment::Idle => false,
    };
    is_due.then(|| room.automatic_cut(None))?.map(|cut| Action::Compact { cut })
}

/// A compaction that only saves money, and so waits for nothing and settles for nothing less than was asked for.
fn early(moment: Moment, room: &Room, notes: Notes, pays: bool) -> Option<Action> {
    let is_due = match moment {
        Moment::Request => room.pays_while_cold(true),
        Moment::Boundary => pays && !room.pi_will_compact(),
        Moment::Idle => false,
    };
    match (room.situation.writing, notes) {
        _ if !is_due => None,
        (None, _) => room.early_cut().map(|cut| Action::Compact { cut }),
        (Some(_), Notes::Ready { cut }) => room.is_worth_compacting(cut).then_some(Action::UseNotes),
        (Some(_), _) => None,
    }
}
