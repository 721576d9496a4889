//! The `classifier` method: a decision model says which tool results are still worth their space.
//!
//! Send all of [`Triage::batches`] side by side, give each result's `answers` to [`Triage::answer`], then take
//! [`Triage::transcript`].

use pi_session::tokens::{self, estimate};
use pi_session::{Entries, Role};
use serde_json::{Value, json};

use crate::document;
use crate::facts::action::Work;
use crate::history::History;
use crate::options::Options;
pub use crate::options::Transcript;
use crate::span::Span;
use crate::text::{clean, clean_head, clip, inert, one_line, quoted, shorten};

/// A shorter result is kept without asking.
const BULKY_BYTES: usize = 90;
/// What is left of a result whose outcome is enough: about 300 characters.
const OUTCOME_TOKENS: usize = 80;
/// No result is kept exact beyond this.
const EXACT_BYTES: usize = 128 << 10;
/// Only this many of the newest entries are weighed.
const MOST_ENTRIES: usize = 2048;
const MOST_QUESTIONS_IN_BATCH: usize = 32;
/// Losing a needed result costs more than keeping a spare one, so keeping takes less than a majority.
const KEEP_PROBABILITY: f64 = 0.35;
const DROP_CONFIDENCE: f64 = 0.6;

/// A transcript in the making. It owns its data, so the branch may grow meanwhile.
#[derive(Clone, Debug)]
pub struct Triage {
    items: Vec<Item>,
    batches: Vec<Value>,
}

/// Not even one question fits the classifier's window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the classifier's window is too small")]
pub struct WindowTooSmall;

#[derive(Clone, Debug)]
struct Item {
    position: usize,
    /// Its text when exact, and when shortened.
    forms: [String; 2],
    keep: Keep,
    is_result: bool,
    /// Whether it is a command or a failure, which the classifier cannot drop.
    is_protected: bool,
    is_asked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Keep {
    Exact,
    Outcome,
    Nothing,
}

impl Triage {
    /// Prepares the questions about the entries before `cut`, for a classifier with this `window`.
    ///
    /// They are the entries that leave the context now, and those that the last transcript retained.
    pub fn new(
        history: &History,
        entries: &dyn Entries,
        cut: usize,
        focus: &str,
        window: usize,
    ) -> Result<Self, WindowTooSmall> {
        let span = &Span::new(history, entries, &Options::new(cut));
        let (earlier, first_kept) = (history.details(entries), history.context().first_kept.min(span.cut));
        let carried = earlier.retained.iter().filter_map(|id| history.position(id)).filter(|at| *at < first_kept);
        let positions: Vec<usize> = carried.chain(first_kept..span.cut).collect();
        let prefix = split_turn(span);
        let newest = &positions[positions.len().saturating_sub(MOST_ENTRIES)..];
        let items: Vec<Item> = newest.iter().filter_map(|&at| Item::of(span, at, at < prefix)).collect();

        let room = window / 5 * 4;
        let brief = |text: &str| clip(&clean(text), (room / 12).min(1000)).into_owned();
        let requests = (0..history.len()).filter(|&at| span.facts.is_request(at));
        let mut requests = requests.filter_map(|at| span.facts.speech(at)).map(|speech| speech.text.as_str());
        let goal = requests.next().unwrap_or_default();
        let book = span.notebook(None);
        let texts = book.chapters.iter().map(|it| &*it.text).chain([&*book.state.text, &book.next_steps.text]);
        let notes = texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
        let state = json!({
            "goal": brief(goal),
            "currentTurn": brief(requests.next_back().unwrap_or(goal)),
            "focus": brief(focus),
            "previousCheckpoint": brief(&notes),
            "results": {},
        });
        Ok(Self { batches: batches(&items, &state, room)?, items })
    }

    /// Each a `ClassifierContext` for Pi's `modelRegistry.classify`. There are none if no result is bulky.
    pub fn batches(&self) -> &[Value] {
        &self.batches
    }

    /// The estimated input of all batches.
    pub fn input_tokens(&self) -> usize {
        self.batches.iter().map(tokens::of_json).sum()
    }

    /// Takes the `answers` object of one batch's result, in any order. A result with no answer is kept exact.
    pub fn answer(&mut self, answers: &Value) {
        for (index, item) in self.items.iter_mut().enumerate().filter(|(_, item)| item.is_asked) {
            let answer = &answers[key(index)];
            let number = |value: &Value| value.as_f64().unwrap_or(0.0);
            item.keep = match answer["choice"].as_str() {
                _ if number(&answer["probabilities"]["exact_contents"]) >= KEEP_PROBABILITY => Keep::Exact,
                Some("obsolete") if number(&answer["confidence"]) >= DROP_CONFIDENCE && !item.is_protected => {
                    Keep::Nothing
                }
                Some("obsolete" | "outcome_only") => Keep::Outcome,
                _ => item.keep,
            };
        }
    }

