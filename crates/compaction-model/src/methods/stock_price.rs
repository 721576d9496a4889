//! What Pi's own compaction would cost, for comparison.

use checkpoint::History;
use pi_common::models::Model;
use pi_session::Role;
use schedule::STOCK_SUMMARY;

/// Pi's summariser reads 2,000 characters of each tool result.
const RESULT_TOKENS: usize = 500;

/// About what Pi's own compaction up to `cut` would cost on `model`.
pub fn stock_price(history: &History, cut: usize, model: &Model) -> f64 {
    let context = history.context();
    let kinds = history.kinds(context.first_kept..cut);
    let results =
        history.outlines()[context.first_kept..cut].iter().filter(|outline| outline.role == Some(Role::ToolResult));
    let unread: usize = results.map(|outline| outline.tokens.saturating_sub(RESULT_TOKENS)).sum();
    let input = (context.summary_tokens + kinds.total()).saturating_sub(kinds.thinking + kinds.images + unread);
    model.price(input as u64, STOCK_SUMMARY.0)
}
