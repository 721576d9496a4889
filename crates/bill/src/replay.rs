//! The same steps again, under the schedule that runs in Pi.

use schedule::{
    Action, CompactAt, Context, Economy, Estimated, Event, Head, Item, Moment, Notes, PiSettings, REREAD, Reported,
    Room, Schedule, Situation, Writer, Writing,
};

use crate::recording::{Call, Recording};
use crate::steps::Step;

/// Most models have at least this window.
const USUAL_WINDOW: Reported = Reported(200_000);
/// More than this of a first request is taken for a paste, which a compaction can take out.
const LARGEST_SYSTEM_PROMPT: u64 = 30_000;
/// Our checkpoints: the first, what each later one adds, and the size at which they stop growing.
const FIRST_CHECKPOINT: Estimated = Estimated(4_500);
const CHAPTER: Estimated = Estimated(1_200);
const LARGEST_CHECKPOINT: Estimated = Estimated(13_000);
/// The steps that pass while notes are written in the background.
const STEPS_FOR_NOTES: usize = 3;
/// The tokens of Pi's own summary, at its usual length.
pub const STOCK_SUMMARY: u64 = 1_700;

/// A way in which the session could have been compacted.
#[derive(Debug, Clone)]
pub enum Alternative {
    /// Pi's own compaction, on the conversation model.
    Stock,
    /// `compactAt auto`, with notes by this writer.
    Auto(Writer),
}

/// The estimate for an [`Alternative`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Replay {
    /// The whole session's dollars.
    pub dollars: f64,
    /// The size of each request.
    pub sizes: Vec<Reported>,
    /// The number of compactions.
    pub compactions: usize,
}

struct Player<'a> {
    alternative: &'a Alternative,
    window: Reported,
    schedule: Schedule,
    head: Head,
    /// One for each step since the cut, holding all that it added. The first is at `head.first_kept`.
    items: Vec<Item>,
    size: Reported,
    cached: Reported,
    /// The cut of the notes that have been bought, and the number of steps after which they are ready.
    notes: Option<(usize, usize)>,
    replay: Replay,
}

impl Recording {
    /// What the same work would have cost. Without a `window`, the smallest usual one that held the session is taken.
    pub fn replay(&self, alternative: &Alternative, window: Option<Reported>) -> Replay {
        let largest = self.sizes().into_iter().max().unwrap_or_default();
        let window = window.unwrap_or(USUAL_WINDOW.max(largest + PiSettings::default().reserve));
        let mut steps = self.steps();
        let system = steps.first().map_or(0, |first| first.growth.0.min(LARGEST_SYSTEM_PROMPT));
        steps.iter_mut().take(1).for_each(|first| first.growth = first.growth - Reported(system));
        let is_unchanged = |call: &Call<'_>| !(call.is_step() || call.is_summary() || call.warms_cache());
        let unchanged = self.calls().filter(is_unchanged).chain(self.left_calls()).filter(|call| call.is_paid_here);
        let mut player = Player {
            alternative,
            window,
            schedule: Schedule::default(),
            head: Head { system: Estimated(system), ..Head::default() },
            items: Vec::new(),
            size: Reported(system),
            cached: Reported(0),
            notes: None,
            replay: Replay { dollars: unchanged.map(|call| call.usage.total_cost).sum(), ..Replay::default() },
        };
        steps.iter().for_each(|step| player.play(step));
        player.replay
    }
}

