//! An abridged copy of a branch, from which later checkpoints can be made if its file is lost.
//!
//! It is made of entries in Pi's form, under their own ids. So whatever reads a branch reads it too, and the standing
//! list is still a list whose items point to the user's words.

use std::collections::BTreeMap;

use pi_session::{Body, Entries, Message, Role, Stop, ToolCall};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::facts::action::{End, Step, Touch};
use crate::facts::speech::Source;
use crate::facts::status::of_result;
use crate::facts::tools::examine;
use crate::history::{Added, History};
use crate::ledger::acts::{MOST_ACTS, MOST_JOBS};
use crate::ledger::checks::MOST_RUNS;
use crate::notes::quotes::is_hidden;
use crate::options::Budget;
use crate::shrink;
use crate::stored::{CUSTOM_TYPE, Details, Method, Notes, Quote, Record};
use crate::text::{clean, clip};

/// Of the user's words, several times what a checkpoint has room for. Past that, only the first and the newest.
const WORDS_TOKENS: usize = 10 * Budget::FULL.words;
/// Of what extensions said, and of the assistant's accounts.
const OTHERS_TOKENS: usize = Budget::FULL.notes;
/// What is kept of one account, and of a result or an argument unless a record needs more.
const ACCOUNT_TOKENS: usize = 800;
const RESULT_TOKENS: usize = 300;
const ARGUMENT_TOKENS: usize = 60;
const MOST_READ_FILES: usize = 100;
/// A check's age is counted in calls, so every call after it is kept, up to this many.
const MOST_CALLS_SINCE: usize = 1000;
/// One custom entry holds about this much, so that no line of the file is huge.
const PART_BYTES: usize = 256 << 10;

/// The `data` of each custom entry that carries the branch. `new` are the notes of the hand-off's own checkpoint.
pub fn carried(history: &History, entries: &dyn Entries, new: Option<&Notes>) -> Vec<Value> {
    let mut copy = Copy { history, entries, kept: BTreeMap::new(), calls: FxHashMap::default() };
    copy.keep_steps();
    copy.keep_words();
    copy.keep_notes(new);
    let (mut parts, mut bytes) = (vec![Vec::new()], 0);
    for (position, mut entry) in copy.kept {
        let id = history.id(position);
        let relayed =
            history.facts.speech(position).filter(|it| it.source == Source::Relayed && entry["type"] == "message");
        let sender = relayed.map(|_| {
            let text = entry["message"]["content"][0]["text"].as_str().unwrap_or_default();
            let (custom_type, data) = Record::from_extension(text).to_entry();
            json!({"type": "custom", "id": format!("{id}-sender"), "customType": custom_type, "data": data})
        });
        entry["id"] = id.into();
        if bytes > PART_BYTES {
            parts.push(Vec::new());
            bytes = 0;
        }
        bytes += entry.to_string().len();
        parts.last_mut().expect("there is one from the start").extend(sender.into_iter().chain([entry]));
    }
    parts.into_iter().map(|entries| json!({"version": super::FORMAT as u64, "entries": entries})).collect()
}

struct Copy<'a> {
    history: &'a History,
    entries: &'a dyn Entries,
    /// By position.
    kept: BTreeMap<usize, Value>,
    /// The calls whose results are kept, by the position of their reply, newest first.
    calls: FxHashMap<usize, Vec<Value>>,
}

