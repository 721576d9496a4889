//! Calls and results in the transcript.

use pi_common::host::{Part, Subject};
use pi_common::reply::text_of;
use pi_common::request::for_person;
use pi_common::text::bar;
use pi_common::tool::{Spent, exact_usage, word};
use pi_common::view::{Row, Style, line};
use serde_json::Value;

use crate::fault::{Fault, Stage};
use crate::prompts;
use crate::protocol::{Decided, Failed, TOOL, Verdict};
use crate::record::Record;
use crate::sources::{Collection, Source};
use crate::state::State;
use crate::votes::ROUNDS;
use crate::workspace::Output;

const COLLAPSED_ROWS: usize = 8;

pub fn draw(subject: &Subject) -> Vec<Row> {
    let details = subject.data.get("details");
    let rows = match subject.part {
        Part::Call => Some(call(&subject.name, &subject.data.json())),
        Part::Entry => {
            let known = Record::read(&subject.data.get("data"));
            Some(
                known
                    .iter()
                    .map(|it| Row::Inset(record(it, subject.width.saturating_sub(2), subject.expanded)))
                    .collect(),
            )
        }
        _ if subject.name != TOOL => Some(vec![evidence(subject)]),
        _ if subject.partial => details.get("stage").parse().map(|stage| vec![line(Style::Muted, progress(stage))]),
        _ if details.get("ok").json() == true => {
            details.parse().map(|it| decided(&it, subject.width, subject.expanded))
        }
        _ => details.parse().map(|it| failed(&it, subject.expanded)),
    };
    // Pi's own refusals, such as of arguments that break the schema, have only text.
    rows.unwrap_or_else(|| vec![line(Style::Error, &text_of(&subject.data))])
}

/// The user's own question with its answer.
pub fn record(record: &Record, width: usize, expanded: bool) -> Vec<Row> {
    let unseen = line(Style::Dim, "Not shown to the agent; /magic8ball share passes it on.");
    [call(TOOL, &record.arguments), decided(&record.result, width, expanded), vec![unseen]].concat()
}

/// The user's own question with its answer, for the agent.
pub fn shared(Record { arguments, result, .. }: &Record) -> String {
    let choices = result.verdict.ranking().into_iter().map(|(id, _, figure)| {
        format!("- {id} ({figure}): {}", arguments["responses"][id].as_str().unwrap_or(prompts::ABSTENTION))
    });
    let question =
        format!("{}\n\nQuestion:\n{}\n", prompts::SHARED, arguments["question"].as_str().unwrap_or_default());
    let caveats = caveats(&result.verdict).into_iter().map(|(_, text)| text);
    let lines = [question].into_iter().chain(choices).chain([format!("\n{}", heading(result).1)]).chain(caveats);
    lines.collect::<Vec<_>>().join("\n")
}

pub fn fault_line(fault: &Fault) -> String {
    format!("{} in {}: {}", word(&fault.code), word(&fault.stage), for_person(&fault.message))
}

fn call(tool: &str, arguments: &Value) -> Vec<Row> {
    let about = ["question", "path", "text"].into_iter().filter_map(|key| arguments[key].as_str());
    let title = [Style::ToolTitle.label(tool)].into_iter();
    let title = Row::Wrapped(title.chain(about.map(|text| Style::Text.lines(&format!(" {text}")))).collect());
    let options = arguments["responses"].as_object().into_iter().flatten().map(|(id, text)| {
        Row::Wrapped(vec![Style::Accent.label(&format!("{id}: ")), Style::Muted.lines(text.as_str().unwrap_or(""))])
    });
    [title].into_iter().chain(options).collect()
}

fn evidence(subject: &Subject) -> Row {
    let text = Style::ToolOutput.lines(&Output::read(&text_of(&subject.data)).text);
    Row::Head(vec![text], if subject.expanded { usize::MAX } else { COLLAPSED_ROWS }, Style::Muted.label("…"))
}

pub fn progress(stage: Stage) -> &'static str {
    match stage {
        Stage::Preparation => "Preparing…",
        Stage::Collection => "Gathering facts…",
        Stage::Validation => "Checking the facts…",
        Stage::Classification => "Weighing the choices…",
    }
}

fn decided(it: &Decided, width: usize, expanded: bool) -> Vec<Row> {
    let row = |(style, text): (Style, String)| line(style, &text);
    let mut rows = vec![row(heading(it))];
    rows.extend(bars(&it.verdict, width));
    rows.extend(caveats(&it.verdict).into_iter().map(row));
    rows.push(usage(&it.spent));
    if expanded {
        let (builder, classifier) = (&it.models.builder, &it.models.classifier);
        rows.extend(section("Models", [format!("Builder {}", builder.in_full()), format!("Classifier {classifier}")]));
        rows.extend(facts(&it.state, &it.collection));
    }
    rows
}

