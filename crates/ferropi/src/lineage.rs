//! Puts the sessions that one was handed off from before it, as compaction-model does inside Pi.

use std::io::BufRead;
use std::path::Path;

use anyhow::Result;
use pi_common::text::sanitise;
use pi_session::{Body, Entry, file};
use serde_json::Value;

const LINK_TYPE: &str = "ferropi.handoff";
/// The most hand-offs that are followed back.
const MOST_PARENTS: usize = 64;

/// `branch` after the branches of its parents, which `open` reads.
pub fn with_parents<R: BufRead>(mut branch: Vec<Entry>, open: impl Fn(&Path) -> Result<R>) -> Vec<Entry> {
    let mut seen = Vec::new();
    // Only the oldest session so far still has its link.
    while let Some((at, link)) = take_link(&mut branch) {
        let [parent, id, leaf] = ["parent", "sessionId", "leaf"].map(|key| link[key].as_str().unwrap_or_default());
        let is_new = seen.len() < MOST_PARENTS && !seen.iter().any(|known| known == id);
        let read = open(Path::new(parent)).ok().and_then(|reader| file::parse_to(reader, leaf).ok());
        let Some(session) = read.filter(|session| is_new && session.id == id && !session.branch.is_empty()) else {
            eprintln!("warning: this session was handed off from {}, which cannot be read", sanitise(parent));
            // Nothing of its checkpoint can be made again, so all of it is carried on as someone else's summary.
            if let Some(Entry { body: Body::Compaction(compaction), .. }) = branch.get_mut(at + 1) {
                compaction.details = Value::Null;
            }
            break;
        };
        seen.push(session.id);
        branch.splice(..0, session.branch);
    }
    branch
}

/// Empties the link at the start of a branch, and the message before it, which is only the session's title.
fn take_link(branch: &mut [Entry]) -> Option<(usize, Value)> {
    let is_link = |entry: &Entry| matches!(&entry.body, Body::Custom { custom_type, .. } if custom_type == LINK_TYPE);
    let at = branch.iter().take_while(|entry| !matches!(entry.body, Body::Compaction(_))).position(is_link)?;
    if let Some(title) = branch[..at].last_mut().filter(|entry| entry.message().is_some()) {
        title.body = Body::Other;
    }
    let Body::Custom { data, .. } = std::mem::take(&mut branch[at].body) else { return None };
    Some((at, data))
}