impl Player<'_> {
    fn play(&mut self, step: &Step) {
        let before = self.replay.dollars;
        self.replay.dollars += step.warmings as f64 * step.prices.read(self.cached, self.cached);
        if step.is_cold {
            self.schedule.note(Event::RunEnded);
            self.act(Moment::Idle, step);
            self.schedule.note(Event::Changed);
        }
        self.items.push(Item::reply(Estimated(step.growth.0.max(1))));
        self.size = self.size + step.growth;
        self.schedule.note(Event::Replied { size: Some(self.size), at_ms: 0.0 });
        if self.schedule.wants_boundary() {
            self.act(Moment::Boundary, step);
        }
        if self.size > self.window - PiSettings::default().reserve {
            let room = self.room(step);
            room.automatic_cut(None).inspect(|&cut| self.write_and_compact(&room, cut, step));
        }
        if !self.schedule.is_quiet() {
            self.act(Moment::Request, step);
        }

        let cached = Reported((self.cached.0 as f64 * step.hit_share) as u64);
        let input = step.prices.read(cached, self.size) + step.prices.write(self.size - cached, self.size);
        self.replay.dollars =
            if step.is_paid_here { self.replay.dollars + input + step.output_dollars } else { before };
        self.replay.sizes.push(self.size);
        self.cached = self.size;
    }

    fn act(&mut self, moment: Moment, step: &Step) {
        let room = self.room(step);
        let notes = match self.notes {
            Some((cut, ready_at)) if ready_at <= self.replay.sizes.len() => Notes::Ready { cut },
            Some(_) => Notes::Writing,
            None => Notes::None,
        };
        match (self.schedule.decide(moment, &room, notes), notes) {
            (Some(Action::WriteNotes { cut }), _) => self.write_notes(&room, cut, step),
            (Some(Action::Compact { cut }), _) => self.write_and_compact(&room, cut, step),
            (Some(Action::UseNotes), Notes::Ready { cut }) => self.compact(cut, step),
            _ => {}
        }
    }

    fn room(&self, step: &Step) -> Room {
        let compact_at = self.economy(step).map_or(CompactAt::Threshold, CompactAt::Auto);
        let writing = matches!(compact_at, CompactAt::Auto(_)).then_some(Writing { ahead: true, took_ms: Some(0) });
        self.schedule.measure(Situation {
            window: Some(self.window),
            compact_at,
            writing,
            is_cache_cold: step.is_cold,
            ..Situation::new(Context::new(self.head, self.items.iter().copied()))
        })
    }

    fn economy(&self, step: &Step) -> Option<Economy> {
        let Alternative::Auto(writer) = self.alternative else { return None };
        Some(Economy { conversation: (*step.prices).clone(), writer: writer.clone() })
    }

    fn write_notes(&mut self, room: &Room, cut: usize, step: &Step) {
        let (summary, span) = (Reported(self.head.summary.0), Reported(room.context().before(cut).0));
        self.replay.dollars += match self.economy(step) {
            Some(economy) => economy.notes(self.size, summary, span, step.is_cold),
            // Pi's summariser reads the start of each result.
            None => step.prices.uncached(summary + span / 3 * 2, Reported(STOCK_SUMMARY), span / 3 * 2),
        };
        self.notes = Some((cut, self.replay.sizes.len() + if step.is_cold { 0 } else { STEPS_FOR_NOTES }));
    }

    fn write_and_compact(&mut self, room: &Room, cut: usize, step: &Step) {
        match self.notes {
            Some((earlier, _)) => self.compact(if room.can_keep(earlier) { earlier } else { cut }, step),
            None => {
                self.write_notes(room, cut, step);
                self.compact(cut, step);
            }
        }
    }

    fn compact(&mut self, cut: usize, step: &Step) {
        let summary = match self.alternative {
            Alternative::Stock => Estimated(STOCK_SUMMARY),
            Alternative::Auto(_) => (self.head.summary + CHAPTER).clamp(FIRST_CHECKPOINT, LARGEST_CHECKPOINT),
        };
        let end = self.head.first_kept + self.items.len();
        self.items.drain(..cut - self.head.first_kept);
        self.head = Head { first_kept: cut, summary, compaction: Some(end), ..self.head };
        self.size = Reported((self.head.system + summary + self.items.iter().map(|item| item.tokens).sum()).0);
        self.cached = self.cached.min(Reported(self.head.system.0));
        self.notes = None;
        self.schedule.note(Event::Changed);
        self.replay.dollars += step.prices.write(REREAD, self.size);
        self.replay.compactions += 1;
    }
}
