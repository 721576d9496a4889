//! Calls, results and the user's own turns in the transcript.

use pi_common::host::{Data, Part, Subject};
use pi_common::reply::Usage;
use pi_common::request::for_person;
use pi_common::text::count;
use pi_common::tool::{exact_usage, token_counts, word};
use pi_common::view::{Row, Span, Style, line};

use crate::consultation::{Event, Record};
use crate::fault::Fault;
use crate::protocol::{self, Advice, Closed, Failed, Listed, Listing, Outcome, Totals};

pub const CUT_OFF: &str = "The reply was cut off at the model's output limit.";
const COLLAPSED_ROWS: usize = 8;
/// Enough of an id for the commands to know it by.
const SHORT_ID_BYTES: usize = 12;
const NONE_OPEN: &str = "No consultation is open.";

pub fn draw(subject: &Subject) -> Vec<Row> {
    let details = subject.data.get("details");
    let rows = match (subject.part, subject.name.as_str()) {
        (Part::Entry, _) => Some(vec![Row::Inset(own_turn(&subject.data.get("data")))]),
        (Part::Call, _) => Some(call(subject)),
        _ if subject.partial && details.has("phase", "preparing") => Some(vec![line(Style::Muted, "Preparing…")]),
        _ if subject.partial => Some(streaming(&details.get("text").text().unwrap_or_default(), rows_for(subject))),
        (_, protocol::LIST) => details.parse().map(|it| either(it, |listing| list(&listing, subject.expanded))),
        (_, protocol::CLOSE) => details.parse().map(|it| either(it, |_: Closed| vec![line(Style::Success, "Closed.")])),
        _ => details.parse().map(|it| either(it, |it| advice(&it, subject))),
    };
    rows.unwrap_or_else(|| vec![line(Style::Error, "The call gave no result that can be shown.")])
}

/// What is going on, for a reply of which this much has come.
pub fn status(text: &str) -> &'static str {
    if text.is_empty() { "Waiting for the advisor…" } else { "The advisor is writing…" }
}

/// The end of a reply that is still coming.
fn streaming(text: &str, rows: usize) -> Vec<Row> {
    let tail = (!text.is_empty()).then(|| Row::Tail(vec![Style::ToolOutput.lines(text.trim())], rows));
    [line(Style::Muted, status(text))].into_iter().chain(tail).collect()
}

pub fn heading(advice: &Advice) -> String {
    format!("Advisory · turn {} · {} · {}", advice.turns, advice.preset.name(), advice.session)
}

pub fn list_text(listing: &Listing) -> String {
    let entries: Vec<_> =
        listing.sessions.iter().map(|listed| format!("{}\n{}", title(listed), about(listed))).collect();
    if entries.is_empty() { NONE_OPEN.into() } else { entries.join("\n") }
}

fn call(subject: &Subject) -> Vec<Row> {
    let [session, preset, message] = ["session", "preset", "message"].map(|key| subject.data.get(key).text());
    let what = match (subject.name.as_str(), session) {
        (protocol::ASK, Some(id)) => format!(" continue {id}"),
        (protocol::ASK, None) => format!(" new{}", preset.map_or(String::new(), |preset| format!(" · {preset}"))),
        (_, id) => format!(" {}", id.unwrap_or_default()),
    };
    let title = Row::Wrapped(vec![Style::ToolTitle.label(&subject.name), Style::Accent.label(&what)]);
    [title].into_iter().chain(message.map(|message| line(Style::Text, &message))).collect()
}

fn advice(advice: &Advice, subject: &Subject) -> Vec<Row> {
    let mut rows = vec![
        line(Style::Accent, &heading(advice)),
        line(Style::Dim, &usage_line(&advice.spent.usage, Some(&advice.totals))),
    ];
    rows.extend(response(&advice.response, advice.truncated, subject));
    if subject.expanded {
        let [call, all] = [&advice.spent.usage, &advice.totals.total_usage].map(exact_usage);
        rows.push(line(Style::Dim, &format!("Model {}\nThis call {call}\nIn all {all}", advice.model.in_full())));
    }
    rows
}

fn response(text: &str, truncated: bool, subject: &Subject) -> Vec<Row> {
    let body = Row::Head(vec![Style::ToolOutput.lines(text.trim())], rows_for(subject), hint());
    [body].into_iter().chain(truncated.then(|| line(Style::Warning, CUT_OFF))).collect()
}