    /// The transcript within `budget` tokens. The oldest entries are shortened first, then left out.
    pub fn transcript(&self, budget: usize) -> Transcript {
        let budget = budget.saturating_sub(estimate(Transcript::HEADING) + 4);
        let sizes: Vec<[usize; 3]> =
            self.items.iter().map(|item| [estimate(&item.forms[0]) + 1, estimate(&item.forms[1]) + 1, 0]).collect();
        let mut keeps: Vec<Keep> = self.items.iter().map(|item| item.keep).collect();
        let mut total: usize = keeps.iter().zip(&sizes).map(|(keep, sizes)| sizes[*keep as usize]).sum();
        let mut demote = |from: Keep, to: Keep, applies: &dyn Fn(usize) -> bool| {
            for (index, keep) in keeps.iter_mut().enumerate() {
                if total > budget && *keep == from && applies(index) {
                    total = total + sizes[index][to as usize] - sizes[index][from as usize];
                    *keep = to;
                }
            }
        };
        // One that could never fit must not push out all that is older first.
        demote(Keep::Exact, Keep::Outcome, &|index| sizes[index][0] > budget / 2);
        demote(Keep::Exact, Keep::Outcome, &|_| true);
        demote(Keep::Outcome, Keep::Nothing, &|index| !self.items[index].is_protected);
        demote(Keep::Outcome, Keep::Nothing, &|_| true);

        let mut transcript = Transcript::default();
        for (item, keep) in self.items.iter().zip(keeps).filter(|(_, keep)| *keep != Keep::Nothing) {
            let form = &item.forms[keep as usize];
            if item.is_result && *form == item.forms[0] {
                transcript.results.whole += 1;
            } else if item.is_result {
                transcript.results.clipped += 1;
            }
            transcript.items.push((item.position, form.clone()));
        }
        transcript
    }
}

impl Item {
    fn of(span: &Span, position: usize, may_ask: bool) -> Option<Self> {
        let (facts, step) = (&span.facts.0[position], span.facts.step(position));
        let role = span.history.outlines()[position].role?;
        if step.is_some_and(|step| step.action.work == Work::Recall) {
            return None;
        }
        // The ledger has the user's messages; here they only mark the turns.
        let text = match &facts.speech {
            Some(speech) => shorten(&one_line(&speech.text), 200).into_owned(),
            None if role == Role::Assistant => {
                clean_head(&span.history.open(span.entries, position)?.text(), EXACT_BYTES)
            }
            None => clean_head(&document::text(span.history, span.entries, position)?, EXACT_BYTES),
        };
        if text.trim().is_empty() && step.is_none() {
            return None;
        }
        let (source, reference) = (inert(&span.history.source(position)), span.reference(position));
        let mut outcome = clip(&text, OUTCOME_TOKENS).into_owned();
        for reason in step.iter().flat_map(|step| &step.status.reasons).take(2) {
            if !one_line(&outcome).contains(reason) {
                outcome.extend(["\n", reason]);
            }
        }
        let is_bulky = outcome != text;
        let form = |text: &str| match is_bulky {
            true => format!("- {source}{reference}: {}", inert(text).trim_end().replace('\n', "\n    ")),
            false => format!("- {source}: {}", quoted(text)),
        };
        let (is_result, failed) = (facts.outcome.is_some(), step.is_some_and(|step| step.has_failed()));
        Some(Self {
            position,
            forms: [form(&text), form(&outcome)],
            keep: Keep::Exact,
            is_result,
            is_protected: failed || step.is_some_and(|step| step.action.is_command || step.action.check.is_some()),
            is_asked: may_ask && is_result && !failed && text.len() >= BULKY_BYTES,
        })
    }
}

/// Where the turn that the cut splits begins, or the cut if it splits none.
fn split_turn(span: &Span) -> usize {
    let outlines = span.history.outlines();
    let is_prompt =
        |role: Option<Role>| matches!(role, Some(Role::User | Role::Custom | Role::Bash | Role::BranchSummary));
    match outlines[span.cut..].iter().find(|outline| outline.role.is_some()) {
        Some(next) if !is_prompt(next.role) => {
            outlines[..span.cut].iter().rposition(|it| is_prompt(it.role)).unwrap_or(0)
        }
        _ => span.cut,
    }
}

fn key(index: usize) -> String {
    format!("r{index}")
}

fn batches(items: &[Item], state: &Value, room: usize) -> Result<Vec<Value>, WindowTooSmall> {
    let empty = json!({"state": state, "questions": {}});
    let room = room.saturating_sub(tokens::of_json(&empty));
    let (mut batches, mut left, mut count) = (Vec::new(), 0, 0);
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.is_asked) {
        let (key, view) = (key(index), Value::from(item.forms[1].trim_start_matches("- ")));
        let question = json!({
            "type": "choice",
            "instructions": format!("What does the remaining work need of results.{key}?"),
            "criteria": {
                "exact_contents": "Its exact text",
                "outcome_only": "Only how it turned out",
                "obsolete": "Nothing: it is superseded or beside the point",
            },
        });
        let size = tokens::of_json(&view) + tokens::of_json(&question) + 8;
        if size > left || count == MOST_QUESTIONS_IN_BATCH {
            batches.push(empty.clone());
            (left, count) = (room, 0);
        }
        (left, count) = (left.checked_sub(size).ok_or(WindowTooSmall)?, count + 1);
        let last = batches.len() - 1;
        batches[last]["state"]["results"][&key] = view;
        batches[last]["questions"][&key] = question;
    }
    Ok(batches)
}
