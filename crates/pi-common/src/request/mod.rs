//! The one way in which an extension sends a request to a model.
//!
//! A request follows Pi's transport, timeout and retry settings, leaves nothing on a server and no socket open, and
//! sets no output limit, since thinking could use that up.
//!
//! ```no_run
//! # use std::rc::Rc;
//! # use pi_common::{host::{Context, Data, Pi}, models::{Level, Model}, request::{Reader, Request}};
//! # async fn ask(pi: Rc<dyn Pi>, ctx: &dyn Context, model: Model, context: Data) -> String {
//! let request = Request::new(pi, ctx.catalog(), model, context).level(Level::Default).retry_if(|delay| delay < 5e3);
//! match request.send().await {
//!     Ok(answer) => answer.reply.text,
//!     Err(failure) => failure.explain(Reader::Person),
//! }
//! # }
//! ```

mod attempt;
mod failure;

use std::future::pending;
use std::pin::pin;
use std::rc::Rc;

use futures::future::{Either, select};
use serde_json::{Value, json};

use self::attempt::{Attempt, Hooks};
pub use self::failure::{Cause, Failure, Reader, for_person};
use crate::host::{Catalog, Data, Pi, RequestSettings, Signal, Task};
use crate::models::{Kind, Level, Model};
pub use crate::reply::Answer;
use crate::reply::Usage;

/// The longest time that a JavaScript timer can count, which is how Pi says "no limit" to a provider's client.
const FOR_EVER_MS: f64 = i32::MAX as f64;
/// How often the caller's rule is asked again during the delay before a retry.
const RECHECK_MS: f64 = 250.0;

/// A request to a chat model or a classifier. By default it is tried once and cached nowhere.
pub struct Request {
    pi: Rc<dyn Pi>,
    catalog: Rc<dyn Catalog>,
    model: Model,
    context: Data,
    options: Data,
    reasoning: Option<&'static str>,
    route: Route,
    timeout_ms: Option<f64>,
    signal: Option<Rc<dyn Signal>>,
    may_retry: Box<dyn Fn(f64) -> bool>,
    hooks: Hooks,
}

/// Which of the provider's caches a request belongs to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Route {
    /// None: it will not be repeated, so a cache write would be money lost.
    Alone,
    /// That of an exchange of ours with this id, whose history only grows.
    Exchange(String),
    /// The conversation's, by its session id.
    Conversation(String),
}

/// The level to send for the one chosen. Where `default` or `off` meets a model that cannot stop thinking, that is
/// its lowest: told nothing, such a model thinks hard or refuses the request.
pub fn level_to_send(chosen: Level, advertised: &[Level]) -> Level {
    match advertised.first() {
        Some(&lowest) if chosen.option().is_none() && lowest != Level::Off => lowest,
        _ => chosen,
    }
}

impl Request {
    /// `context` is Pi's: `{systemPrompt, messages, tools}` for a chat model.
    pub fn new(pi: Rc<dyn Pi>, catalog: Rc<dyn Catalog>, model: Model, context: Data) -> Self {
        Self {
            options: pi.data(json!({})),
            pi,
            catalog,
            model,
            context,
            reasoning: None,
            route: Route::Alone,
            timeout_ms: None,
            signal: None,
            may_retry: Box::new(|_| false),
            hooks: Hooks::default(),
        }
    }

    /// How hard the model thinks, by [`level_to_send`].
    pub fn level(self, chosen: Level) -> Self {
        let level = level_to_send(chosen, &self.catalog.levels(&self.model));
        self.exact_level(level)
    }

    /// Sends this level as it is, and none for `default` or `off`.
    pub fn exact_level(self, level: Level) -> Self {
        Self { reasoning: level.option(), ..self }
    }

    /// Starts from ready-made options, such as those of Pi's summariser.
    pub fn options(self, options: Data) -> Self {
        Self { options, ..self }
    }

    /// Has the provider cache the request.
    pub fn route(self, route: Route) -> Self {
        Self { route, ..self }
    }

    /// Limits the whole request, with its retries. Without a limit it fails after Pi's idle timeout with no new
    /// text or thinking.
    pub fn timeout_ms(self, limit: Option<f64>) -> Self {
        Self { timeout_ms: limit, ..self }
    }

    /// Gives the request up at once when this fires.
    pub fn signal(self, signal: Rc<dyn Signal>) -> Self {
        Self { signal: Some(signal), ..self }
    }

    /// Tries again after a passing fault, within Pi's retry settings, as long as `rule` accepts the milliseconds
    /// that are still to wait. It is asked again during the wait, since somebody may have begun to wait too.
    pub fn retry_if(self, rule: impl Fn(f64) -> bool + 'static) -> Self {
        Self { may_retry: Box::new(rule), ..self }
    }

    /// Tells the usage of each attempt that got an answer, even one that comes after `send` has given up.
    pub fn on_usage(mut self, tell: impl Fn(&Model, Usage) + 'static) -> Self {
        self.hooks.usage = Rc::new(tell);
        self
    }

    /// Tells the current attempt's whole text, each time that it grows.
    pub fn on_text(mut self, tell: impl Fn(&str) + 'static) -> Self {
        self.hooks.text = Some(Rc::new(tell));
        self
    }

