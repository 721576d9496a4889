//! Consultations, and the session entries that they are rebuilt from.

use pi_common::host::{Context, Data, Pi};
use pi_common::models::Selection;
use pi_common::reply::Usage;
use pi_common::scoped::{Dollars, Scope, Timeout};
use pi_common::tool::Spent;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::prompts::Preset;
use crate::protocol::{ContextUsage, Listed, Totals};

pub const CUSTOM_TYPE: &str = "ferropi.advisor";
const VERSION: u64 = 1;
const LABEL_CHARS: usize = 80;

/// The data of one custom entry. One of a later version is passed over.
#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u64,
    pub session: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Event {
    /// A message and its reply. The first also holds the terms.
    Turn {
        #[serde(skip_serializing_if = "Option::is_none")]
        terms: Option<Box<Terms>>,
        #[serde(flatten)]
        turn: Box<Turn>,
    },
    /// A request that gave no usable reply.
    Failure(Spent),
    Close,
}

/// What a consultation is pinned to. Later edits of the settings do not reach it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    pub model: Selection,
    pub api: String,
    pub source: Scope,
    pub timeout_ms: Timeout,
    pub context_window: u64,
    pub preset: Preset,
    pub max_cost: Option<Dollars>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub message: String,
    pub response: String,
    pub truncated: bool,
    /// Whether the user asked, and not the agent.
    pub by_user: bool,
    /// The user's own question, if the message is a review and so holds more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    /// What the last attempt used, if failed ones before it were paid for too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_attempt: Option<Usage>,
    #[serde(flatten)]
    pub spent: Spent,
}

pub struct Consultation {
    pub id: String,
    pub terms: Terms,
    pub turns: Vec<Turn>,
    /// The turns as Pi's messages. They are made once, so that each request starts like the last and copies nothing.
    pub messages: Vec<Data>,
    pub context_tokens: u64,
    pub spent: Spent,
    pub is_busy: bool,
    history_bytes: usize,
}

/// The consultations of the active branch.
#[derive(Default)]
pub struct Consultations {
    /// Oldest first.
    pub open: Vec<Consultation>,
    pub last_asked_by_user: Option<String>,
}

impl Turn {
    /// The message, without what a review adds to it.
    pub fn question(&self) -> &str {
        self.review.as_ref().unwrap_or(&self.message)
    }

    /// The usage of the reply alone, which tells the size of the context.
    fn reply_usage(&self) -> Usage {
        self.last_attempt.unwrap_or(self.spent.usage)
    }
}

impl Record {
    pub fn new(session: &str, event: Event) -> Self {
        Self { version: VERSION, session: session.into(), event }
    }

    pub fn read(data: &Data) -> Option<Self> {
        data.parse().filter(|record: &Self| record.version == VERSION)
    }
}

impl Consultations {
    pub fn of_branch(pi: &dyn Pi, ctx: &dyn Context) -> Self {
        let mut all = Self::default();
        ctx.custom_data(CUSTOM_TYPE).iter().filter_map(Record::read).for_each(|record| all.apply(pi, record, None));
        all
    }

    pub fn get(&mut self, id: &str) -> Option<&mut Consultation> {
        self.open.iter_mut().find(|consultation| consultation.id == id)
    }

    /// `replay` is the provider's state for a turn that has just been taken.
    pub fn apply(&mut self, pi: &dyn Pi, Record { session, event, .. }: Record, replay: Option<Value>) {
        match event {
            Event::Turn { terms, turn } => {
                if turn.by_user {
                    self.last_asked_by_user = Some(session.clone());
                }
                self.open.extend(terms.map(|terms| Consultation::new(pi, session.clone(), *terms)));
                self.get(&session).into_iter().for_each(|open| open.add(pi, Turn::clone(&turn), replay.as_ref()));
            }
            Event::Failure(spent) => self.get(&session).into_iter().for_each(|open| open.spent += spent),
            Event::Close => self.open.retain(|open| open.id != session),
        }
    }
}

impl Consultation {
    pub fn new(pi: &dyn Pi, id: String, terms: Terms) -> Self {
        let context_tokens = pi.estimate_tokens(&user_message(pi, &terms.preset.system_prompt()));
        Self {
            id,
            terms,
            turns: Vec::new(),
            messages: Vec::new(),
            context_tokens,
            spent: Spent::default(),
            is_busy: false,
            history_bytes: 1,
        }
    }

    pub fn totals(&self) -> Totals {
        let (tokens, context_window) = (self.context_tokens, self.terms.context_window);
        Totals {
            context_usage: ContextUsage {
                tokens,
                context_window,
                percent: tokens as f64 / context_window.max(1) as f64 * 100.0,
            },
            total_usage: self.spent.usage,
            total_usage_complete: self.spent.usage_complete && !self.is_busy,
        }
    }

    pub fn listed(&self) -> Listed {
        let words = self.turns.iter().take(1).flat_map(|turn| turn.question().split_whitespace());
        Listed {
            session: self.id.clone(),
            preset: self.terms.preset,
            label: words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(LABEL_CHARS).collect(),
            turns: self.turns.len(),
            model: self.terms.model.clone(),
            busy: self.is_busy,
            history_bytes: self.history_bytes,
            totals: self.totals(),
        }
    }

    fn add(&mut self, pi: &dyn Pi, turn: Turn, replay: Option<&Value>) {
        let Terms { model, api, .. } = &self.terms;
        let reply = json!({
            "role": "assistant",
            "content": replay.map_or_else(|| json!([{"type": "text", "text": turn.response}]), |replay| replay["content"].clone()),
            "api": replay.map_or(json!(api), |replay| replay["api"].clone()),
            "provider": model.provider,
            "model": model.model,
            "usage": turn.reply_usage(),
            "stopReason": "stop",
            "timestamp": 0,
        });
        self.messages.extend([user_message(pi, &turn.message), pi.data(reply)]);
        self.context_tokens = size_with(pi, self.context_tokens, &turn);
        let mut stored = json!([{"role": "user", "text": turn.message}, {"role": "assistant", "text": turn.response}]);
        if let Some(replay) = replay {
            stored[1]["replay"] = replay.clone();
        }
        // The pair's two brackets stand for the comma or bracket before it.
        self.history_bytes += stored.to_string().len() - 1;
        self.spent += turn.spent;
        self.turns.push(turn);
    }
}

/// The context's size after a turn: the provider's count, or else Pi's estimate on top of the size `before`.
pub fn size_with(pi: &dyn Pi, before: u64, turn: &Turn) -> u64 {
    match turn.reply_usage().context_tokens() {
        0 => {
            before
                + [&turn.message, &turn.response]
                    .map(|text| pi.estimate_tokens(&user_message(pi, text)))
                    .iter()
                    .sum::<u64>()
        }
        counted => counted,
    }
}

pub fn user_message(pi: &dyn Pi, text: &str) -> Data {
    pi.data(json!({"role": "user", "content": [{"type": "text", "text": text}], "timestamp": 0}))
}
