//! Every request of a call passes here, to be held to the window, the price and the time, and to be counted.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::host::Pi;
use pi_common::models::{Kind, Model};
use pi_common::reply::Answer;
use pi_common::request::Request;
use pi_common::scoped::Dollars;
use pi_common::tool::{Deadline, Spent, record_usage};
use serde_json::Value;

use crate::fault::{Code, Fault, require};
use crate::settings::SPEC;

/// A request to the builder is not paid for unless its window could hold a reply this long.
const SHORTEST_REPLY: u64 = 2_048;
const CHARS_PER_TOKEN: f64 = 3.5;

pub struct Meter {
    pub deadline: Rc<Deadline>,
    pub max_cost: Cell<Option<Dollars>>,
    pub spent: Cell<Spent>,
    /// Is told each request's usage, if no tool result will carry the sum.
    session: Option<Rc<dyn Pi>>,
}

impl Meter {
    pub fn new(deadline: Rc<Deadline>, session: Option<Rc<dyn Pi>>) -> Self {
        Self { deadline, max_cost: Cell::default(), spent: Cell::default(), session }
    }

    /// Sends `request`, whose JSON has `chars` characters, only if it is within the limits.
    pub async fn send(&self, model: &Model, chars: usize, request: Request) -> Result<Answer, Fault> {
        let (reply_tokens, code) = match model.kind {
            Kind::Chat => (SHORTEST_REPLY, Code::BuilderFailed),
            Kind::Classifier => (0, Code::ClassifierFailed),
        };
        self.deadline.check()?;
        self.admit(model, (chars as f64 / CHARS_PER_TOKEN).ceil() as u64, reply_tokens)
            .map_err(|message| Fault::new(Code::BudgetExhausted, message))?;
        let (mut sum, cost) = (self.spent.get(), Cell::default());
        let sent = self.deadline.send(request, &cost).await;
        sum += cost.get();
        self.spent.set(sum);
        self.session.iter().for_each(|pi| record_usage(&**pi, SPEC.name, &model.selection(), cost.get().usage));
        sent?.map_err(|failure| Fault::of_request(code, failure))
    }

    fn admit(&self, model: &Model, input: u64, reply: u64) -> Result<(), &'static str> {
        require(
            model.context_window.is_none_or(|window| window == 0 || input + reply <= window),
            "The next request would not fit its model's window. Ask with less context.",
        )?;
        let least = self.spent.get().usage.cost.total + model.price(input, 0);
        require(
            self.max_cost.get().is_none_or(|most| least < most.0),
            "The next request would pass maxCost. Ask the user to raise it with /magic8ball maxCost.",
        )
    }
}

/// The size that [`Meter::send`] takes.
pub fn chars(json: &Value) -> usize {
    json.to_string().chars().count()
}
