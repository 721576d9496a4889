//! The same steps again, under the schedule that runs in Pi.

use pi_session::Purpose;
use schedule::{
    CompactAt, DEFAULT_CACHE_LIFETIME_MS, EntrySizes, Estimated, Kind, NotesFrom, NotesTiming, PiSettings, Prices,
    REREAD, Reported, Simulation, Situation,
};

use crate::recording::{Call, Recording};
use crate::steps::Step;

/// Most models have at least this window.
const USUAL_WINDOW: Reported = Reported(200_000);
/// More than this of a first request is taken for a paste, which a compaction can take out.
const LARGEST_SYSTEM_PROMPT: u64 = 30_000;
/// A reply's own tokens are among the next step's growth.
const REPLY: Estimated = Estimated(1);

/// A way in which the session could have been compacted.
#[derive(Debug, Clone)]
pub enum Alternative {
    /// Pi's own compaction, on the conversation model.
    Stock,
    /// `compactAt auto`, with notes from this source.
    Auto(NotesFrom),
}

/// The estimate for an [`Alternative`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Replay {
    /// The session's dollars, without its subagents'.
    pub dollars: f64,
    /// The input of the requests that have no price: as it was, and as it would be.
    pub unpriced_input: (Reported, Reported),
    /// The size of each request.
    pub sizes: Vec<Reported>,
    /// The number of compactions.
    pub compactions: usize,
}

impl Recording {
    /// What the same work would have cost. Without a `window`, the smallest usual one that held the session is taken.
    pub fn replay(&self, alternative: &Alternative, window: Option<Reported>) -> Replay {
        let largest = self.sizes().into_iter().max().unwrap_or_default();
        let window = window.unwrap_or(USUAL_WINDOW.max(largest + PiSettings::default().reserve));
        let mut steps = self.steps();
        let system = steps.first().map_or(0, |first| first.growth.0.min(LARGEST_SYSTEM_PROMPT));
        steps.iter_mut().take(1).for_each(|first| first.growth = first.growth - Reported(system));
        let mut situation = Situation { window: Some(window), ..Situation::new(EntrySizes::default()) };
        if let Alternative::Auto(notes_from) = alternative {
            situation.compact_at = CompactAt::Auto;
            situation.notes_timing = (*notes_from != NotesFrom::Code).then(NotesTiming::default);
            situation.economy.notes_from = notes_from.clone();
        }
        let mut session = Simulation::new(situation, Estimated(system));
        session.is_stock = matches!(alternative, Alternative::Stock);
        steps.iter().for_each(|step| play(&mut session, step));

        let is_unchanged = |call: &Call<'_>| !(call.is_step() || call.is_summary() || call.warms_cache());
        let unchanged = self.calls().filter(is_unchanged).chain(self.calls_aside());
        let unchanged = unchanged.filter(|call| call.is_paid_here && call.usage.purpose != Purpose::Subagent);
        let dollars = session.log.dollars + unchanged.map(|call| call.usage.total_cost).sum::<f64>();
        let unpriced =
            || steps.iter().zip(&session.log.requests).filter(|(step, _)| step.is_paid_here && !step.prices.is_known());
        let unpriced_input = (unpriced().map(|(step, _)| step.size).sum(), unpriced().map(|(_, &size)| size).sum());
        Replay { dollars, unpriced_input, compactions: session.log.compactions.len(), sizes: session.log.requests }
    }
}

fn play(session: &mut Simulation, step: &Step) {
    let (before, is_first) = (session.log.dollars, session.log.requests.is_empty());
    let growth = Estimated(step.growth.0) - if is_first { Estimated(0) } else { REPLY };
    session.situation.economy.conversation =
        if step.prices.is_known() { (*step.prices).clone() } else { Prices::USUAL };
    (0..step.warmings).for_each(|_| session.warm_cache());
    if step.is_cold {
        session.pause(DEFAULT_CACHE_LIFETIME_MS as f64, true);
        session.prompt(growth);
    } else {
        session.add(Kind::Result, growth);
        session.end_step();
    }
    session.request(step.hit_share, REPLY, step.output_dollars);
    // What a recorded compaction made the agent read again is among the steps' growth, and would not have been read.
    if step.follows_compaction {
        session.log.dollars -= step.prices.write(REREAD, step.size);
    }
    if !step.is_paid_here || !step.prices.is_known() {
        session.log.dollars = before;
    }
}
