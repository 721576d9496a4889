//! What a model's tokens cost, as the schedule takes it.

use pi_common::host::Catalog;
use pi_common::models::Model;
use schedule::{Prices, Rates, Reported};

/// A Claude cache that is kept this long is written at twice the price of input, which the catalog does not list.
const LONG_RETENTION_SECONDS: f64 = 3_600.0;

/// A hosted model with no price still uses up a plan's quota, so it gets the usual ratios. A local one is free.
pub fn prices(model: &Model, catalog: &dyn Catalog) -> Prices {
    if !model.is_priced() && !model.is_virtual() && !catalog.is_local(model) {
        return Prices::USUAL;
    }
    let is_kept_long = model.is_claude() && model.cache_seconds >= Some(LONG_RETENTION_SECONDS);
    let rates = |input_tokens| {
        let pi_common::models::Rates { input, output, cache_read, cache_write, .. } = model.rates(input_tokens);
        Rates { input, output, cache_read, cache_write: if is_kept_long { 2.0 * input } else { cache_write } }
    };
    let sizes = model.higher_rates.iter().map(|rates| rates.input_tokens_above);
    Prices { base: rates(0), tiers: sizes.map(|above| (Reported(above), rates(above + 1))).collect() }
}

/// Whether the user pays for this model by the token. If not, screens speak of tokens.
pub fn is_paid_in_dollars(model: &Model, catalog: &dyn Catalog) -> bool {
    // A login to these buys credit, and no plan.
    let is_on_a_plan = catalog.is_using_login(model) && !["openrouter", "radius"].contains(&model.provider.as_str());
    model.is_priced() && !is_on_a_plan
}
