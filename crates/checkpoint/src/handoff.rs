//! How a session that starts from another's checkpoint is read. It opens with a title, a link and that checkpoint.

use pi_session::Body;
use serde::{Deserialize, Serialize};

/// The type of the custom entry that holds a [`Link`].
pub const CUSTOM_TYPE: &str = "ferropi.handoff";
/// The most hand-offs that are followed back.
pub const MOST_PARENTS: usize = 64;

/// The session that this one was handed off from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// Its file.
    pub parent: String,
    /// Its id, so that no other file can stand in for it.
    pub session_id: String,
    /// Its last entry at the time.
    pub leaf: String,
}

/// For the entry before a link: a message there is only the session's title, which the user never wrote.
pub fn hide_title(body: &mut Body) {
    if matches!(body, Body::Message(_)) {
        *body = Body::Other;
    }
}

/// For the entry after a link whose parent is not at hand: nothing of that checkpoint can be made again, so all of
/// it is carried on as someone else's summary.
pub fn carry_whole(body: &mut Body) {
    if let Body::Compaction(compaction) = body {
        compaction.details = Default::default();
    }
}