impl Copy<'_> {
    /// The steps that the checks, the acts, the todo list and the file lists come from.
    fn keep_steps(&mut self) {
        let facts = &self.history.facts;
        let (mut checks, mut acts, mut jobs, mut reads) = (0, 0, 0, 0);
        let (mut has_todos, mut has_branch, mut settled) = (false, false, FxHashSet::default());
        let oldest_check =
            facts.steps(0..self.history.len()).rev().take(MOST_CALLS_SINCE).filter(|it| it.action.check.is_some());
        let oldest_check = oldest_check.take(MOST_RUNS).last().map_or(usize::MAX, |step| step.position);
        let mut wanted = BTreeMap::<usize, bool>::new();
        for (age, step @ Step { position, action, status }) in facts.steps(0..self.history.len()).rev().enumerate() {
            let among = |count: &mut usize, most: usize, is_one: bool| {
                *count += usize::from(is_one);
                is_one && *count <= most
            };
            let is_job = action.starts_job || action.stops.is_some() || !status.process.is_empty();
            let mut matters = among(&mut checks, MOST_RUNS, action.check.is_some() && age < MOST_CALLS_SINCE)
                | among(&mut acts, 2 * MOST_ACTS, !action.acts.is_empty())
                | among(&mut jobs, 4 * MOST_JOBS, is_job || status.end == End::Running)
                | facts.speech(position).is_some()
                | step.missing().any(|path| !settled.contains(&(false, path)));
            matters |= facts.todos(position).is_some() && !std::mem::replace(&mut has_todos, true);
            matters |= status.git_branch.is_some() && !std::mem::replace(&mut has_branch, true);
            for (touch, path) in step.touches() {
                let is_read = *touch == Touch::Read;
                matters |= settled.insert((is_read, &**path)) && (!is_read || among(&mut reads, MOST_READ_FILES, true));
            }
            if matters || position > oldest_check {
                *wanted.entry(position).or_default() |= matters;
            }
        }
        wanted.into_iter().for_each(|(position, matters)| _ = self.keep_step(position, matters));
        for (reply, calls) in &self.calls {
            self.kept.insert(*reply, message(json!({"role": "assistant", "content": calls})));
        }
    }

    /// One that does not matter is only counted.
    fn keep_step(&mut self, position: usize, matters: bool) -> Option<()> {
        let result = self.history.open(self.entries, position)?;
        let step = self.history.facts.step(position).filter(|_| matters);
        let text = step.map_or(String::new(), |step| output(step, &result));
        let stop = result.stop == Stop::Aborted;
        if result.role == Role::Bash {
            let command = mask::mask(&result.command);
            let run = json!({"role": "bashExecution", "command": command, "output": text, "exitCode": result.exit_code, "cancelled": stop});
            return self.kept.insert(position, message(run)).map(drop);
        }
        if let Some(reply) = self.history.facts.0[position].outcome.as_ref()?.reply {
            let asked = self.history.open(self.entries, reply)?;
            let call = self.call(asked.tool_calls().find(|call| call.id == result.tool_call_id)?, matters);
            self.calls.entry(reply).or_default().push(call);
        }
        self.kept.insert(position, message(self.result(&result, text, matters))).map(drop)
    }

    fn result(&self, result: &Message, text: String, matters: bool) -> Value {
        let mut copy = json!({
            "role": "toolResult", "toolCallId": result.tool_call_id, "toolName": result.name,
            "isError": result.is_error && matters, "content": text,
        });
        if matters && (result.exit_code.is_some() || !result.process.is_empty() || result.running) {
            let status = result.running.then_some("running");
            copy["details"] = json!({"exitCode": result.exit_code, "sessionId": result.process, "status": status});
        }
        for state in result.details.iter().filter(|_| matters) {
            for (key, value) in [("questions", &state.questions), ("answers", &state.answers), ("todos", &state.todos)]
            {
                copy["details"][key] = abridged(key, value, usize::MAX);
            }
        }
        if !result.nested_calls.is_empty() {
            let nested = result.nested_calls.iter().map(|nested| {
                let mut call = self.call(&nested.call, matters);
                (call["status"], call["error"]) = (json!(nested.ok.then_some("ok")), json!(mask::mask(&nested.error)));
                call
            });
            copy["nestedCalls"] = json!({"calls": nested.collect::<Vec<_>>()});
        }
        copy
    }

    /// Its long arguments are cut, unless the records would then read otherwise.
    fn call(&self, call: &ToolCall, matters: bool) -> Value {
        let read = |call: &ToolCall| {
            let action = examine(&self.history.cwd, call);
            (action.label, action.touches, action.acts, action.check.is_some(), action.hides_status)
        };
        let short = ToolCall { arguments: abridged("", &call.arguments, ARGUMENT_TOKENS), ..call.clone() };
        let arguments = match () {
            () if !matters => json!({}),
            () if read(&short) == read(call) => short.arguments,
            () => abridged("", &call.arguments, usize::MAX),
        };
        json!({"type": "toolCall", "id": call.id, "name": call.name, "arguments": arguments})
    }

    /// What the user and extensions said, and the replies that end a turn.
    fn keep_words(&mut self) {
        let (history, mut words, mut others, mut accounts) = (self.history, 0, 0, 0);
        let first = (0..history.len()).find(|at| history.facts.speech(*at).is_some_and(|it| it.is_users()));
        for position in (0..history.len()).rev() {
            let outline = &history.outlines()[position];
            if let Some(speech) = history.facts.speech(position) {
                let (used, most) =
                    if speech.is_users() { (&mut words, WORDS_TOKENS) } else { (&mut others, OTHERS_TOKENS) };
                if *used > most && Some(position) != first {
                    continue;
                }
                let mut content = vec![json!({"type": "text", "text": speech.text})];
                content.resize(1 + speech.images, json!({"type": "image"}));
                let entry = match &speech.source {
                    Source::Typed | Source::Relayed => message(json!({"role": "user", "content": content})),
                    Source::Extension { custom_type, is_displayed: true } => {
                        json!({"type": "custom_message", "customType": custom_type, "content": content})
                    }
                    _ => continue,
                };
                *used += speech.tokens;
                self.kept.insert(position, entry);
            } else if (outline.ends_turn || outline.role == Some(Role::BranchSummary))
                && accounts < OTHERS_TOKENS
                && let Some(said) = history.open(self.entries, position)
            {
                accounts += history.facts.0[position].text_tokens.min(ACCOUNT_TOKENS);
                let text = shrink::with_errors(&said.text(), ACCOUNT_TOKENS).0;
                let entry = match said.role {
                    Role::BranchSummary => json!({"type": "branch_summary", "summary": text}),
                    _ => message(json!({"role": "assistant", "content": text})),
                };
                self.kept.insert(position, entry);
            }
        }
    }

    /// What each compaction in force added, the user's corrections, and the places of the entries that notes name.
    fn keep_notes(&mut self, new: Option<&Notes>) {
        let history = self.history;
        let mut places: Vec<usize> = new.into_iter().flat_map(|notes| named(history, notes)).collect();
        for (position, added) in history.additions() {
            let mut details = Details { method: Method::Verified, ..Details::default() };
            let (mut summary, mut kept_from) = (String::new(), position);
            match added {
                Added::Nothing => {}
                Added::Notes(notes) => {
                    places.extend(named(history, notes));
                    // The edit that hides a quotation does not go along.
                    let (mut notes, hidden) = (Notes::clone(notes), |quote: &Quote| is_hidden(quote, history));
                    notes.items.retain(|item| !item.quote.as_ref().is_some_and(hidden));
                    notes.struck.iter_mut().for_each(|reason| _ = reason.quote.take_if(|quote| hidden(quote)));
                    details.notes = Some(Box::new(notes));
                }
                Added::Summary { cut } => {
                    let Body::Compaction(compaction) = self.entries.get(position).into_owned().body else { continue };
                    places.extend([cut.saturating_sub(1), *cut]);
                    (details.method, summary, kept_from) =
                        (Method::Standard, mask::mask(&compaction.summary).into(), *cut);
                }
            }
            let (first_kept, details) = (history.id(kept_from), details.to_json());
            let entry =
                json!({"type": "compaction", "summary": summary, "firstKeptEntryId": first_kept, "details": details});
            self.kept.insert(position, entry);
        }
        for position in history.own_entries(CUSTOM_TYPE) {
            if let Body::Custom { custom_type, data } = &self.entries.get(position).body
                && let Some(Record::Correction(_)) = Record::read(custom_type, data)
            {
                self.kept.insert(position, json!({"type": "custom", "customType": custom_type, "data": data}));
            }
        }
        for position in places {
            self.kept.entry(position).or_insert_with(|| json!({"type": "place"}));
        }
    }
}

