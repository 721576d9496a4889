//! Sending the requests of one compaction: counted, limited in time, and given up at once on an abort.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::host::{Catalog, Data, Pi, Signal};
use pi_common::models::Model;
use pi_common::request::{Answer, Cause, Request, Route};
use serde_json::json;

use super::cached_prompt::CachedPrompt;
use super::failure::{Category, Failure, RequestSize};
use super::meter::Meter;
use super::rests::Rests;
use crate::config::Plan;

/// The longest that somebody is kept waiting for another try after a passing fault.
const SHORT_DELAY_MS: f64 = 5_000.0;
/// A model that has begun to answer and then been silent for this long has stalled.
const STALL_MS: f64 = 10_000.0;

#[derive(Clone)]
pub struct Sender {
    pub pi: Rc<dyn Pi>,
    pub catalog: Rc<dyn Catalog>,
    pub signal: Rc<dyn Signal>,
    pub meter: Rc<Meter>,
    rests: Rc<Rests>,
    timeout_ms: Option<f64>,
    retries: bool,
    debug: bool,
    is_awaited: Rc<Cell<bool>>,
    /// When the latest request last brought text or thinking.
    progressed_at: Rc<Cell<Option<f64>>>,
}

impl Sender {
    pub(super) fn new(
        pi: Rc<dyn Pi>,
        catalog: Rc<dyn Catalog>,
        plan: &Plan,
        signal: Rc<dyn Signal>,
        meter: Rc<Meter>,
        rests: Rc<Rests>,
    ) -> Self {
        let timeout_ms = plan.timeout.map(|timeout| timeout.0.into());
        let (is_awaited, progressed_at) = (Rc::default(), Rc::default());
        let (retries, debug) = (!plan.asks_once, plan.debug);
        Self { pi, catalog, signal, meter, rests, timeout_ms, retries, debug, is_awaited, progressed_at }
    }

    /// Notes that somebody now waits for the answer.
    pub fn note_waiting(&self) {
        self.is_awaited.set(true);
    }

    /// A request with this compaction's limits. `context` is Pi's.
    pub fn request(&self, model: &Model, context: Data) -> Request {
        let (meter, retries, is_awaited) = (self.meter.clone(), self.retries, self.is_awaited.clone());
        let (pi, progressed_at) = (self.pi.clone(), self.progressed_at.clone());
        Request::new(self.pi.clone(), self.catalog.clone(), model.clone(), context)
            .signal(self.signal.clone())
            .timeout_ms(self.timeout_ms)
            .retry_if(move |delay_ms| retries && (!is_awaited.get() || delay_ms <= SHORT_DELAY_MS))
            .on_usage(move |model, usage| meter.add(model, usage))
            .on_progress(move || progressed_at.set(Some(pi.clock())))
    }

    /// A request of one message from the user.
    pub fn asking(&self, model: &Model, system: Option<&str>, text: &str) -> Request {
        let message = json!({"role": "user", "content": [{"type": "text", "text": text}], "timestamp": 0});
        let mut context = json!({"messages": [message]});
        system.inspect(|&system| context["systemPrompt"] = system.into());
        self.request(model, self.pi.data(context))
    }

    /// The conversation's last request again, with one more message. It keeps that request's tools and reasoning
    /// level, or the cache would not serve it.
    pub fn continuing(&self, prompt: CachedPrompt, text: &str) -> Request {
        let (request, pi) = (self.asking(&prompt.model, None, text), self.pi.clone());
        let request = request.route(Route::Conversation(prompt.session_id.clone())).exact_level(pi.thinking_level());
        request.payload(move |ours| prompt.followed_by(&ours, &*pi))
    }

    /// Gives the answer of a chat model or a classifier, whatever its stop reason.
    pub async fn send(&self, request: Request, size: RequestSize) -> Result<Answer, Failure> {
        self.progressed_at.set(None);
        request.send().await.map_err(|failure| size.fail_at_provider(failure))
    }

    /// Gives a chat model's answer, unless it is no summary.
    pub async fn chat(&self, request: Request, size: RequestSize) -> Result<Answer, Failure> {
        let answer = self.send(request, size).await?;
        Category::of_reply(&answer.reply).map_or(Ok(answer), |category| Err(size.fail(category)))
    }

    /// Writes a line to standard error if the settings ask for debug output.
    pub fn trace(&self, line: impl FnOnce() -> String) {
        if self.debug {
            crate::report::log(&*self.pi, &line());
        }
    }

    /// A model that the user gave up waiting for while it was silent rests like one that failed.
    pub(super) fn note_outcome(&self, model: &Model, failure: Option<Failure>) {
        let is_silent = self.progressed_at.get().is_none_or(|at| self.pi.clock() - at > STALL_MS);
        let was_escaped = self.signal.is_aborted() && self.is_awaited.get() && is_silent;
        let stalled = |failure: Failure| {
            failure.size.fail_at_provider(Cause::Stalled.into()).because("the model was silent until you stopped it")
        };
        self.rests.note(model, failure.map(|failure| if was_escaped { stalled(failure) } else { failure }));
    }
}