/// The agent's turns show as tool calls. The user's have only their entry, and are shown whole.
fn own_turn(data: &Data) -> Vec<Row> {
    let record = (data.get("byUser").json() == true).then(|| Record::read(data)).flatten();
    let Some(Record { session, event: Event::Turn { turn, .. }, .. }) = record else { return Vec::new() };
    let kind = if turn.review.is_some() { "Session review" } else { "Advisory" };
    let id = &session[..session.floor_char_boundary(SHORT_ID_BYTES)];
    let mut rows = vec![
        line(Style::Accent, &format!("{kind} · not shown to the agent · {id}")),
        line(Style::Muted, turn.question()),
        line(Style::Text, turn.response.trim()),
    ];
    rows.extend(turn.truncated.then(|| line(Style::Warning, CUT_OFF)));
    let (counts, cost) = (token_counts(&turn.spent.usage), turn.spent.usage.cost.total);
    rows.push(line(Style::Dim, &format!("{counts} ${cost:.3} · /advisor share passes it on")));
    rows
}

fn list(listing: &Listing, expanded: bool) -> Vec<Row> {
    let rows = |listed| {
        [line(Style::Accent, &title(listed))].into_iter().chain(expanded.then(|| line(Style::Muted, &about(listed))))
    };
    if listing.sessions.is_empty() {
        vec![line(Style::Muted, NONE_OPEN)]
    } else {
        listing.sessions.iter().flat_map(rows).collect()
    }
}

fn title(Listed { session, busy, turns, preset, .. }: &Listed) -> String {
    let state = if *busy { "busy" } else { "idle" };
    format!("{session} · {state} · {turns} turn{} · {}", if *turns == 1 { "" } else { "s" }, preset.name())
}

fn about(Listed { label, model, totals, .. }: &Listed) -> String {
    format!("  {label}\n  {model} · {}", usage_line(&totals.total_usage, Some(totals)))
}

fn either<T>(outcome: Outcome<T>, draw: impl FnOnce(T) -> Vec<Row>) -> Vec<Row> {
    match outcome {
        Outcome::Done(done) => draw(done),
        Outcome::Failed(failed) => failure(&failed),
    }
}

fn failure(Failed { error, spent, totals, .. }: &Failed) -> Vec<Row> {
    let Fault { code, message, limit, diagnostics } = error;
    let mut rows = vec![line(Style::Error, &format!("{}: {}", word(code), for_person(message)))];
    rows.extend(
        limit
            .iter()
            .map(|it| line(Style::Muted, &format!("{}: {} against a limit of {}", it.resource, it.actual, it.maximum))),
    );
    rows.extend(diagnostics.iter().map(|it| line(Style::Muted, &serde_json::json!(it).to_string())));
    let incomplete = if totals.is_none() && !spent.usage_complete { " (incomplete)" } else { "" };
    rows.push(line(Style::Dim, &(usage_line(&spent.usage, totals.as_ref()) + incomplete)));
    rows
}

/// Counts and cost are the consultation's totals; the cache hit rate is this call's.
fn usage_line(call: &Usage, totals: Option<&Totals>) -> String {
    let total = totals.map_or(call, |totals| &totals.total_usage);
    let hits = match call.input + call.cache_read + call.cache_write {
        0 => "?".into(),
        input => format!("{:.1}%", call.cache_read as f64 / input as f64 * 100.0),
    };
    let context = totals
        .map(|totals| &totals.context_usage)
        .map_or("?/?".into(), |it| format!("{:.1}%/{}", it.percent, count(it.context_window)));
    let incomplete = if totals.is_some_and(|totals| !totals.total_usage_complete) { " (incomplete)" } else { "" };
    format!("{} CH{hits} ${:.3} {context}{incomplete}", token_counts(total), total.cost.total)
}

fn rows_for(subject: &Subject) -> usize {
    if subject.expanded { usize::MAX } else { COLLAPSED_ROWS }
}

fn hint() -> Span {
    Style::Muted.label("… expand the tool output for the rest")
}

#[cfg(test)]
mod tests {
    use pi_common::reply::Cost;

    use super::*;
    use crate::protocol::ContextUsage;

    #[test]
    fn the_usage_line_reads_like_pis_footer() {
        let cost = Cost { total: 0.012, ..Cost::default() };
        let usage = Usage { input: 1_200, output: 340, cache_read: 8_000, cache_write: 900, cost, ..Usage::default() };
        let context_usage = ContextUsage { tokens: 10_400, context_window: 200_000, percent: 5.2 };
        let totals = Totals { context_usage, total_usage: usage, total_usage_complete: true };
        assert_eq!(usage_line(&usage, Some(&totals)), "↑1.2k ↓340 R8.0k W900 CH79.2% $0.012 5.2%/200k");
        assert_eq!(usage_line(&Usage::default(), None), "↑0 ↓0 R0 CH? $0.000 ?/?");
    }
}
