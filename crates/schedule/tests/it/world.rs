//! A stand-in for Pi, a provider and a summariser, which does what the schedule says.

use schedule::*;

pub const CLAUDE: Rates = Rates { input: 5.0, output: 25.0, cache_read: 0.5, cache_write: 6.25 };

pub fn prices(base: Rates) -> Prices {
    Prices { base, tiers: Vec::new() }
}

pub fn auto(rates: Rates) -> CompactAt {
    let cheap = prices(Rates { input: 1.0, output: 5.0, ..Rates::default() });
    CompactAt::Auto(Economy { conversation: prices(rates), writer: Writer::Packed(cheap) })
}

pub struct World {
    pub schedule: Schedule,
    /// All but the context and the time.
    pub settings: Situation,
    pub head: Head,
    pub items: Vec<Item>,
    /// The provider's tokens for each estimated one.
    pub scale: f64,
    pub now_ms: f64,
    pub step_ms: f64,
    pub notes_ms: f64,
    pub notes_fail: bool,
    /// The cut of the notes, when they end, and whether they fail.
    pub job: Option<(usize, f64, bool)>,
    pub log: Log,
}

#[derive(Default, Debug)]
pub struct Log {
    pub requests: Vec<u64>,
    /// The step and size of each compaction, and whether it had notes.
    pub compactions: Vec<(usize, u64, bool)>,
    /// The step at which each set of notes was bought, and the start of its span.
    pub bought: Vec<(usize, usize)>,
    pub clips: usize,
    pub waited_ms: f64,
}

impl World {
    pub fn new(window: u64, compact_at: CompactAt) -> Self {
        let writing = Some(Writing { ahead: true, took_ms: None });
        let settings =
            Situation { window: Some(Reported(window)), compact_at, writing, ..Situation::new(Context::default()) };
        Self {
            schedule: Schedule::default(),
            settings,
            head: Head { system: Estimated(1_500), ..Head::default() },
            items: Vec::new(),
            scale: 1.0,
            now_ms: 0.0,
            step_ms: 5_000.0,
            notes_ms: 10_000.0,
            notes_fail: false,
            job: None,
            log: Log::default(),
        }
    }

    pub fn say(&mut self, tokens: u64) -> &mut Self {
        self.schedule.note(Event::Changed);
        self.add(Kind::Input, tokens);
        self
    }

    pub fn steps(&mut self, count: usize, tokens: u64) -> &mut Self {
        (0..count).for_each(|_| self.step(&[tokens]));
        self
    }

    /// One request, its reply, and the results of its calls.
    pub fn step(&mut self, results: &[u64]) {
        if !self.schedule.is_quiet() {
            self.act(Moment::Request);
        }
        self.settings.is_cache_cold = false;
        self.log.requests.push(self.size());
        self.now_ms += self.step_ms;
        self.items.push(Item::reply(Estimated(20)));
        let size = Some(Reported(self.size()));
        self.items.last_mut().unwrap().reported = size;
        self.schedule.note(Event::Replied { size, at_ms: self.now_ms });
        results.iter().for_each(|&tokens| self.add(Kind::Result, tokens));
        if self.schedule.wants_boundary() {
            self.act(Moment::Boundary);
        }
        let room = self.room();
        let is_due_for_pi = room.situation.pi.enabled && room.size > room.window - room.situation.pi.reserve;
        if let Some(cut) = room.automatic_cut(None).filter(|_| is_due_for_pi) {
            self.compact_at_any_price(&room, cut);
        }
    }

    pub fn pause(&mut self, ms: f64, goes_cold: bool) -> &mut Self {
        self.schedule.note(Event::RunEnded);
        self.settings.is_cache_cold = goes_cold;
        self.act(Moment::Idle);
        self.now_ms += ms;
        self
    }

    pub fn room(&self) -> Room {
        let context = Context::new(self.head, self.items[self.head.first_kept..].iter().copied());
        self.schedule.measure(Situation { context, now_ms: self.now_ms, ..self.settings.clone() })
    }

    fn size(&self) -> u64 {
        let entries: Estimated = self.items[self.head.first_kept..].iter().map(|item| item.tokens).sum();
        ((self.head.system + self.head.summary + entries).0 as f64 * self.scale) as u64
    }

    fn add(&mut self, kind: Kind, tokens: u64) {
        self.items.push(Item { kind, tokens: Estimated(tokens), can_cut: kind == Kind::Input, reported: None });
        self.schedule.note(Event::Added(tokens));
    }

    fn notes(&self) -> Notes {
        match self.job {
            None => Notes::None,
            Some((_, end, _)) if end > self.now_ms => Notes::Writing,
            Some((_, end, true)) => Notes::Failed { ago_ms: self.now_ms - end },
            Some((cut, ..)) => Notes::Ready { cut },
        }
    }

    fn act(&mut self, moment: Moment) {
        let mut room = self.room();
        for Clip { position, cap, .. } in if moment == Moment::Idle { Vec::new() } else { room.clips(moment) } {
            room.shrink(position, self.items[position].tokens - cap);
            self.items[position].tokens = cap;
            self.head.last_edit = Some(self.items.len());
            self.items.push(Item::default());
            self.log.clips += 1;
        }
        match (self.schedule.decide(moment, &room, self.notes()), self.notes()) {
            (None, _) => {}
            (Some(Action::WriteNotes { cut }), Notes::None | Notes::Failed { .. }) => self.buy(cut),
            (Some(Action::WriteNotes { cut }), Notes::Ready { cut: old }) if cut > old + 20 => self.buy(cut),
            (Some(Action::Compact { cut }), _) => self.compact_at_any_price(&room, cut),
            (Some(Action::UseNotes), Notes::Ready { cut }) => self.compact(&room, cut, true),
            (Some(action), notes) => panic!("{action:?} with {notes:?}"),
        }
    }

    fn buy(&mut self, cut: usize) {
        self.log.bought.push((self.log.requests.len(), self.head.first_kept));
        self.job = Some((cut, self.now_ms + self.notes_ms, self.notes_fail));
        self.schedule.note(Event::NotesEnded { succeeded: !self.notes_fail });
    }

    fn compact_at_any_price(&mut self, room: &Room, cut: usize) {
        if self.job.is_none() && self.settings.writing.is_some() {
            self.buy(cut);
        }
        let Some((notes_cut, end, failed)) = self.job else { return self.compact(room, cut, false) };
        self.log.waited_ms += (end - self.now_ms).max(0.0);
        self.now_ms = self.now_ms.max(end);
        self.compact(
            room,
            if !failed && notes_cut < cut && room.can_keep(notes_cut) { notes_cut } else { cut },
            !failed,
        );
    }

    fn compact(&mut self, room: &Room, cut: usize, has_notes: bool) {
        self.log.compactions.push((self.log.requests.len(), self.size(), has_notes));
        let largest = (self.settings.largest_checkpoint)(room.estimated_window());
        let summary = Estimated(4_000).min(largest).min(room.context().replaced(cut));
        self.head = Head { first_kept: cut, summary, compaction: Some(self.items.len()), ..self.head };
        self.items.push(Item::default());
        self.settings.writing.iter_mut().for_each(|writing| writing.took_ms = Some(self.notes_ms as u64));
        self.job = None;
        self.schedule.note(Event::Changed);
    }
}
