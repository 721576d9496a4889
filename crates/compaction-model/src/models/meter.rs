//! Counting what every request cost, whatever became of its answer.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::Pi;
use pi_common::models::{Model, Selection};
use pi_common::reply::Usage;
use serde_json::json;

/// The usage of one attempt. What no compaction entry takes is added to the session's totals when the meter is dropped.
pub struct Meter {
    pi: Rc<dyn Pi>,
    open: RefCell<Vec<(Selection, Usage)>>,
    recorded_dollars: Cell<f64>,
    /// What an older Pi could not record, of this and earlier attempts.
    carried: Rc<Cell<Usage>>,
}

impl Meter {
    pub(super) fn new(pi: Rc<dyn Pi>, carried: Rc<Cell<Usage>>) -> Self {
        Self { pi, open: RefCell::default(), recorded_dollars: Cell::default(), carried }
    }

    pub fn add(&self, model: &Model, usage: Usage) {
        if usage != Usage::default() {
            self.open.borrow_mut().push((model.selection(), usage));
        }
    }

    /// The usage for a compaction entry, if there is any that the session's totals lack.
    pub fn unrecorded(&self) -> Option<Usage> {
        let total = self.open.borrow().iter().fold(self.carried.get(), |sum, (_, usage)| sum + *usage);
        (total != Usage::default()).then_some(total)
    }

    /// What the attempt cost, wherever that is recorded.
    pub fn dollars(&self) -> f64 {
        self.recorded_dollars.get() + self.open.borrow().iter().map(|(_, usage)| usage.cost.total).sum::<f64>()
    }

    /// Notes dollars that an earlier run of Pi has recorded.
    pub fn add_recorded(&self, dollars: f64) {
        self.recorded_dollars.set(self.recorded_dollars.get() + dollars);
    }

    /// Notes that a compaction entry holds the usage.
    pub fn settle(&self) {
        self.open.take();
        self.carried.take();
    }

    /// Adds the usage to the session's totals now.
    pub fn record(&self) {
        for (Selection { provider, model, .. }, usage) in self.open.take() {
            self.add_recorded(usage.cost.total);
            let record = json!({"kind": "compaction", "provider": provider, "model": model, "usage": usage});
            if self.pi.append_usage(record).is_err() {
                self.carried.set(self.carried.get() + usage);
            }
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.record();
    }
}
