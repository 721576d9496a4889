//! What a checkpoint kept and cost, as `receipt` and `preview` show it.

use checkpoint::{Kept, Remark, Tally};
use pi_common::text::{bar, count, dollars, duration, label, shorten};
use schedule::Account;

use super::label::{sizes, title};
use crate::session::{Label, Receipt};

/// A chart with bars of this width fits a terminal of 40 columns.
const BAR_CELLS: usize = 10;

pub fn text(receipt: &Receipt) -> String {
    let Label { origin, waited_ms, cost, .. } = receipt.label;
    let by = receipt.model.as_ref().map_or(String::new(), |model| format!(" by {model}"));
    let worked = receipt.worked_ms.map_or(String::new(), |ms| format!("; the model took {}", duration(ms)));
    let mut lines = vec![format!("{}{by}: {}", title(origin), sizes(&receipt.label))];
    lines.extend(receipt.label.warnings.iter().cloned());
    lines.push(format!("\n{}\n", tables(&receipt.tally, receipt.scale.unwrap_or(1.0))));
    let quote = |text: &str| shorten(&label(text), 160);
    for (heading, remarks) in [("Facts put beside the notes", &receipt.remarks), ("Sentences struck", &receipt.struck)]
    {
        lines.extend((!remarks.is_empty()).then(|| format!("{heading}: {}", remarks.len())));
        lines.extend(remarks.iter().map(|Remark { claim, fact }| format!("  {}\n  → {}", quote(claim), quote(fact))));
    }
    lines.push(format!("Waited {}{worked}", duration(waited_ms)));
    if !receipt.label.is_on_a_plan && cost + receipt.stock_cost > 0.0 {
        lines.push(format!("Cost {}; Pi's own, about {}", dollars(cost), dollars(receipt.stock_cost)));
    }
    lines.join("\n")
}

/// What the session has cost, unless it is on a plan, and what our own compactions have saved.
pub fn session_cost(account: Account, spent: Option<f64>, is_in_dollars: bool) -> Vec<String> {
    let (saved, amount) = match is_in_dollars {
        true => (account.saved(), dollars(account.saved().abs())),
        false => (account.tokens_saved, format!("{} tokens of input", count(account.tokens_saved.abs() as u64))),
    };
    let difference = match saved {
        _ if account.tokens_saved == 0.0 => "none yet; it comes from the steps after an automatic compaction".into(),
        0.0.. => format!("about {amount} saved"),
        _ => format!("about {amount} more, which later steps may earn back"),
    };
    let so_far = spent.map(|spent| format!("This session so far: {}", dollars(spent)));
    so_far.into_iter().chain([format!("Difference from stock Pi: {difference}")]).collect()
}

/// Tokens by kind before and after, on the provider's `scale`, then what became of each kind of fact.
pub fn tables(tally: &Tally, scale: f64) -> String {
    let kinds = tally.replaced.rows().into_iter().zip(tally.kept.rows());
    let mut sizes: Vec<_> = kinds.map(|((name, replaced), (_, kept))| (name, replaced + kept, kept)).collect();
    sizes.extend(
        [("ledger", tally.ledger_tokens), ("notes", tally.notes_tokens), ("retained", tally.transcript_tokens)]
            .map(|(name, size)| (name, 0, size)),
    );
    sizes.retain(|&(_, before, after)| before + after > 0);
    let scaled = |estimated: usize| count((estimated as f64 * scale).round() as u64);
    let largest = sizes.iter().map(|&(_, before, after)| before.max(after)).max().unwrap_or(1) as f64;
    let mut lines = vec![format!("{:12}{:>6}{:>6} █ kept ░ gone", "Tokens", "before", "after")];
    lines.extend(sizes.into_iter().map(|(name, before, after)| {
        let kept = bar(after as f64 / largest, BAR_CELLS);
        let cells = (before as f64 / largest * BAR_CELLS as f64).round() as usize;
        let gone = "░".repeat(cells.saturating_sub(kept.chars().count()));
        format!("{name:12}{:>6}{:>6} {kept}{gone}", scaled(before), scaled(after))
    }));

    lines.push(format!("\n{:14}{:>6}{:>8}{:>8}", "Kept", "whole", "clipped", "recall"));
    let facts = [
        ("your messages", tally.user_messages),
        ("pins", Kept { whole: tally.pins, ..Kept::default() }),
        ("failed checks", tally.failures),
        ("changed paths", tally.changed_files),
        ("read paths", tally.read_files),
        ("tool results", tally.tool_results),
    ];
    let facts = facts.into_iter().filter(|(_, kept)| *kept != Kept::default());
    lines
        .extend(facts.map(|(name, Kept { whole, clipped, left })| format!("{name:14}{whole:>6}{clipped:>8}{left:>8}")));
    lines.join("\n")
}