    /// Tells each sign of life: a piece of text, of thinking or of a tool call.
    pub fn on_progress(mut self, tell: impl Fn() + 'static) -> Self {
        self.hooks.progress = Rc::new(tell);
        self
    }

    /// Tells the provider's own words for each failed attempt. They are for comparing, never for showing.
    pub fn on_error_text(mut self, tell: impl Fn(&str) + 'static) -> Self {
        self.hooks.error_text = Rc::new(tell);
        self
    }

    /// Gives `replace` the body that the provider would get, and sends what it returns. If that is nothing, the
    /// cause is [`Cause::Withheld`].
    pub fn payload(mut self, replace: impl Fn(Data) -> Option<Data> + 'static) -> Self {
        self.hooks.payload = Rc::new(replace);
        self
    }

    /// Sends it. Dropping the future aborts the request.
    pub async fn send(self) -> Result<Answer, Failure> {
        let is_aborted = || self.signal.as_ref().is_some_and(|signal| signal.is_aborted());
        if is_aborted() {
            return Err(Cause::Aborted.into());
        }
        let aborted = self.signal.as_ref().map_or(Box::pin(pending()) as Task<'_, ()>, |signal| signal.aborted());
        let expired = self.timeout_ms.map_or(Box::pin(pending()) as Task<'_, ()>, |limit| self.pi.sleep(limit));
        match select(select(aborted, expired), pin!(self.attempts())).await {
            _ if is_aborted() => Err(Cause::Aborted.into()),
            Either::Left(_) => Err(Cause::Timeout.into()),
            Either::Right((result, _)) => result,
        }
    }

    async fn attempts(&self) -> Result<Answer, Failure> {
        let settings = self.pi.request_settings();
        let idle_ms = Some(settings.idle_timeout_ms).filter(|&idle| idle > 0.0 && self.timeout_ms.is_none());
        let end = self.pi.clock() + self.timeout_ms.unwrap_or(f64::INFINITY);
        let mut retries = 0;
        loop {
            let (options, own_session) = self.attempt_options(&settings);
            let attempt = Attempt {
                pi: self.pi.clone(),
                catalog: self.catalog.clone(),
                model: self.model.clone(),
                context: self.context.clone(),
                options,
                own_session,
                hooks: self.hooks.clone(),
            };
            let (failure, asked_delay) = match attempt.run(idle_ms).await {
                Ok(answer) => return Ok(answer),
                Err(failed) => failed,
            };
            let delay = settings.retry.delay_ms(retries, asked_delay).filter(|delay| self.pi.clock() + delay < end);
            match delay {
                Some(delay) if failure.is_passing() && self.wait(delay).await => retries += 1,
                _ => return Err(failure),
            }
        }
    }

    /// False if the caller will not wait that long.
    async fn wait(&self, delay_ms: f64) -> bool {
        let end = self.pi.clock() + delay_ms;
        loop {
            let left = (end - self.pi.clock()).max(0.0);
            if !(self.may_retry)(left) {
                return false;
            }
            self.pi.sleep_alive(left.min(RECHECK_MS)).await;
            if left <= RECHECK_MS {
                return true;
            }
        }
    }

    /// The options, and the session id whose sockets are ours to close.
    fn attempt_options(&self, settings: &RequestSettings) -> (Data, Option<String>) {
        // The client's own timer must not fire before ours, or a stall would pass for a network fault.
        let ours = self.timeout_ms.or(Some(settings.idle_timeout_ms).filter(|&idle| idle > 0.0));
        let later = ours.map_or(FOR_EVER_MS, |limit| (limit + 1e3).min(FOR_EVER_MS));
        let client_ms = settings.provider_timeout_ms.filter(|_| self.timeout_ms.is_none()).unwrap_or(later);
        let mut options = json!({"maxRetries": 0, "timeoutMs": client_ms as u64});
        let mut own_session = None;
        if self.model.kind == Kind::Chat {
            let (id, transport, retention) = match &self.route {
                Route::Alone => (self.pi.files().uuid(), settings.transport.as_str(), Some("none")),
                Route::Exchange(id) => (id.clone(), settings.transport.as_str(), Some("short")),
                // Over a WebSocket it would take over the conversation's own socket.
                Route::Conversation(id) => (id.clone(), "sse", None),
            };
            options["sessionId"] = json!(id);
            options["transport"] = json!(transport);
            options["cacheRetention"] = json!(retention);
            options["disableContinuation"] = json!(true);
            options["reasoning"] = json!(self.reasoning);
            options["thinkingBudgets"] = settings.thinking_budgets.clone();
            options["websocketConnectTimeoutMs"] = json!(settings.websocket_connect_timeout_ms);
            own_session = (!matches!(self.route, Route::Conversation(_))).then_some(id);
        }
        let set = options.as_object().into_iter().flatten().filter(|(_, value)| **value != Value::Null);
        (set.fold(self.options.clone(), |all, (key, value)| all.with(key, self.pi.data(value.clone()))), own_session)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_model_that_cannot_stop_thinking_gets_a_level_unasked() {
        use Level::{Default, High, Low, Off};
        assert_eq!([Default, Off, High].map(|level| level_to_send(level, &[Low, High])), [Low, Low, High]);
        assert_eq!([Default, Off, High].map(|level| level_to_send(level, &[Off, High])), [Default, Off, High]);
    }
}
