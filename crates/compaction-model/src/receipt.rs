//! What a checkpoint kept and cost: stored with it, and shown by `receipt` and `preview`.

use checkpoint::verified::Struck;
use checkpoint::{Fate, History, Tally};
use pi_common::models::Model;
use pi_common::text::{bar, count, dollars, duration, label, shorten};
use pi_session::Role;
use serde::{Deserialize, Serialize};

use crate::label::Label;

/// A chart with bars of this width fits a terminal of 40 columns.
const BAR_CELLS: usize = 10;
/// Pi's summariser reads 2,000 characters of each tool result.
const STOCK_RESULT_TOKENS: usize = 500;
/// A summary of the usual length.
pub const SUMMARY_TOKENS: u64 = 1_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    #[serde(flatten)]
    pub label: Label,
    pub tally: Tally,
    pub model: Option<String>,
    /// How long the model took, in the background or not.
    pub worked_ms: Option<u64>,
    /// The estimated price of Pi's own compaction on the conversation model.
    pub stock_cost: f64,
    pub struck: Vec<Struck>,
}

impl Receipt {
    /// Struck sentences are a model's words about the session, so they are quoted only where the user alone reads.
    pub fn text(&self, quotes: bool) -> String {
        let Label { method, waited_ms, cost, .. } = self.label;
        let by = self.model.as_ref().map_or(String::new(), |model| format!(" by {model}"));
        let worked = self.worked_ms.map_or(String::new(), |ms| format!("; the model took {}", duration(ms)));
        let mut lines = vec![
            format!("{}{by}: {}", method.title(), self.label.sizes()),
            String::new(),
            tables(&self.tally),
            String::new(),
        ];
        if self.model.is_some() {
            lines.push(format!("Sentences struck by the checks: {}", self.struck.len()));
        }
        let quote = |text: &str| shorten(&label(text), 160);
        let struck = self.struck.iter().filter(|_| quotes);
        lines.extend(struck.map(|Struck { claim, fact }| format!("  - {}\n  + {}", quote(claim), quote(fact))));
        lines.push(format!("Waited {}{worked}", duration(waited_ms)));
        lines.push(format!("Cost {}; Pi's own, about {}", dollars(cost), dollars(self.stock_cost)));
        lines.join("\n")
    }
}

/// Estimated tokens by kind before and after, then what became of each kind of fact.
pub fn tables(tally: &Tally) -> String {
    let kinds = tally.replaced.rows().into_iter().zip(tally.kept.rows());
    let mut sizes: Vec<_> = kinds.map(|((name, replaced), (_, kept))| (name, replaced + kept, kept)).collect();
    sizes.extend(
        [("ledger", tally.ledger_tokens), ("narrative", tally.narrative_tokens), ("retained", tally.transcript_tokens)]
            .map(|(name, size)| (name, 0, size)),
    );
    sizes.retain(|&(_, before, after)| before + after > 0);
    let largest = sizes.iter().map(|&(_, before, after)| before.max(after)).max().unwrap_or(1) as f64;
    let mut lines = vec![format!("{:12}{:>6}{:>6} █ kept ░ gone", "Tokens", "before", "after")];
    lines.extend(sizes.into_iter().map(|(name, before, after)| {
        let kept = bar(after as f64 / largest, BAR_CELLS);
        let cells = (before as f64 / largest * BAR_CELLS as f64).round() as usize;
        let gone = "░".repeat(cells.saturating_sub(kept.chars().count()));
        format!("{name:12}{:>6}{:>6} {kept}{gone}", count(before as u64), count(after as u64))
    }));

    lines.push(format!("\n{:14}{:>6}{:>8}{:>8}", "Kept", "whole", "clipped", "recall"));
    let fates = [
        ("your messages", tally.user_messages),
        ("pins", Fate { whole: tally.pins, ..Fate::default() }),
        ("open failures", tally.failures),
        ("changed files", tally.changed_files),
        ("read files", tally.read_files),
        ("tool results", tally.tool_results),
    ];
    let fates = fates.into_iter().filter(|(_, fate)| *fate != Fate::default());
    lines
        .extend(fates.map(|(name, Fate { whole, clipped, left })| format!("{name:14}{whole:>6}{clipped:>8}{left:>8}")));
    lines.join("\n")
}

/// About what Pi's own compaction up to `cut` would cost on `model`.
pub fn stock_price(history: &History, cut: usize, model: &Model) -> f64 {
    let context = history.context();
    let kinds = history.kinds(context.first_kept..cut);
    let results =
        history.outlines()[context.first_kept..cut].iter().filter(|outline| outline.role == Some(Role::ToolResult));
    let unread: usize = results.map(|outline| outline.tokens.saturating_sub(STOCK_RESULT_TOKENS)).sum();
    let input = (context.summary_tokens + kinds.total()).saturating_sub(kinds.thinking + kinds.images + unread);
    model.price(input as u64, SUMMARY_TOKENS)
}
