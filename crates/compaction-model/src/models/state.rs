//! What outlasts one request.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use pi_common::host::{Context, Pi, Signal};
use pi_common::models::Model;
use pi_common::reply::Usage;

use super::cached_prompt::{CachedPrompt, cache_lifetime_ms};
use super::meter::Meter;
use super::rests::Rests;
use super::sender::Sender;
use crate::config::Plan;

pub struct Models {
    pi: Rc<dyn Pi>,
    pub rests: Rc<Rests>,
    /// Usage that an older Pi could not record. It goes into the next compaction entry.
    owed: Rc<Cell<Usage>>,
    last_prompt: RefCell<Option<CachedPrompt>>,
}

impl Models {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        Self { rests: Rc::new(Rests::new(pi.clone())), pi, owed: Rc::default(), last_prompt: RefCell::default() }
    }

    pub fn meter(&self) -> Rc<Meter> {
        Rc::new(Meter::new(self.pi.clone(), self.owed.clone()))
    }

    pub fn sender(&self, plan: &Plan, ctx: &dyn Context, signal: Rc<dyn Signal>) -> Sender {
        Sender::new(self.pi.clone(), ctx.catalog(), plan, signal, self.meter(), self.rests.clone())
    }

    /// Notes that the conversation model has answered, so that its provider now holds the prompt.
    pub fn note_reply(&self, ctx: &dyn Context) {
        self.last_prompt.replace(CachedPrompt::just_answered(ctx, self.pi.clock()));
    }

    /// The conversation's last request, if it went to this model and its cache should still hold.
    pub fn cached_prompt(&self, model: &Model) -> Option<CachedPrompt> {
        let is_warm = |prompt: &CachedPrompt| self.pi.clock() - prompt.at_ms < cache_lifetime_ms(model) as f64;
        self.last_prompt.borrow().clone().filter(|prompt| prompt.model == *model && is_warm(prompt))
    }
}