fn heading(it: &Decided) -> (Style, String) {
    match (it.abstained, it.verdict.tied) {
        (true, true) => (Style::Warning, "Advisory: abstained, the votes are tied".into()),
        (true, false) => (Style::Warning, "Advisory: abstained, the facts do not settle it".into()),
        (false, true) => (Style::Warning, format!("Advisory: {}, but the votes are tied", it.verdict.answer)),
        (false, false) => (Style::Success, format!("Advisory: {}", it.verdict.answer)),
    }
}

/// How far the figures can be relied on.
fn caveats(it: &Verdict) -> Vec<(Style, String)> {
    let order = match (it.order_sensitive, &it.reversed) {
        (None, _) => Some((Style::Warning, "The other order could not be checked.".into())),
        (Some(true), Some(odds)) => {
            Some((Style::Warning, format!("The order matters: reversed, {} wins.", odds.answer)))
        }
        (Some(true), None) => Some((Style::Warning, "The order matters: reversed, the votes went elsewhere.".into())),
        (Some(false), Some(_)) => Some((Style::Muted, "The same answer in both orders.".into())),
        (Some(false), None) => None,
    };
    let rounds = ROUNDS.len() as u64;
    let missing = it.votes_cast().filter(|&cast| cast < rounds).map(|cast| {
        (Style::Warning, format!("Only {cast} of {rounds} votes came: a limit was reached, or a reply failed."))
    });
    let meaning = match it.confidence {
        Some(it) => format!("Confidence {:.1}%: how peaked the odds are, not how likely right.", it * 100.0),
        None => "Votes of one chat model, not probabilities.".into(),
    };
    order.into_iter().chain(missing).chain([(Style::Muted, meaning)]).collect()
}

/// Where the ids leave no room for a bar, each gets a line of its own.
fn bars(verdict: &Verdict, width: usize) -> Vec<Row> {
    const FIGURE: usize = " 100.0% ".len();
    const FEWEST_CELLS: usize = 6;
    const MOST_CELLS: usize = 30;
    let shares = verdict.ranking();
    let longest = shares.iter().map(|(id, ..)| id.len()).max().unwrap_or_default();
    let column = if longest + FIGURE + FEWEST_CELLS <= width { longest } else { 0 };
    let cells = width.saturating_sub(column + FIGURE).min(MOST_CELLS);
    let rows = |(id, share, figure): (&str, f64, String)| {
        let style = if id == verdict.answer { Style::Accent } else { Style::Muted };
        let (above, beside) = if column == 0 { (Some(line(style, id)), "") } else { (None, id) };
        let text = format!("{beside:column$} {figure:>6} {}", bar(share, cells));
        above.into_iter().chain([Row::Clipped(vec![style.label(&text)])])
    };
    shares.into_iter().flat_map(rows).collect()
}

fn failed(Failed { error, state, collection, spent, .. }: &Failed, expanded: bool) -> Vec<Row> {
    let mut rows = vec![line(Style::Error, &fault_line(error))];
    rows.extend(error.evidence_code.iter().map(|code| line(Style::Muted, &format!("Evidence: {code}"))));
    rows.extend(
        error.diagnostics.iter().map(|it| line(Style::Muted, &format!("{}: {}", word(&it.phase), it.category))),
    );
    rows.push(usage(spent));
    match state.as_ref().zip(collection.as_ref()) {
        Some((state, collection)) if expanded => rows.extend(facts(state, collection)),
        Some(_) => rows.push(line(Style::Muted, "The facts were kept; expand to see them.")),
        None => {}
    }
    rows
}

fn facts(state: &State, collection: &Collection) -> Vec<Row> {
    [
        section("Goal", [state.goal.clone()]),
        section("Constraints", state.constraints.clone()),
        section("Observations", state.current_state.clone()),
        section("Evidence", state.evidence.iter().map(|it| format!("{} [{}]", it.fact, it.source))),
        section("Uncertainties", state.uncertainties.clone()),
        section("Sources", collection.evidence.iter().map(source)),
    ]
    .concat()
}

fn source(it: &Source) -> String {
    let range = it.range.map(|range| format!("bytes {}-{} of {}", range.start, range.end, range.total_bytes));
    let notes = [it.label.clone(), range, it.code.as_ref().map(word), it.truncated.then(|| "truncated".into())];
    notes.iter().flatten().fold(format!("[{}] {}", it.id, it.source), |text, note| format!("{text}, {note}"))
}

fn section(title: &str, items: impl IntoIterator<Item = String>) -> Vec<Row> {
    let items: Vec<_> = items.into_iter().map(|item| line(Style::ToolOutput, &format!("- {item}"))).collect();
    if items.is_empty() { items } else { [vec![line(Style::Accent, title)], items].concat() }
}

fn usage(Spent { usage, usage_complete }: &Spent) -> Row {
    let incomplete = if *usage_complete { "" } else { " (incomplete)" };
    line(Style::Dim, &format!("{}{incomplete}", exact_usage(usage)))
}
