//! The line in the transcript that says what we did to the context, and at what cost.

use checkpoint::stored::Method;
use pi_common::host::Data;
use pi_common::text::{count, dollars, duration};
use pi_common::view::{Row, Style};

use crate::session::{Label, Origin, OwnEntry};

pub fn title(origin: Origin) -> &'static str {
    match origin {
        Origin::Method(Method::Verified) => "Summary",
        Origin::Method(Method::Classifier) => "Classifier",
        Origin::Method(Method::Digest) => "Digest",
        Origin::Method(Method::Standard) | Origin::Native => "Native",
        Origin::Undo => "Undone",
        Origin::Edit => "Edited",
        Origin::Clip => "Shortened",
        Origin::Branch => "Branch",
        Origin::Handoff => "Handed off",
    }
}

pub fn sizes(label: &Label) -> String {
    let after = label.tokens_after.map_or(String::new(), |after| format!(" → {}", count(after)));
    format!("{}{after} tokens", count(label.tokens_before))
}

pub fn draw(data: &Data) -> Vec<Row> {
    let Some(label) = Label::from_data(&data.json()) else { return Vec::new() };
    let cost =
        if label.cost > 0.0 && !label.is_on_a_plan { format!(" · {}", dollars(label.cost)) } else { String::new() };
    let price = format!("waited {}{cost}", duration(label.waited_ms));
    // Pi's own line gives the size before, by a count that is not always ours.
    let figures = match (label.origin, label.tokens_after.map(count)) {
        (Origin::Undo, _) => "the history is back; Pi calls that a compaction".into(),
        (Origin::Edit, _) => "your version is in; Pi calls that a compaction".into(),
        (Origin::Clip, _) => format!("{} to fit the window", sizes(&label)),
        (_, Some(after)) => format!("down to about {after} tokens · {price}"),
        (_, None) => price,
    };
    let line = vec![Style::Accent.label(title(label.origin)), Style::Muted.label(&format!(" · {figures}"))];
    let warnings = label.warnings.iter().map(|warning| Row::Wrapped(vec![Style::Warning.label(warning)]));
    vec![Row::Inset([Row::Wrapped(line)].into_iter().chain(warnings).collect())]
}
