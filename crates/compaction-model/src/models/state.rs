//! What this session has learned of its models and providers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use pi_common::host::{Context, Pi, Signal};
use pi_common::models::Model;
use pi_common::reply::Usage;
use pi_common::request::{Cause, Failure};

use super::cached_prompt::CachedPrompt;
use super::cooldowns::Cooldowns;
use super::meter::Meter;
use super::sender::Sender;
use crate::config::Plan;

/// One miss or one fault of a server may be chance. This many are its way.
const ENOUGH_TO_TELL: u8 = 2;

pub struct Models {
    pi: Rc<dyn Pi>,
    pub cooldowns: Cooldowns,
    /// Usage that an older Pi could not record. It goes into the next compaction entry.
    unrecorded: Rc<Cell<Usage>>,
    last_prompt: RefCell<Option<CachedPrompt>>,
    /// By model, how many requests from the cached prompt in a row have missed the cache.
    cache_misses: RefCell<BTreeMap<String, u8>>,
    /// By provider, how sure we are that it refuses the agent while it serves notes.
    clashes: RefCell<BTreeMap<String, u8>>,
}

impl Models {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        let (unrecorded, last_prompt, cache_misses, clashes) = Default::default();
        Self { cooldowns: Cooldowns::new(pi.clone()), pi, unrecorded, last_prompt, cache_misses, clashes }
    }

    pub fn meter(&self) -> Rc<Meter> {
        Rc::new(Meter::new(self.pi.clone(), self.unrecorded.clone()))
    }

    pub fn sender(self: &Rc<Self>, plan: &Plan, ctx: &dyn Context, signal: Rc<dyn Signal>) -> Sender {
        Sender::new(self.pi.clone(), ctx.catalog(), plan, signal, self.clone())
    }

    /// Notes that a request of the conversation has ended. If it was answered, its provider now holds the prompt.
    pub fn note_reply(&self, was_answered: bool, is_users: bool, ctx: &dyn Context) {
        let payloads = ctx.take_payloads();
        if was_answered {
            self.last_prompt.replace(CachedPrompt::just_answered(payloads, is_users, ctx));
        }
    }

    /// The conversation's last request, if it went to this model and is of use there.
    pub fn cached_prompt(&self, model: &Model) -> Option<CachedPrompt> {
        self.last_prompt.borrow().clone().filter(|prompt| prompt.model == *model && self.can_continue_prompt(model))
    }

    /// Whether the conversation's request to this model can be extended, and its cache then serves it.
    pub fn can_continue_prompt(&self, model: &Model) -> bool {
        CachedPrompt::is_possible_on(model)
            && self.cache_misses.borrow().get(&model.to_string()) < Some(&ENOUGH_TO_TELL)
    }

    /// Notes what a request from the cached prompt was billed.
    pub fn note_cache_use(&self, model: &Model, usage: Usage) {
        let mut misses = self.cache_misses.borrow_mut();
        let misses = misses.entry(model.to_string()).or_default();
        *misses = if usage.cache_read > usage.input + usage.cache_write { 0 } else { misses.saturating_add(1) };
    }

    /// Whether notes on this model would keep the agent from being served.
    pub fn has_one_slot(&self, model: &Model) -> bool {
        self.clashes.borrow().get(&model.provider) >= Some(&ENOUGH_TO_TELL)
    }

    /// Notes how the agent's request ended while this model was writing notes.
    pub fn note_clash(&self, model: &Model, failure: Option<Failure>) {
        let mut clashes = self.clashes.borrow_mut();
        let clashes = clashes.entry(model.provider.clone()).or_default();
        *clashes = match failure {
            _ if *clashes >= ENOUGH_TO_TELL => *clashes,
            None => 0,
            Some(Failure { cause: Cause::RateLimit, .. } | Failure { status: Some(409 | 503), .. }) => ENOUGH_TO_TELL,
            // Any busy service is overloaded or drops a connection now and then.
            Some(_) => *clashes + 1,
        };
    }
}
