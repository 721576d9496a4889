//! What the provider knows, and how it comes from a request to its reply.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::cache::Cache;
use super::reply::Reply;
use super::request::{Arrival, End, Request};
use super::turn::Turn;
use super::wire::{self, Prompt};
use crate::Model;
use crate::journal::Journal;

pub type Script = Box<dyn FnMut(&Request) -> Reply + Send>;

pub struct Stage {
    pub script: Script,
    pub cache: Cache,
    pub requests: Journal<Arc<Request>>,
    pub script_panicked: bool,
    pub is_closed: bool,
    models: Vec<Model>,
    in_flight: Vec<Arc<Request>>,
    counts: HashMap<String, usize>,
    /// What Anthropic's threads and Codex's sockets keep, by the id of the reply that ends it.
    histories: HashMap<String, Prompt>,
}

/// A request and its reply. If it is dropped before its end, Pi has hung up.
pub struct Take {
    pub request: Arc<Request>,
    pub reply: Reply,
    pub turn: Turn,
}

impl Stage {
    pub fn new(models: &[Model], script: Script) -> Self {
        Self {
            script,
            cache: Cache::default(),
            requests: Journal::default(),
            script_panicked: false,
            is_closed: false,
            models: models.to_vec(),
            in_flight: Vec::new(),
            counts: HashMap::new(),
            histories: HashMap::new(),
        }
    }

    pub fn take(&mut self, arrival: Arrival, body: Value) -> Take {
        let mut prompt = wire::read(arrival.protocol(), &body);
        if let Some(earlier) = prompt.continues.as_ref().and_then(|id| self.histories.remove(id)) {
            prompt.follow(earlier);
        }
        let mut request = Request::new(arrival, &prompt, body);
        let named = self.models.iter().find(|model| model.name == request.model);
        let model = named.cloned().unwrap_or_else(|| Model::built_in(&request.model));
        let count = self.counts.entry(request.model.clone()).or_default();
        request.index = std::mem::replace(count, *count + 1);
        request.overflowed = model.fields["contextWindow"].as_u64().is_some_and(|most| request.tokens as u64 > most);
        request.refusal = wire::refusal(&request, &prompt, model.always_thinks());
        if model.habits.binds_thinking {
            wire::bind_thinking(&mut request);
        }
        self.in_flight.retain(|other| other.end.get().is_none());
        let provider = |request: &Request| request.model.split('/').next().map(str::to_owned);
        request.was_busy =
            model.habits.has_one_slot && self.in_flight.iter().any(|other| provider(other) == provider(&request));
        if model.is_cached() && !request.was_busy && request.refusal.is_none() && !request.overflowed {
            (request.cache_read, request.cache_write) = self.cache.visit(&request, &prompt.tools, &model);
        }
        let request = Arc::new(request);
        self.requests.push(request.clone());
        self.in_flight.extend((!request.was_busy).then(|| request.clone()));
        let reply = match &request.refusal {
            _ if request.was_busy => Reply::error(429, "The server takes one request at a time."),
            Some(reason) => Reply::error(400, reason),
            None if request.overflowed => Reply::overflow(),
            None => self.play(&request),
        };
        let turn = Turn::new(&request, &prompt.tools, &reply, model.always_thinks());
        if prompt.is_kept {
            prompt.messages.push(turn.message());
            self.histories.insert(turn.id.clone(), prompt);
        }
        Take { request, reply, turn }
    }

    /// A failed assertion in the script is on another thread, so it fails its test when the provider is dropped.
    fn play(&mut self, request: &Request) -> Reply {
        catch_unwind(AssertUnwindSafe(|| (self.script)(request))).unwrap_or_else(|_| {
            self.script_panicked = true;
            Reply::error(400, "The script panicked.")
        })
    }
}

impl Take {
    pub fn end(&self, end: End) {
        self.request.end.get_or_init(|| end);
    }
}

impl Drop for Take {
    fn drop(&mut self) {
        self.end(End::Abandoned);
    }
}

pub fn lock(stage: &Mutex<Stage>) -> MutexGuard<'_, Stage> {
    stage.lock().unwrap_or_else(PoisonError::into_inner)
}
