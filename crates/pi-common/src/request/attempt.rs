//! One try of a request, watched for progress.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::pin::pin;
use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::{Either, select};

use super::failure::{Cause, Evidence, Failure};
use crate::host::{Catalog, Data, Observer, Pi, Signal, Thrown};
use crate::models::Model;
use crate::reply::{Answer, Reply, Stop, Usage};

type OnUsage = Rc<dyn Fn(&Model, Usage)>;
type OnText = Rc<dyn Fn(&str)>;
type OnPayload = Rc<dyn Fn(Data) -> Option<Data>>;

/// What the caller wants to be told or asked.
#[derive(Clone)]
pub struct Hooks {
    pub usage: OnUsage,
    pub text: Option<OnText>,
    pub error_text: OnText,
    pub progress: Rc<dyn Fn()>,
    pub payload: OnPayload,
}

pub struct Attempt {
    pub pi: Rc<dyn Pi>,
    pub catalog: Rc<dyn Catalog>,
    pub model: Model,
    pub context: Data,
    pub options: Data,
    pub own_session: Option<String>,
    pub hooks: Hooks,
}

/// What has been seen of an attempt so far.
struct Seen {
    pi: Rc<dyn Pi>,
    hooks: Hooks,
    last_progress: Cell<f64>,
    text: RefCell<String>,
    error_status: Cell<Option<u16>>,
    asked_delay: Cell<Option<f64>>,
    was_withheld: Cell<bool>,
}

/// Ends the request when nobody waits for it any more.
struct AbortOnDrop(Option<Rc<dyn Signal>>);

impl Attempt {
    /// A failure comes with the milliseconds that the provider asked us to wait.
    pub async fn run(self, idle_ms: Option<f64>) -> Result<Answer, (Failure, Option<f64>)> {
        let (pi, signal) = (self.pi.clone(), self.pi.new_signal());
        let seen = Rc::new(Seen {
            pi: pi.clone(),
            hooks: self.hooks.clone(),
            last_progress: Cell::new(pi.clock()),
            text: RefCell::default(),
            error_status: Cell::default(),
            asked_delay: Cell::default(),
            was_withheld: Cell::default(),
        });
        let mut guard = AbortOnDrop(Some(signal.clone()));
        let (sender, receiver) = oneshot::channel();
        let observer = seen.clone();
        // A task of its own, so that an answer that comes after an abort is still counted.
        pi.spawn(Box::pin(async move { _ = sender.send(self.dispatch(&*signal, observer).await) }));
        let Either::Left((Ok(sent), _)) = select(receiver, pin!(seen.stall(idle_ms))).await else {
            return Err((Cause::Stalled.into(), None));
        };
        guard.0 = None;
        seen.judge(sent).map_err(|failure| (failure, seen.asked_delay.get()))
    }

    async fn dispatch(self, signal: &dyn Signal, seen: Rc<Seen>) -> Result<Answer, Thrown> {
        let options = self.options.with("signal", signal.data());
        let sent = self.catalog.send(&self.model, self.context, options, seen).await;
        if let Some(id) = &self.own_session {
            self.catalog.release_session(id);
        }
        let answer = sent.map(|message| Answer { reply: Reply::read(&message), message })?;
        (self.hooks.usage)(&self.model, answer.reply.usage);
        Ok(answer)
    }
}

impl Seen {
    /// Ends once nothing has come for that long.
    async fn stall(&self, idle_ms: Option<f64>) {
        let Some(idle_ms) = idle_ms else { return pending().await };
        loop {
            let left = self.last_progress.get() + idle_ms - self.pi.clock();
            if left < 1.0 {
                return;
            }
            self.pi.sleep(left).await;
        }
    }

    fn judge(&self, sent: Result<Answer, Thrown>) -> Result<Answer, Failure> {
        if self.was_withheld.get() {
            return Err(Cause::Withheld.into());
        }
        let answer = sent?;
        match answer.reply.stop {
            Stop::Aborted => Err(Cause::Aborted.into()),
            Stop::Error => {
                let text = answer.message.get("errorMessage").text().unwrap_or_default();
                (self.hooks.error_text)(&text);
                Err(Failure::of(&Evidence {
                    text: &text,
                    status: self.error_status.get(),
                    asks_to_wait: self.asked_delay.get().is_some(),
                    is_overflow: self.pi.is_overflow(&answer.message),
                    pi_would_retry: self.pi.is_retryable(&answer.message),
                }))
            }
            _ => Ok(answer),
        }
    }
}

impl Observer for Seen {
    fn payload(&self, built: Data) -> Option<Data> {
        let payload = (self.hooks.payload)(built);
        self.was_withheld.set(payload.is_none());
        payload
    }

    fn responded(&self, status: u16, retry_after_ms: Option<f64>) {
        self.error_status.set((status >= 400).then_some(status));
        self.asked_delay.set(retry_after_ms.filter(|_| status >= 400));
    }

    fn progressed(&self, piece: &Data, is_text: bool) {
        self.last_progress.set(self.pi.clock());
        (self.hooks.progress)();
        if let Some(tell) = self.hooks.text.as_ref().filter(|_| is_text) {
            self.text.borrow_mut().push_str(&piece.text().unwrap_or_default());
            tell(&self.text.borrow());
        }
    }
}

impl Default for Hooks {
    fn default() -> Self {
        Self {
            usage: Rc::new(|_, _| ()),
            text: None,
            error_text: Rc::new(|_| ()),
            progress: Rc::new(|| ()),
            payload: Rc::new(Some),
        }
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(|signal| signal.abort());
    }
}
