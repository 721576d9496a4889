//! What requests cost at a provider's prices.

use schedule::{Prices, REREAD, Rates, Reported};
use testkit::Model;

use crate::Charge;

const CHEAP: &str = "mock/cheap";

/// A provider's dollars for a million tokens in, out, from the cache and into it.
pub struct PriceList {
    /// Whose they are.
    pub name: &'static str,
    large: [f64; 4],
    /// A size, and the large model's rates above it.
    above: Option<(u64, [f64; 4])>,
    cheap: [f64; 4],
}

/// The prices of the exam and the trial.
pub const CLAUDE: PriceList =
    PriceList { name: "Claude", large: [5.0, 25.0, 0.5, 6.25], above: None, cheap: [1.0, 5.0, 0.1, 1.25] };

/// Those of the benchmarks.
pub const PRICE_LISTS: [PriceList; 3] = [
    CLAUDE,
    PriceList {
        name: "GPT",
        large: [2.0, 10.0, 0.1, 2.5],
        above: Some((272_000, [4.0, 15.0, 0.2, 5.0])),
        cheap: [1.0, 5.0, 0.05, 1.25],
    },
    PriceList { name: "DeepSeek", large: [1.32, 3.96, 0.044, 0.0], above: None, cheap: [0.3, 1.2, 0.006, 0.0] },
];

impl PriceList {
    /// The large model, `mock/chat`.
    pub fn conversation(&self, window: usize) -> Model {
        let [input, output, read, write] = self.large;
        let large = Model::new("mock/chat").window(window).prices(input, output).cache_prices(read, write);
        self.above.iter().fold(large, |model, &(size, rates)| model.prices_above(size as usize, rates))
    }

    /// The cheap one, `mock/cheap`.
    pub fn cheap(&self) -> Model {
        Model::new(CHEAP).prices(self.cheap[0], self.cheap[1])
    }

    /// What the cheap one charges.
    pub fn cheap_prices(&self) -> Prices {
        Prices { base: rates(self.cheap), tiers: Vec::new() }
    }

    /// The dollars of these requests.
    pub fn dollars(&self, charges: &[Charge]) -> f64 {
        let price = |charge: &Charge| {
            let prices = if charge.model == CHEAP { self.cheap_prices() } else { self.large_prices() };
            let [size, cached, output] = [charge.input, charge.cached, charge.output].map(|it| Reported(it as u64));
            // A step's new input goes into the cache, and a summary's does not.
            let (written, plain) =
                if charge.is_summary { (Reported(0), size - cached) } else { (size - cached, Reported(0)) };
            prices.read(cached, size) + prices.write(written, size) + prices.uncached(plain, output, size)
        };
        charges.iter().map(price).sum()
    }

    /// The dollars of the files that a real agent would read again after so many compactions, and a recorded one cannot.
    pub fn rereads(&self, compactions: usize) -> f64 {
        compactions as f64 * self.large_prices().write(REREAD, REREAD)
    }

    fn large_prices(&self) -> Prices {
        let tiers = self.above.iter().map(|&(size, above)| (Reported(size), rates(above))).collect();
        Prices { base: rates(self.large), tiers }
    }
}

fn rates([input, output, cache_read, cache_write]: [f64; 4]) -> Rates {
    Rates { input, output, cache_read, cache_write }
}
