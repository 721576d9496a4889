use serde_json::Value;

use crate::reply::Usage;

/// A session to open in place of the current one. Its steps happen in the order of its fields.
#[derive(Default)]
pub struct NewSession {
    /// The file of the session that it comes from.
    pub parent: Option<String>,
    /// What it starts with. Pi writes its file only once it holds a user's or an assistant's message.
    pub entries: Vec<NewEntry>,
    /// Shown to the user.
    pub notice: Option<String>,
    /// Put in the editor.
    pub editor_text: Option<String>,
    /// Sent as the user's, which starts a run.
    pub prompt: Option<String>,
    /// If the entries cannot be written, the parent is opened again in place of the rest, and the user is told this.
    pub if_unsaved: String,
}

/// An entry of a [`NewSession`].
#[expect(missing_docs, reason = "Pi's own fields")]
pub enum NewEntry {
    /// A compaction that keeps only the entry just before it, or none.
    Compaction { summary: String, keeps_previous: bool, tokens_before: u64, details: Value, usage: Option<Usage> },
    /// Data that never reaches the model.
    Custom { custom_type: String, data: Value },
    /// A message of ours that the model sees.
    CustomMessage { custom_type: String, content: String, display: bool, details: Value },
    /// The name that Pi lists the session by.
    Name(String),
    /// A message from the user, which starts no run.
    User(String),
}
