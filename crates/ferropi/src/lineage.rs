//! Puts the sessions that one was handed off from before it, as compaction-model does inside Pi.

use std::io::BufRead;
use std::path::Path;

use anyhow::Result;
use checkpoint::handoff::{self, CUSTOM_TYPE, Link, MOST_PARENTS};
use pi_common::text::sanitise;
use pi_session::{Body, Entry, file};

/// `branch` after the branches of its parents, which `open` reads.
pub fn with_parents<R: BufRead>(mut branch: Vec<Entry>, open: impl Fn(&Path) -> Result<R>) -> Vec<Entry> {
    let mut seen = Vec::new();
    // Only the oldest session so far still has its link.
    while let Some((at, Link { parent, session_id, leaf })) = take_link(&mut branch) {
        let is_new = seen.len() < MOST_PARENTS && !seen.contains(&session_id);
        let read = open(Path::new(&parent)).ok().and_then(|reader| file::parse_to(reader, &leaf).ok());
        let Some(session) = read.filter(|session| is_new && session.id == session_id && !session.branch.is_empty())
        else {
            eprintln!("warning: this session was handed off from {}, which cannot be read", sanitise(&parent));
            if let Some(checkpoint) = branch.get_mut(at + 1) {
                handoff::carry_whole(&mut checkpoint.body);
            }
            break;
        };
        seen.push(session.id);
        branch.splice(..0, session.branch);
    }
    branch
}

/// Empties the link at the start of a branch and the title before it.
fn take_link(branch: &mut [Entry]) -> Option<(usize, Link)> {
    let is_link = |entry: &Entry| matches!(&entry.body, Body::Custom { custom_type, .. } if custom_type == CUSTOM_TYPE);
    let at = branch.iter().take_while(|entry| !matches!(entry.body, Body::Compaction(_))).position(is_link)?;
    if let Some(title) = branch[..at].last_mut() {
        handoff::hide_title(&mut title.body);
    }
    let Body::Custom { data, .. } = std::mem::take(&mut branch[at].body) else { return None };
    Some((at, serde_json::from_value(data).unwrap_or_default()))
}
