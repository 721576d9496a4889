//! Each call that was paid for, with what it bought and why it missed the cache.

use pi_session::{Purpose, Usage};
use schedule::{Reported, SHORT_CACHE_LIFETIME_MS};
use serde::Serialize;

use crate::recording::{Call, Recording, prompt};
use crate::spent::Spent;

/// One model call.
#[derive(Debug, Clone, Copy)]
pub struct Payment<'a> {
    /// As Pi recorded it.
    pub usage: &'a Usage,
    /// Its dollars, by what they bought.
    pub spent: Spent,
    /// All of its input.
    pub input: Reported,
    /// Whether it is a request of the conversation, on any branch.
    pub is_request: bool,
    /// What it sent again and the cache did not serve, and why.
    pub miss: Option<(Reported, MissCause)>,
}

/// Why a request missed the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum MissCause {
    /// More than five minutes had passed.
    Pause,
    /// The request before went to another model.
    ModelSwitch,
    /// Neither, so the start of the prompt changed, or the provider lost it.
    ChangedPrompt,
}

impl Recording {
    /// The calls that this session paid for, on every branch.
    pub fn payments(&self) -> impl Iterator<Item = Payment<'_>> {
        self.calls().chain(self.calls_aside()).filter(|call| call.is_paid_here).map(|call| Payment {
            usage: call.usage,
            spent: Spent::on(&call),
            input: prompt(call.usage),
            is_request: call.usage.purpose == Purpose::Reply,
            miss: (call.missed() > Reported(0)).then(|| (call.missed(), cause(&call))),
        })
    }
}

impl MissCause {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Pause, Self::ModelSwitch, Self::ChangedPrompt];

    /// As it follows "after".
    pub fn words(self) -> &'static str {
        match self {
            Self::Pause => "a pause",
            Self::ModelSwitch => "a switch of model",
            Self::ChangedPrompt => "a changed prompt",
        }
    }
}

fn cause(call: &Call<'_>) -> MissCause {
    match () {
        () if call.switches_model() => MissCause::ModelSwitch,
        () if call.idle_ms > Some(SHORT_CACHE_LIFETIME_MS) => MissCause::Pause,
        () => MissCause::ChangedPrompt,
    }
}
