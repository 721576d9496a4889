//! Going down a chain, and resting the models that fail.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use pi_common::host::Pi;
use pi_common::models::Model;

use crate::chain::Summariser;
use crate::failure::{Category, Failure};
use crate::report::log;
use crate::sender::Sender;

/// How long automatic checkpoints pass over a model that failed, so that an outage does not stall every step.
pub const REST_MS: f64 = 120_000.0;

/// A chain entry with its prepared work, or why it cannot be tried.
pub type Candidate<Work> = Result<(Summariser, Work), Failure>;

/// The first usable answer.
#[derive(Clone)]
pub struct Won<T> {
    pub value: T,
    pub model: Model,
    /// The position in the chain, from 1.
    pub entry: usize,
}

/// When each model last failed, and how.
pub struct Rests {
    pi: Rc<dyn Pi>,
    failed: RefCell<BTreeMap<String, (f64, Category)>>,
}

/// Tries each candidate once. An abort or a fault in the settings ends the chain, so that neither moves traffic.
pub async fn first_success<Work, T>(
    candidates: Vec<Candidate<Work>>,
    sender: &Sender,
    rests: &Rests,
    attempt: impl AsyncFn(&Summariser, Work) -> Result<T, Failure>,
) -> Result<Won<T>, Vec<Failure>> {
    let is_chain = candidates.len() > 1;
    let mut failures: Vec<Failure> = Vec::new();
    for (candidate, entry) in candidates.into_iter().zip(1..) {
        if let Some(last) = failures.last() {
            log(
                &*sender.pi,
                &format!("fell back to entry {entry} after entry {}: {}", entry - 1, last.category.name()),
            );
        }
        let result = async {
            let (summariser, work) = candidate?;
            let result = attempt(&summariser, work).await;
            rests.note(&summariser.model, result.as_ref().err());
            Ok(Won { value: result?, model: summariser.model, entry })
        };
        let failure: Failure = match result.await {
            Ok(_) if sender.signal.is_aborted() => return Err(vec![Category::Aborted.into()]),
            Ok(won) => return Ok(won),
            Err(Failure { budget, .. }) if sender.signal.is_aborted() => {
                return Err(vec![budget.fail(Category::Aborted)]);
            }
            Err(failure) => failure,
        };
        failures.push(Failure { entry: is_chain.then_some(entry), ..failure });
        if matches!(failure.category, Category::Aborted | Category::Settings) {
            break;
        }
    }
    Err(failures)
}

impl Rests {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        Self { pi, failed: RefCell::default() }
    }

    /// The seconds that a model still rests.
    pub fn remaining(&self, model: &Model) -> Option<u64> {
        let left = self.failed.borrow().get(&model.to_string())?.0 + REST_MS - self.pi.clock();
        (left > 0.0).then(|| (left / 1e3).ceil() as u64)
    }

    pub fn check(&self, model: &Model) -> Result<(), Failure> {
        match self.remaining(model).and(self.failed.borrow().get(&model.to_string())) {
            Some(&(_, category)) => {
                Err(Failure::from(category).because("the model failed a moment ago, and is resting"))
            }
            None => Ok(()),
        }
    }

    fn note(&self, model: &Model, failure: Option<&Failure>) {
        let mut failed = self.failed.borrow_mut();
        match failure.map(|failure| failure.category) {
            Some(Category::Aborted | Category::ContextWindow) => {}
            Some(category) => _ = failed.insert(model.to_string(), (self.pi.clock(), category)),
            None => _ = failed.remove(&model.to_string()),
        }
    }
}
