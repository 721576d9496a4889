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

/// A request to a chat model is not paid for unless its window could hold a reply this long.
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

    /// Sends `request`, whose JSON has `chars` characters, only if it is within the limits. `failed` tells whose
    /// request it is.
    pub async fn send(&self, model: &Model, chars: usize, request: Request, failed: Code) -> Result<Answer, Fault> {
        self.deadline.check()?;
        self.admit(model, chars).map_err(|message| Fault::new(Code::BudgetExhausted, message))?;
        let (mut sum, cost) = (self.spent.get(), Cell::default());
        let sent = self.deadline.send(request, &cost).await;
        sum += cost.get();
        self.spent.set(sum);
        self.session.iter().for_each(|pi| record_usage(&**pi, SPEC.name, &model.selection(), cost.get().usage));
        sent?.map_err(|failure| Fault::of_request(failed, failure))
    }

    /// Whether so many more dollars stay within `maxCost`.
    pub fn affords(&self, dollars: f64) -> bool {
        self.max_cost.get().is_none_or(|most| self.spent.get().usage.cost.total + dollars < most.0)
    }

    fn admit(&self, model: &Model, chars: usize) -> Result<(), &'static str> {
        let reply = if model.kind == Kind::Chat { SHORTEST_REPLY } else { 0 };
        require(
            model.context_window.is_none_or(|window| window == 0 || tokens(chars) + reply <= window),
            "The next request would not fit its model's window. Ask with less context.",
        )?;
        // Unlike a chat model, whose provider may report a cost that the catalog lacks, it adds nothing to the sum.
        let is_free = model.kind == Kind::Classifier && !model.is_priced();
        require(
            is_free || self.affords(input_price(model, chars)),
            "The next request would pass maxCost. Ask the user to raise it with /magic8ball maxCost.",
        )
    }
}

/// The size that [`Meter::send`] takes.
pub fn chars(json: &Value) -> usize {
    json.to_string().chars().count()
}

/// The list price of a request of that size, without its reply.
pub fn input_price(model: &Model, chars: usize) -> f64 {
    model.price(tokens(chars), 0)
}

fn tokens(chars: usize) -> u64 {
    (chars as f64 / CHARS_PER_TOKEN).ceil() as u64
}
