//! What a checkpoint kept and cost, stored in its details.

use checkpoint::{Remark, Tally};
use serde::{Deserialize, Serialize};

use super::draft::OwnEntry;
use super::label::Label;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    #[serde(flatten)]
    pub label: Label,
    pub tally: Tally,
    /// The provider's tokens for each of the tally's.
    #[serde(default)]
    pub scale: Option<f64>,
    pub model: Option<String>,
    /// How long the model took, in the background or not.
    pub worked_ms: Option<u64>,
    /// The estimated price of Pi's own compaction on the conversation model.
    pub stock_cost: f64,
    /// The facts that the checks put beside the notes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<Remark>,
    /// In format 1, the sentences that the checks took out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub struck: Vec<Remark>,
}

/// It is a label with more figures, and shares its version.
impl OwnEntry for Receipt {
    const CUSTOM_TYPE: &str = Label::CUSTOM_TYPE;
}
