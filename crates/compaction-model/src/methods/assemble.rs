//! Putting a checkpoint together, with its label and its receipt.

use std::rc::Rc;

use checkpoint::Options;
use pi_common::host::Context;
use pi_session::tokens;

use super::job::Written;
use super::order::Order;
use super::outcome::Compacted;
use super::stock_price::stock_price;
use super::work::Product;
use crate::models::Meter;
use crate::session::{Branch, CompactionEntry, Content, Details, Label, Origin, OwnEntry, Receipt};

/// What goes into a checkpoint beside the session.
pub struct Assembly<'a> {
    /// Without it, the checkpoint is a digest.
    pub written: Option<&'a Written>,
    pub meter: Rc<Meter>,
    pub warnings: Vec<String>,
    pub waited_ms: f64,
}

impl Assembly<'_> {
    /// If nothing is kept, the entry names no first kept entry.
    pub fn finish(self, order: &Order<'_>, branch: &Branch, ctx: &dyn Context) -> Compacted {
        let (Self { written, meter, mut warnings, waited_ms }, &Order { room, cut, .. }) = (self, order);
        let (notes, transcript) = match written.map(|written| &written.product) {
            Some(Product::Notes(notes)) => (Some(notes), None),
            Some(Product::Part(notes, failure)) => {
                warnings
                    .push(format!("The notes are unfinished, since a later request failed: {}", failure.explanation()));
                (Some(notes), None)
            }
            Some(Product::Verdicts(triage)) => (None, Some(triage.transcript(room.transcript(cut).into()))),
            None => (None, None),
        };
        let options = Options { notes, transcript: transcript.as_ref(), ..order.options() };
        let checkpoint = checkpoint::render(&branch.history, branch, &options);
        let label = Label {
            origin: Origin::Method(checkpoint.details.method),
            tokens_before: room.size.0,
            tokens_after: Some(room.size_after(tokens::estimate(&checkpoint.summary).into(), cut).0),
            waited_ms: waited_ms.round() as u64,
            cost: meter.dollars(),
            warnings,
        };
        let receipt = Receipt {
            label: label.clone(),
            tally: checkpoint.tally,
            scale: Some(room.scale.factor()),
            model: written.map(|written| written.model.clone()),
            worked_ms: written.map(|written| written.took_ms),
            stock_cost: ctx.model().map_or(0.0, |model| stock_price(&branch.history, cut, &model)),
            remarks: checkpoint.remarks,
            struck: Vec::new(),
        };
        let mut details = Details::new(Content::Checkpoint(checkpoint.details));
        (details.receipt, details.chain_entry) = (Some(receipt.to_data()), written.map(|written| written.chain_entry));
        let first_kept_entry_id = branch.history.outlines().get(cut).map(|first| first.id.clone()).unwrap_or_default();
        let entry =
            CompactionEntry { summary: checkpoint.summary, first_kept_entry_id, details, usage: meter.unrecorded() };
        Compacted { entry, meter, label: Some(label) }
    }
}
