//! Settings that cannot be used.

/// Why, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{fault}")]
pub struct Invalid {
    /// It may quote the file, so commands show it and compaction reports do not.
    pub fault: String,
    /// The position of the chain entry at fault, from 1.
    pub entry: Option<usize>,
}

impl From<String> for Invalid {
    fn from(fault: String) -> Self {
        Self { fault, entry: None }
    }
}

impl Invalid {
    /// The fault, with what follows from it and what to do.
    pub fn explained(&self) -> String {
        let remedy = "Next: correct it. /compaction-model reset replaces a broken compaction-model.json.";
        format!("Compaction is cancelled until these settings are valid.\n{self}\n{remedy}")
    }
}