/// As little of a step's output as gives the same record.
fn output(Step { action, status, .. }: Step, result: &Message) -> String {
    let whole = result.text();
    let whole = clean(&whole);
    let noted = [&status.confirmations[..], &status.reasons].concat().join("\n");
    let shorter = [String::new(), format!("{noted}\n{}", clip(&whole, RESULT_TOKENS))];
    shorter.into_iter().find(|text| of_result(action, result, text) == *status).unwrap_or_else(|| whole.into_owned())
}

fn message(message: Value) -> Value {
    json!({"type": "message", "message": message})
}

/// The positions of the entries that notes end at or quote.
fn named(history: &History, notes: &Notes) -> Vec<usize> {
    let quoted = notes.items.iter().chain(&notes.struck).flat_map(|item| &item.quote).map(|quote| &quote.entry);
    quoted.chain(notes.chapters.iter().map(|chapter| &chapter.through)).filter_map(|id| history.position(id)).collect()
}

/// `value` with each text masked, and cut to about `tokens`.
fn abridged(key: &str, value: &Value, tokens: usize) -> Value {
    match value {
        Value::String(text) if tokens == usize::MAX => mask::mask(mask::argument(key, text)).into(),
        Value::String(text) => shrink::with_errors(mask::argument(key, text), tokens).0.into(),
        Value::Array(items) => items.iter().map(|item| abridged(key, item, tokens)).collect(),
        Value::Object(map) => map.iter().map(|(key, item)| (key.clone(), abridged(key, item, tokens))).collect(),
        other => other.clone(),
    }
}
