//! The line in the transcript that says who compacted, and at what cost.

use checkpoint::stored::Method;
use pi_common::host::Data;
use pi_common::text::{count, dollars, duration};
use pi_common::view::{Row, Style};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const CUSTOM_TYPE: &str = "ferropi.label";
const VERSION: u64 = 1;

/// The data of a label entry. It holds no session text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Label {
    pub version: u64,
    pub method: Maker,
    pub tokens_before: usize,
    pub tokens_after: Option<usize>,
    pub waited_ms: u64,
    pub cost: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Maker {
    Verified,
    Classifier,
    Digest,
    Native,
    /// Pi draws the entry that commits an undo or an edit as one more compaction, so these say what it is.
    Undo,
    Edit,
}

impl Maker {
    pub fn title(self) -> &'static str {
        match self {
            Self::Verified => "Summary",
            Self::Classifier => "Classifier",
            Self::Digest => "Digest",
            Self::Native => "Native",
            Self::Undo => "Undone",
            Self::Edit => "Edited",
        }
    }
}

impl From<Method> for Maker {
    fn from(method: Method) -> Self {
        match method {
            Method::Verified => Self::Verified,
            Method::Classifier => Self::Classifier,
            Method::Digest => Self::Digest,
            Method::Standard => Self::Native,
        }
    }
}

impl Default for Label {
    fn default() -> Self {
        Self { version: VERSION, method: Maker::Digest, tokens_before: 0, tokens_after: None, waited_ms: 0, cost: 0.0 }
    }
}

impl Label {
    /// As the draft of a boundary's entry.
    pub fn draft(&self) -> Value {
        json!({"type": "custom", "customType": CUSTOM_TYPE, "data": self})
    }

    pub fn is_readable(&self) -> bool {
        self.version == VERSION
    }

    pub fn sizes(&self) -> String {
        let after = self.tokens_after.map_or(String::new(), |after| format!(" → {}", count(after as u64)));
        format!("{}{after} tokens", count(self.tokens_before as u64))
    }
}

pub fn draw(data: &Data) -> Vec<Row> {
    let Some(label) = data.parse::<Label>().filter(Label::is_readable) else { return Vec::new() };
    let figures = match label.method {
        Maker::Undo => " · this compaction brought the earlier history back".into(),
        Maker::Edit => " · this compaction holds your corrected summary".into(),
        _ => format!(" · {} · waited {} · {}", label.sizes(), duration(label.waited_ms), dollars(label.cost)),
    };
    vec![Row::Wrapped(vec![Style::Accent.label(&format!(" {}", label.method.title())), Style::Muted.label(&figures)])]
}
