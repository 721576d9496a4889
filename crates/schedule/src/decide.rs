//! The state machine: events and a measured context go in, an action comes out.

use crate::action::{Action, COOLDOWN_MS, NotesState};
use crate::pace::{self, Bounds, Pace};
use crate::situation::{CompactAt, Moment, Situation};
use crate::size::{ContextSize, held_after};
use crate::tokens::{Reported, Scale};
use crate::watch::Watch;

/// Notes that nobody needs yet are tried again after up to this many cooldowns, doubling each time.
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
    /// Up to this size we ask for no compaction, since the last that we asked for was not made.
    declined_until: Reported,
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
    /// A compaction that we asked for at this size was vetoed or cancelled.
    Declined(Reported),
    /// A compaction was made.
    Compacted,
    /// The settings, the model or the branch may have changed.
    Changed,
    /// The run has settled.
    RunEnded,
}

impl Schedule {
    /// Takes in an event.
    pub fn note(&mut self, event: Event) {
        match event {
            Event::Replied { size, at_ms } => {
                self.refusals = 0;
                self.watch.note_reply(size.unwrap_or_default());
                size.inspect(|&size| self.pace.note_reply(size, at_ms));
                return;
            }
            Event::Added(pi_estimate) => return self.watch.note_message(pi_estimate),
            Event::Refused(size) => (self.refused, self.refusals) = (Some(size), self.refusals.saturating_add(1)),
            // Pi says "cancelled" each time, so whoever says no twice is asked ever more seldom.
            Event::Declined(size) if self.declined_until > Reported(0) => self.declined_until = size * 2,
            Event::Declined(size) => self.declined_until = held_after(size),
            Event::Compacted => self.declined_until = Reported(0),
            Event::Changed => {}
            Event::RunEnded => {
                (self.refused, self.refusals, self.run_started_ms) = (None, 0, None);
                self.pace.end_run();
            }
        }
        self.watch.reset();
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
    pub fn measure(&self, situation: Situation) -> ContextSize {
        ContextSize::new(situation, self.scale, self.refused, self.declined_until)
    }

    /// What to do at this moment, once the [clips](ContextSize::clips) are made.
    pub fn decide(&mut self, moment: Moment, measured: &ContextSize) -> Option<Action> {
        let outlook = measured.outlook();
        self.scale = measured.scale;
        // A run's first request is always looked at, since much may happen before it.
        if matches!(moment, Moment::Request | Moment::Boundary) {
            self.watch.set(measured, outlook);
        }
        if moment == Moment::Request {
            self.run_started_ms.get_or_insert(measured.situation.now_ms);
        }
        let pays = outlook.is_some_and(|outlook| matches!(outlook.due_in, Some((0, _))));
        let compaction = needed(moment, measured).or_else(|| early(moment, measured, pays));
        compaction.inspect(|_| self.watch.reset()).or_else(|| {
            let cut = self.notes_cut(moment, measured, pays)?;
            measured.situation.notes.must_start_anew(measured, cut).then_some(Action::WriteNotes { cut })
        })
    }

    /// Where notes would end, if it is time for some.
    fn notes_cut(&self, moment: Moment, measured: &ContextSize, pays: bool) -> Option<usize> {
        let Situation { notes_timing, notes, compact_at, account, .. } = &measured.situation;
        let timing = notes_timing.filter(|_| !self.may_exit_first(measured))?;
        let may_start = moment == Moment::Idle || (moment == Moment::Request && timing.beside_a_run);
        if !may_start || (*compact_at == CompactAt::Auto && !account.allows_notes(0.0)) {
            return None;
        }
        let has_backed_off = match *notes {
            NotesState::Failed { ago_ms, in_a_row } => {
                ago_ms > COOLDOWN_MS * f64::from(2u32.saturating_pow(in_a_row.saturating_sub(1)).min(LONGEST_BACK_OFF))
            }
            _ => true,
        };
        let for_a_cold_return = timing.ahead && moment == Moment::Idle && measured.pays_while_cold(false);
        if (pays || for_a_cold_return) && has_backed_off {
            return measured.early_cut();
        }
        let to_come = measured.trigger().filter(|_| timing.ahead)? - measured.size;
        let tail_so_far = self.pace.tail_so_far(Bounds::of(measured), to_come)?;
        let cut = measured.entries().cut_keeping(measured.scale.estimated(tail_so_far));
        cut.filter(|&cut| measured.is_worth_compacting(cut))
    }

    /// Notes that Pi's exit cuts off are paid for and lost. A run that has been long is likely to last a while yet.
    fn may_exit_first(&self, measured: &ContextSize) -> bool {
        let lasted = self.run_started_ms.map_or(0.0, |started| measured.situation.now_ms - started);
        measured.situation.exits_after_run && lasted <= 2.0 * pace::notes_ms(measured)
    }
}

/// A compaction that the window or a fixed `compactAt` calls for.
fn needed(moment: Moment, measured: &ContextSize) -> Option<Action> {
    let is_due = match moment {
        Moment::Request => measured.situation.pi.enabled && measured.size > measured.limit,
        Moment::Boundary => measured.compact_at().is_some_and(|at| measured.size > at),
        Moment::Prompt | Moment::Idle => false,
    };
    is_due.then(|| measured.automatic_cut(None))?.map(|cut| Action::Compact { cut })
}

/// A compaction that only saves money, and so waits for nothing and settles for nothing less than was asked for.
fn early(moment: Moment, measured: &ContextSize, pays: bool) -> Option<Action> {
    let is_due = match moment {
        Moment::Prompt | Moment::Boundary => pays || measured.pays_while_cold(true),
        // What Pi would not make at the prompt must not wait for the cache to be written anew.
        Moment::Request => {
            measured.pays_while_cold(true) && !(measured.situation.pi.enabled && measured.pi_cut().is_some())
        }
        Moment::Idle => false,
    };
    match (measured.situation.notes_timing, measured.situation.notes) {
        _ if !is_due => None,
        (None, _) => measured.early_cut().map(|cut| Action::Compact { cut }),
        (Some(_), NotesState::Complete { cut }) => measured.is_worth_compacting(cut).then_some(Action::UseNotes),
        (Some(_), _) => None,
    }
}
