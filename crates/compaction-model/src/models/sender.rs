//! Sending the requests of one compaction: counted, limited in time, and given up at once on an abort.

use std::cell::Cell;
use std::rc::Rc;

use pi_common::host::{Catalog, Data, Pi, Signal};
use pi_common::models::{Level, Model};
use pi_common::request::{Answer, Cause, Request, Route, level_to_send};
use serde_json::json;

use super::cached_prompt::CachedPrompt;
use super::chain::Summariser;
use super::failure::{Category, Failure, RequestSize};
use super::meter::Meter;
use super::state::Models;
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
    models: Rc<Models>,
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
        models: Rc<Models>,
    ) -> Self {
        let timeout_ms = plan.timeout.map(|timeout| timeout.0.into());
        let (is_awaited, progressed_at) = (Rc::default(), Rc::default());
        let (retries, debug) = (!plan.asks_once, plan.debug);
        Self {
            pi,
            catalog,
            signal,
            meter: models.meter(),
            models,
            timeout_ms,
            retries,
            debug,
            is_awaited,
            progressed_at,
        }
    }

    /// Notes that somebody now waits for the answer.
    pub fn note_waiting(&self) {
        self.is_awaited.set(true);
    }

    pub fn is_awaited(&self) -> bool {
        self.is_awaited.get()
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

    /// Asks a summariser one question. If it turns out that the model cannot do without thinking, its level is raised.
    pub async fn ask(
        &self,
        summariser: &mut Summariser,
        system: &str,
        text: &str,
        size: RequestSize,
    ) -> Result<Answer, Failure> {
        let model = &summariser.model;
        let ask = |level| {
            self.chat(self.of_one_message(model, Some(system), text, (self.is_awaited(), false)).level(level), size)
        };
        let answer = ask(summariser.level).await;
        let cause = answer.as_ref().err().and_then(|failure| failure.provider).map(|failure| failure.cause);
        let was_told_not_to_think = level_to_send(summariser.level, &self.catalog.levels(model)).option().is_none();
        let lowest = self.catalog.clamp(model, Level::Low);
        if !(self.retries
            && cause == Some(Cause::ProviderRejection)
            && was_told_not_to_think
            && lowest.option().is_some())
        {
            return answer;
        }
        let answer = ask(lowest).await;
        summariser.level = lowest;
        answer
    }

    /// Sends the conversation's last request again, with one more message. It keeps that request's tools and
    /// reasoning level, or the cache would not serve it.
    pub async fn continue_prompt(
        &self,
        prompt: CachedPrompt,
        text: &str,
        has_images: bool,
        size: RequestSize,
    ) -> Result<Answer, Failure> {
        let (model, pi) = (prompt.model.clone(), self.pi.clone());
        let request = self.of_one_message(&model, None, text, (prompt.is_users(), has_images));
        let request = request.route(Route::Conversation(prompt.session_id.clone())).exact_level(pi.thinking_level());
        let answer = self.send(request.payload(move |ours| prompt.followed_by(&ours, &*pi)), size).await?;
        self.models.note_cache_use(&model, answer.reply.usage);
        if_summary(answer, size)
    }

    /// Pi tells Copilot who started a request, and whether it holds images, from the messages that it is given.
    /// Ours would always be the user's and have none, so the caller says.
    fn of_one_message(
        &self,
        model: &Model,
        system: Option<&str>,
        text: &str,
        (is_users, has_images): (bool, bool),
    ) -> Request {
        let message = json!({"role": "user", "content": [{"type": "text", "text": text}], "timestamp": 0});
        let mut context = json!({"messages": [message]});
        system.inspect(|&system| context["systemPrompt"] = system.into());
        let request = self.request(model, self.pi.data(context));
        if model.provider != "github-copilot" {
            return request;
        }
        let mut headers = json!({"X-Initiator": if is_users { "user" } else { "agent" }});
        if has_images {
            headers["Copilot-Vision-Request"] = "true".into();
        }
        request.options(self.pi.data(json!({"headers": headers})))
    }

    /// Gives the answer of a chat model or a classifier, whatever its stop reason.
    pub async fn send(&self, request: Request, size: RequestSize) -> Result<Answer, Failure> {
        self.progressed_at.set(None);
        request.send().await.map_err(|failure| size.fail_at_provider(failure))
    }

    /// Gives a chat model's answer, unless it is no summary.
    pub async fn chat(&self, request: Request, size: RequestSize) -> Result<Answer, Failure> {
        if_summary(self.send(request, size).await?, size)
    }

    /// Writes a line to standard error if the settings ask for debug output.
    pub fn trace(&self, line: impl FnOnce() -> String) {
        if self.debug {
            crate::report::log(&*self.pi, &line());
        }
    }

    /// A model that the user gave up waiting for while it was silent cools down like one that failed.
    pub(super) fn note_outcome(&self, model: &Model, failure: Option<Failure>) {
        let is_silent = self.progressed_at.get().is_none_or(|at| self.pi.clock() - at > STALL_MS);
        let was_escaped = self.signal.is_aborted() && self.is_awaited.get() && is_silent;
        let stalled = |failure: Failure| {
            failure.size.fail_at_provider(Cause::Stalled.into()).because("the model was silent until you stopped it")
        };
        self.models.cooldowns.note(model, failure.map(|failure| if was_escaped { stalled(failure) } else { failure }));
    }
}

fn if_summary(answer: Answer, size: RequestSize) -> Result<Answer, Failure> {
    Category::of_reply(&answer.reply).map_or(Ok(answer), |category| Err(size.fail(category)))
}
