//! Every request of a call passes here, to be held to the window, the price and the time, and to be counted.

use std::cell::Cell;

use pi_common::host::{Data, Thrown};
use pi_common::models::{Kind, Model};
use pi_common::reply::Usage;
use pi_common::scoped::Dollars;
use pi_common::tool::{Deadline, Spent};
use serde_json::Value;

use crate::fault::{Code, Fault, require};

/// The builder's output limit.
pub const REPLY_TOKENS: u64 = 2_048;
const CHARS_PER_TOKEN: f64 = 3.5;

pub struct Meter {
    pub deadline: Deadline,
    pub max_cost: Cell<Option<Dollars>>,
    pub spent: Cell<Spent>,
}

impl Meter {
    /// Starts `request`, whose JSON has `chars` characters, only if it is within the limits.
    pub async fn send(
        &self,
        model: &Model,
        chars: usize,
        request: impl Future<Output = Result<Data, Thrown>>,
    ) -> Result<Data, Fault> {
        let (reply_tokens, failure) = match model.kind {
            Kind::Chat => (REPLY_TOKENS, Code::BuilderFailed),
            Kind::Classifier => (0, Code::ClassifierFailed),
        };
        self.deadline.check()?;
        self.admit(model, (chars as f64 / CHARS_PER_TOKEN).ceil() as u64, reply_tokens)
            .map_err(|message| Fault::new(Code::BudgetExhausted, message))?;
        let reply = self.deadline.run(request).await;
        let usage: Option<Usage> = reply.iter().flatten().find_map(|reply| reply.get("usage").parse());
        let mut spent = self.spent.get();
        spent += Spent { usage: usage.unwrap_or_default(), usage_complete: usage.is_some() };
        self.spent.set(spent);
        Fault::unless_failed(failure, reply?)
    }

    fn admit(&self, model: &Model, input: u64, reply: u64) -> Result<(), &'static str> {
        require(
            model.context_window.is_none_or(|window| window == 0 || input + reply <= window),
            "The next request would not fit its model's window. Ask with less context.",
        )?;
        let least = self.spent.get().usage.cost.total + model.price(input, 0);
        require(
            self.max_cost.get().is_none_or(|most| least < most.0),
            "The next request would pass the user's maxCost. Go on without it, or ask the user.",
        )
    }
}

/// The size that [`Meter::send`] takes.
pub fn chars(json: &Value) -> usize {
    json.to_string().chars().count()
}
