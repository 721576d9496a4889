//! Short ways to play a session.

use schedule::*;

pub const CLAUDE: Rates = Rates { input: 5.0, output: 25.0, cache_read: 0.5, cache_write: 6.25 };

pub fn prices(base: Rates) -> Prices {
    Prices { base, tiers: Vec::new() }
}

/// At Claude's prices, with a cheap summariser that takes two steps.
pub fn world(window: u64, compact_at: CompactAt) -> Simulation {
    let cheap = prices(Rates { input: 1.0, output: 5.0, ..Rates::default() });
    let situation = Situation {
        window: Some(Reported(window)),
        compact_at,
        notes_timing: Some(NotesTiming::default()),
        economy: Economy { conversation: prices(CLAUDE), notes_from: NotesFrom::PackedView(cheap) },
        largest_checkpoint: |window| (window / 4).min(Estimated(31_000)),
        ..Situation::new(EntrySizes::default())
    };
    let mut world = Simulation::new(situation, Estimated(1_500));
    world.notes_ms = 10_000.0;
    world
}

pub fn auto(rates: Rates) -> Simulation {
    let mut world = world(1_000_000, CompactAt::Auto);
    world.situation.economy.conversation = prices(rates);
    world
}

pub trait Play {
    fn say(&mut self, tokens: u64) -> &mut Self;
    /// One request, its reply, and the results of its calls.
    fn step(&mut self, results: &[u64]) -> &mut Self;
    fn steps(&mut self, count: usize, tokens: u64) -> &mut Self;
}

impl Play for Simulation {
    fn say(&mut self, tokens: u64) -> &mut Self {
        self.prompt(Estimated(tokens));
        self
    }

    fn step(&mut self, results: &[u64]) -> &mut Self {
        self.request(if self.situation.is_cache_cold { 0.0 } else { 1.0 }, Estimated(20), 0.005);
        results.iter().for_each(|&tokens| self.add(Kind::Result, Estimated(tokens)));
        self.end_step();
        self
    }

    fn steps(&mut self, count: usize, tokens: u64) -> &mut Self {
        (0..count).fold(self, |world, _| world.step(&[tokens]))
    }
}
