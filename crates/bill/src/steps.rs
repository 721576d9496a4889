//! A recording as the work that was done, apart from how it was compacted.

use std::collections::HashMap;
use std::rc::Rc;

use pi_session::Usage;
use schedule::{Prices, Reported, cache_lifetime_ms};

use crate::prices::charged_for;
use crate::recording::{Call, Recording, prompt};

/// A context that shrinks by more than this part was compacted by something that left no entry.
const LARGEST_DROP: i64 = 10;

/// One request of the conversation.
pub struct Step {
    /// What it added to the one before.
    pub growth: Reported,
    /// The share of what it repeats that the cache served.
    pub hit_share: f64,
    /// Whether the cache was known beforehand to be lost.
    pub is_cold: bool,
    /// How often the cache was kept warm before it.
    pub warmings: usize,
    pub output_dollars: f64,
    pub prices: Rc<Prices>,
    /// As it was sent.
    pub size: Reported,
    pub follows_compaction: bool,
    pub is_paid_here: bool,
}

impl Recording {
    pub(crate) fn steps(&self) -> Vec<Step> {
        let prices = self.prices();
        let growths: Vec<_> = self.calls().filter(Call::is_step).filter_map(|call| growth(&call)).collect();
        let usual = growths.iter().sum::<i64>() / growths.len().max(1) as i64;
        let (mut steps, mut warmings, mut owed) = (Vec::new(), 0, 0);
        for call in self.calls() {
            warmings += usize::from(call.warms_cache());
            if !call.is_step() {
                continue;
            }
            // What a provider dropped, such as old thinking, is taken off the growth that follows.
            let grown =
                if call.previous.is_none() { prompt(call.usage).0 as i64 } else { growth(&call).unwrap_or(usual) };
            let growth = (grown - owed).max(0);
            owed -= grown - growth;
            let hit_share = call.repeated().map_or(1.0, |repeated| 1.0 - call.missed().0 as f64 / repeated.0 as f64);
            steps.push(Step {
                growth: Reported(growth as u64),
                hit_share,
                is_cold: hit_share < 0.5 && call.idle_ms > Some(cache_lifetime_ms(&call.usage.model)),
                warmings: std::mem::take(&mut warmings),
                output_dollars: call.usage.cost.output,
                prices: prices[&model(call.usage)].clone(),
                size: prompt(call.usage),
                follows_compaction: call.follows_compaction && call.previous.is_some(),
                is_paid_here: call.is_paid_here,
            });
        }
        steps
    }

    fn prices(&self) -> HashMap<(&str, &str), Rc<Prices>> {
        let mut by_model: HashMap<_, Vec<_>> = HashMap::new();
        self.calls()
            .filter(Call::is_step)
            .for_each(|call| by_model.entry(model(call.usage)).or_default().push(call.usage));
        by_model.into_iter().map(|(model, calls)| (model, Rc::new(charged_for(&calls)))).collect()
    }
}

/// `None` if the two requests cannot be compared.
fn growth(call: &Call<'_>) -> Option<i64> {
    let previous = call.previous.filter(|_| call.repeated().is_some() && !call.switches_model())?;
    let (before, now) = (prompt(previous).0 as i64, prompt(call.usage).0 as i64);
    Some(now - before).filter(|growth| -growth <= before / LARGEST_DROP)
}

fn model(usage: &Usage) -> (&str, &str) {
    (&usage.provider, &usage.model)
}
