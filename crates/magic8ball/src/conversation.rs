//! The part of the conversation that the builder reads.

use mask::mask;
use pi_common::host::Data;
use pi_common::reply::text_of;

use crate::protocol::TOOL;

const MOST_BYTES: usize = 24_000;
/// Summaries stand first in a compacted session, so the newest messages would always crowd them out.
const SUMMARY_BYTES: usize = MOST_BYTES / 2;
const GAP: &str = "\n\n";

#[derive(Default)]
pub struct Excerpt {
    pub text: String,
    pub truncated: bool,
}

/// The summaries, and then the newest text that fits. Credentials are masked before anything is cut.
pub fn excerpt(messages: &[Data]) -> Excerpt {
    let roles: Vec<_> = messages.iter().map(|message| message.get("role").text().unwrap_or_default()).collect();
    let is_summary = |role: &str| matches!(role, "compactionSummary" | "branchSummary");
    let share = SUMMARY_BYTES / roles.iter().filter(|role| is_summary(role)).count().max(1);
    let mut excerpt = Excerpt::default();
    for (message, role) in messages.iter().zip(&roles).filter(|(_, role)| is_summary(role)) {
        let text = format!("{role}: {}", mask(&message.get("summary").text().unwrap_or_default()));
        let kept = text.floor_char_boundary(share.saturating_sub(GAP.len()));
        excerpt.truncated |= kept < text.len();
        excerpt.text.extend([&text[..kept], GAP]);
    }

    let room = MOST_BYTES.saturating_sub(excerpt.text.len());
    let (mut newest, mut bytes) = (Vec::new(), 0);
    for text in messages.iter().zip(&roles).rev().filter_map(|(message, role)| spoken(message, role)) {
        bytes += text.len() + GAP.len();
        newest.push(text);
        if bytes > room + GAP.len() {
            break;
        }
    }
    newest.reverse();
    let tail = newest.join(GAP);
    excerpt.truncated |= tail.len() > room;
    excerpt.text += &tail[tail.ceil_char_boundary(tail.len().saturating_sub(room))..];
    excerpt
}

fn spoken(message: &Data, role: &str) -> Option<String> {
    // An earlier answer of ours must not become evidence for the next.
    let is_ours = |name: String| name.split('_').next() == Some(TOOL);
    let counts = match role {
        "toolResult" => !message.get("toolName").text().is_some_and(is_ours),
        _ => matches!(role, "user" | "assistant"),
    };
    counts.then(|| text_of(message)).filter(|text| !text.is_empty()).map(|text| format!("{role}: {}", mask(&text)))
}

#[cfg(test)]
mod tests {
    use pi_common::host::Foreign;
    use serde_json::json;

    use super::*;

    #[test]
    fn summaries_outlast_a_long_tail_and_only_plain_text_is_kept() {
        let text = |text: &str| json!([{"type": "text", "text": text}, {"type": "thinking", "thinking": "HIDDEN"}]);
        let messages = json!([
            {"role": "compactionSummary", "summary": "We chose Rust."},
            {"role": "user", "content": "é".repeat(20_000)},
            {"role": "branchSummary", "summary": "Go failed."},
            {"role": "assistant", "content": text("Use postgres://app:hunter2@db")},
            {"role": "toolResult", "toolName": "magic8ball", "content": text("HIDDEN")},
            {"role": "custom", "content": "HIDDEN"},
        ]);
        let Excerpt { text, truncated } = excerpt(&messages.items());
        assert!(text.starts_with("compactionSummary: We chose Rust.\n\nbranchSummary: Go failed.\n\né"));
        assert!(text.ends_with("é\n\nassistant: Use postgres://app:[masked]@db"));
        assert!(truncated && (MOST_BYTES - 1..=MOST_BYTES).contains(&text.len()));
    }
}
