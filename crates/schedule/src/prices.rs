//! What tokens cost.

use crate::tokens::Reported;

/// How long a cache is taken to last if the catalog does not say. Few outlive an hour's pause.
pub const DEFAULT_CACHE_LIFETIME_MS: u64 = 3_600_000;
/// How long Claude's cache lasts, and the least that any does.
pub const SHORT_CACHE_LIFETIME_MS: u64 = 300_000;
/// Pi's own summary, at its usual length.
pub const STOCK_SUMMARY: Reported = Reported(1_700);
/// The usual size of a model's answer when it writes notes.
pub const NOTES_OUTPUT: Reported = Reported(2_500);
/// From about this size on, the notes in a checkpoint have no room for another chapter.
const FULL_CHECKPOINT: Reported = Reported(10_000);
/// The instructions that go with a request for notes.
const NOTES_PROMPT: Reported = Reported(1_000);

/// How long the cache of the model with this id is taken to last if nobody says.
pub fn cache_lifetime_ms(id: &str) -> u64 {
    if id.to_lowercase().contains("claude") { SHORT_CACHE_LIFETIME_MS } else { DEFAULT_CACHE_LIFETIME_MS }
}

/// Dollars for a million tokens. A cache rate of zero means that the catalog gives none.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[expect(missing_docs, reason = "the catalog's own fields")]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

/// A model's price list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prices {
    /// The rates of a small request.
    pub base: Rates,
    /// Sizes, each with the rates for the whole of a larger request.
    pub tiers: Vec<(Reported, Rates)>,
}

/// The prices that decide whether a compaction pays.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Economy {
    /// The conversation model's.
    pub conversation: Prices,
    /// Who writes the notes.
    pub notes_from: NotesFrom,
}

/// Who writes the notes, and from what.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum NotesFrom {
    /// Nobody: the checkpoint is free.
    #[default]
    Code,
    /// A model at these prices, from a packed view of the span.
    PackedView(Prices),
    /// The conversation model, from its own cached prompt.
    CachedPrompt,
}

impl Prices {
    /// For a model whose plan has a quota and no prices. Only the ratios count, and these are the common ones.
    pub const USUAL: Self =
        Self { base: Rates { input: 1.0, output: 5.0, cache_read: 0.1, cache_write: 0.0 }, tiers: Vec::new() };

    /// Whether the catalog has a price at all.
    pub fn is_known(&self) -> bool {
        self.base.input > 0.0
    }

    /// How much new input these dollars buy.
    pub fn tokens_for(&self, dollars: f64) -> Reported {
        Reported((dollars * 1e6 / self.base.input) as u64)
    }

    /// The price of `tokens` that the cache holds, in a request of `size`.
    pub fn read(&self, tokens: Reported, size: Reported) -> f64 {
        let Rates { input, cache_read, .. } = self.at(size);
        dollars(tokens, if cache_read > 0.0 { cache_read } else { input })
    }

    /// The price of `tokens` that the cache does not hold yet, in a request of `size`.
    pub fn write(&self, tokens: Reported, size: Reported) -> f64 {
        let Rates { input, cache_write, .. } = self.at(size);
        dollars(tokens, cache_write.max(input))
    }

    /// The price of `input` that passes the cache by, and of `output`, in a request of `size`.
    pub fn uncached(&self, input: Reported, output: Reported, size: Reported) -> f64 {
        let rates = self.at(size);
        dollars(input, rates.input) + dollars(output, rates.output)
    }

    /// The price of Pi's own summary of this much. It reads only the start of each result.
    pub(crate) fn stock_summary(&self, replaced: Reported) -> f64 {
        self.uncached(replaced / 3 * 2, STOCK_SUMMARY, replaced / 3 * 2)
    }

    pub(crate) fn reread(&self, size: Reported) -> f64 {
        self.read(size, size)
    }

    fn at(&self, size: Reported) -> Rates {
        let passed = self.tiers.iter().filter(|(above, _)| size > *above);
        passed.max_by_key(|(above, _)| *above).map_or(self.base, |(_, rates)| *rates)
    }
}

impl Economy {
    /// The price of `output` tokens of notes on a `span` of a context of `size`, which follows a `summary`.
    pub(crate) fn notes(&self, [size, summary, span, output]: [Reported; 4], is_cache_cold: bool) -> f64 {
        // Bulky results are clipped, which about halves a span.
        let view = NOTES_PROMPT + summary + span / 2;
        let packed = |prices: &Prices| prices.uncached(view, output, view);
        let (prices, chapter) = match &self.notes_from {
            NotesFrom::Code => return 0.0,
            NotesFrom::PackedView(prices) => (prices, packed(prices)),
            NotesFrom::CachedPrompt if is_cache_cold => (&self.conversation, packed(&self.conversation)),
            NotesFrom::CachedPrompt => {
                let prices = &self.conversation;
                (prices, prices.reread(size) + prices.uncached(NOTES_PROMPT, output, size))
            }
        };
        // A merge makes room for the new chapter, by shrinking older ones to a third.
        let merged = output / 2 * 3;
        chapter + if summary >= FULL_CHECKPOINT { prices.uncached(merged, merged / 3, merged) } else { 0.0 }
    }
}

fn dollars(tokens: Reported, rate: f64) -> f64 {
    tokens.0 as f64 * rate / 1e6
}
