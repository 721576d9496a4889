//! Counting what every request cost, whatever became of its answer.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::Pi;
use pi_common::models::{Model, Selection};
use pi_common::reply::Usage;
use serde_json::json;

use crate::CompactionModel;

/// The usage of one job. What no compaction entry takes is added to the session's totals when the meter is dropped.
pub struct Meter {
    pi: Rc<dyn Pi>,
    open: RefCell<Vec<(Selection, Usage)>>,
    /// What an older Pi could not record. It goes into the next compaction entry.
    owed: Rc<Cell<Usage>>,
}

impl Meter {
    pub fn new(extension: &CompactionModel) -> Rc<Self> {
        Rc::new(Self { pi: extension.pi.clone(), open: RefCell::default(), owed: extension.owed.clone() })
    }

    pub fn add(&self, model: &Model, usage: Usage) {
        if usage != Usage::default() {
            self.open.borrow_mut().push((model.selection(), usage));
        }
    }

    /// The usage for a compaction entry.
    pub fn total(&self) -> Usage {
        self.open.borrow().iter().fold(self.owed.get(), |sum, (_, usage)| sum + *usage)
    }

    /// Notes that a compaction entry holds the total.
    pub fn settle(&self) {
        self.open.take();
        self.owed.take();
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        for (Selection { provider, model, .. }, usage) in self.open.take() {
            let record = json!({"kind": "compaction", "provider": provider, "model": model, "usage": usage});
            if self.pi.append_usage(record).is_err() {
                self.owed.set(self.owed.get() + usage);
            }
        }
    }
}
