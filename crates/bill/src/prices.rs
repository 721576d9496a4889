//! A model's price list, read off what it charged.

use pi_session::Usage;
use schedule::{Prices, Rates, Reported};

use crate::recording::prompt;

/// A rate this much above the small requests' is a tier, and no rounding.
const TIER_STEP: f64 = 1.2;

/// The prices behind the calls to one model.
pub fn charged_for(calls: &[&Usage]) -> Prices {
    let lowest = calls.iter().filter_map(|usage| output_rate(usage)).fold(f64::INFINITY, f64::min);
    let is_dear = |usage: &&Usage| output_rate(usage).is_some_and(|rate| rate > lowest * TIER_STEP);
    let (dear, usual): (Vec<_>, Vec<_>) = calls.iter().copied().partition(is_dear);
    let largest_usual = usual.iter().map(|usage| prompt(usage)).max().unwrap_or_default();
    // Higher rates at any size are a change of price or of service, and are averaged in.
    if dear.is_empty() || dear.iter().any(|usage| prompt(usage) <= largest_usual) {
        return Prices { base: rates(calls), tiers: Vec::new() };
    }
    let above = dear.iter().map(|usage| prompt(usage) - Reported(1)).min().unwrap_or_default();
    Prices { base: rates(&usual), tiers: vec![(above, rates(&dear))] }
}

fn output_rate(usage: &Usage) -> Option<f64> {
    (usage.tokens.output > 0 && usage.cost.output > 0.0).then(|| usage.cost.output / f64::from(usage.tokens.output))
}

fn rates(calls: &[&Usage]) -> Rates {
    let rate = |of: fn(&Usage) -> (f64, u32)| {
        let sum =
            |(dollars, tokens): (f64, f64), (cost, count): (f64, u32)| (dollars + cost, tokens + f64::from(count));
        let (dollars, tokens) = calls.iter().map(|usage| of(usage)).fold((0.0, 0.0), sum);
        dollars * 1e6 / tokens.max(1.0)
    };
    let cache_write = rate(|usage| (usage.cost.cache_write, usage.tokens.cache_write));
    let input = rate(|usage| (usage.cost.input, usage.tokens.input));
    Rates {
        // A provider that writes all new input to its cache may never charge the plain rate.
        input: if input > 0.0 { input } else { cache_write },
        output: rate(|usage| (usage.cost.output, usage.tokens.output)),
        cache_read: rate(|usage| (usage.cost.cache_read, usage.tokens.cache_read)),
        cache_write,
    }
}
