//! What our compactions have saved or lost in a session, on all of its branches.
//!
//! Beside each request stands the one that stock Pi would have sent. It grows by as much, keeps what we took out, and
//! is compacted at Pi's threshold. `compactAt auto` spends only out of the difference, so no habit of the user's and
//! no fault of a summariser's can make it a bad deal.

use crate::early::REREAD;
use crate::prices::{Prices, STOCK_SUMMARY};
use crate::situation::PiSettings;
use crate::tokens::Reported;

/// The share of stock Pi's bill that may be lost on notes. It grows with the session, so they get another chance.
const STAKE: f64 = 1.0 / 20.0;

/// A session's bill, beside that of the same steps in stock Pi.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Account {
    /// The dollars of the requests and the notes, used or not.
    pub bill: f64,
    /// The dollars that stock Pi would have paid.
    pub stock_bill: f64,
    /// How many more tokens stock Pi would have sent.
    pub tokens_saved: f64,
}

/// The context that stock Pi would have at some point of a branch.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StockContext {
    /// How much larger it is than ours.
    extra: i64,
    /// The branch's first request, which stands for the system prompt.
    first: Option<Reported>,
    /// The size of our last request, or of our context before a compaction that stock Pi has not made.
    ours: Reported,
    has_kept_more: bool,
}

/// A request of the conversation, as it was billed.
#[derive(Debug, Clone, Copy)]
pub struct Billed<'a> {
    /// Its size.
    pub size: Reported,
    /// What the cache served of it.
    pub cached: Reported,
    /// Whether the cache was lost to a pause or a switch of model, and so would have been in stock Pi too.
    pub is_cache_cold: bool,
    /// The dollars of the answer.
    pub output_dollars: f64,
    /// Its model's prices.
    pub prices: &'a Prices,
    /// Its model's window.
    pub window: Reported,
    /// Pi's settings for that model.
    pub pi: PiSettings,
}

impl StockContext {
    /// Notes a compaction of ours, from this size, that nobody asked for.
    pub fn note_our_compaction(&mut self, size_before: Reported) {
        (self.ours, self.has_kept_more) = (size_before, true);
    }

    /// Notes a compaction that stock Pi would have made too.
    pub fn note_common_compaction(&mut self) {
        *self = Self { first: self.first, ..Self::default() };
    }
}

impl Account {
    /// How much less than stock Pi the session has cost. Negative for a loss.
    pub fn saved(&self) -> f64 {
        self.stock_bill - self.bill
    }

    /// Whether notes may be bought that nobody needs yet, once `more` dollars of steps have passed.
    pub(crate) fn allows_notes(&self, more: f64) -> bool {
        -self.saved() <= (self.stock_bill + more) * STAKE
    }

    /// Adds notes that read this many tokens.
    pub fn add_notes(&mut self, dollars: f64, tokens: Reported) {
        self.bill += dollars;
        self.tokens_saved -= tokens.0 as f64;
    }

    /// Adds a request, and moves its branch's `stock` on to it.
    pub fn add_request(&mut self, stock: &mut StockContext, request: Billed<'_>) {
        let Billed { size, cached, is_cache_cold, output_dollars, prices, window, pi } = request;
        let price = |size: Reported, cached: Reported| {
            prices.read(cached.min(size), size) + prices.write(size - cached, size) + output_dollars
        };
        let system = *stock.first.get_or_insert(size.min(pi.keep_recent));
        let was_compacted = std::mem::take(&mut stock.has_kept_more);
        if was_compacted {
            stock.extra += stock.ours.0 as i64 - size.0 as i64;
            // What the agent now reads again is among the growth that both contexts are given.
            self.stock_bill -= prices.write(REREAD, size);
        }
        let mut stock_size = Reported(size.0.saturating_add_signed(stock.extra));
        let is_warm = if was_compacted { !is_cache_cold } else { cached > stock.ours / 2 };
        let mut stock_cached = match (is_warm, was_compacted) {
            (true, true) => stock_size,
            (true, false) => stock_size - (size - cached),
            (false, _) => cached,
        };
        if stock.extra > 0 && pi.enabled && stock_size > window - pi.reserve {
            let after = stock_size.min(system + STOCK_SUMMARY + pi.keep_recent);
            self.stock_bill += prices.stock_summary(stock_size - after) + prices.write(REREAD, after);
            self.tokens_saved += (stock_size - after).0 as f64;
            (stock_size, stock_cached) = (after, system);
        }
        (stock.extra, stock.ours) = (stock_size.0 as i64 - size.0 as i64, size);
        self.bill += price(size, cached);
        self.stock_bill += price(stock_size, stock_cached);
        self.tokens_saved += stock.extra as f64;
    }
}
