//! Passing over a model that failed a moment ago, so that an outage does not stall every step.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use pi_common::host::Pi;
use pi_common::models::Model;
use schedule::COOLDOWN_MS;

use super::failure::{Category, Failure};

/// When each model last failed, and how. A success clears it.
pub struct Cooldowns {
    pi: Rc<dyn Pi>,
    failed: RefCell<BTreeMap<String, (f64, Failure)>>,
    told_ms: Cell<Option<f64>>,
}

impl Cooldowns {
    pub(super) fn new(pi: Rc<dyn Pi>) -> Self {
        Self { pi, failed: RefCell::default(), told_ms: Cell::default() }
    }

    /// How a model's last attempt failed, and the seconds that it is still passed over.
    pub fn last_failure(&self, model: &Model) -> Option<(Failure, u64)> {
        let &(at, failure) = self.failed.borrow().get(&model.to_string())?;
        Some((failure, ((at + COOLDOWN_MS - self.pi.clock()) / 1e3).ceil() as u64))
    }

    /// Fails as the model last did, during its cooldown.
    pub fn check(&self, model: &Model) -> Result<(), Failure> {
        self.last_failure(model).filter(|&(_, seconds)| seconds > 0).map_or(Ok(()), |(failure, _)| Err(failure))
    }

    /// True once in each cooldown, for a failure that would otherwise be told at every step.
    pub fn take_turn_to_tell(&self) -> bool {
        let now = self.pi.clock();
        let is_due = self.told_ms.get().is_none_or(|told| now - told > COOLDOWN_MS);
        if is_due {
            self.told_ms.set(Some(now));
        }
        is_due
    }

    pub(super) fn note(&self, model: &Model, failure: Option<Failure>) {
        let mut failed = self.failed.borrow_mut();
        match failure {
            Some(Failure { category: Category::Aborted | Category::ContextWindow, .. }) => {}
            Some(failure) => _ = failed.insert(model.to_string(), (self.pi.clock(), failure)),
            None => _ = failed.remove(&model.to_string()),
        }
    }
}
