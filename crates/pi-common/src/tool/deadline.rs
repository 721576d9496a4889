//! One call's time limit and its cancellation.

use std::cell::Cell;
use std::future::pending;
use std::pin::pin;
use std::rc::Rc;

use futures::future::{Either, select, select_all};

use crate::host::{Pi, Signal, Task};
use crate::reply::{Answer, Spent, Usage};
use crate::request::{Cause, Failure, Request};
use crate::scoped::Timeout;

/// Somebody always waits for a call, so a passing fault is tried again only after a short delay.
const LONGEST_DELAY_MS: f64 = 10_000.0;

/// Counts from its making.
pub struct Deadline {
    pi: Rc<dyn Pi>,
    started: f64,
    timeout: Cell<Timeout>,
    user: Option<Rc<dyn Signal>>,
    requests: Rc<dyn Signal>,
}

/// Why work was given up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interrupt {
    /// By the user, or by [`Deadline::cancel`].
    Cancelled,
    /// The time ran out.
    Timeout,
}

impl Deadline {
    /// `user` is the tool call's signal.
    pub fn new(pi: Rc<dyn Pi>, timeout: Timeout, user: Option<Rc<dyn Signal>>) -> Self {
        Self { started: pi.clock(), timeout: Cell::new(timeout), user, requests: pi.new_signal(), pi }
    }

    /// Replaces the limit for later [`run`](Self::run)s, once the settings are known.
    pub fn set(&self, timeout: Timeout) {
        self.timeout.set(timeout);
    }

    /// Ends the work as the user would.
    pub fn cancel(&self) {
        self.requests.abort();
    }

    /// Fires on a timeout or a cancel.
    pub fn signal(&self) -> &Rc<dyn Signal> {
        &self.requests
    }

    /// Sends a request within the time left, and adds what its attempts cost to `spent`.
    pub async fn send(&self, request: Request, spent: &Cell<Spent>) -> Result<Result<Answer, Failure>, Interrupt> {
        let counted = Rc::new(Cell::new(None::<Usage>));
        let counter = counted.clone();
        let request = request
            .signal(self.requests.clone())
            .timeout_ms(Some(self.remaining()))
            .retry_if(|delay| delay <= LONGEST_DELAY_MS)
            .on_usage(move |_, usage| counter.set(Some(counter.get().unwrap_or_default() + usage)));
        let sent = match self.run(request.send()).await {
            Ok(Err(Failure { cause: Cause::Timeout, .. })) => Err(Interrupt::Timeout),
            sent => sent,
        };
        let mut sum = spent.get();
        sum +=
            Spent { usage: counted.get().unwrap_or_default(), usage_complete: sent.is_ok() && counted.get().is_some() };
        spent.set(sum);
        sent
    }

    /// Awaits `work`, but returns at once on an interrupt, which outranks whatever the work gives.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Result<T, Interrupt> {
        let race = async {
            self.check()?;
            let user = self.user.as_ref().map_or(Box::pin(pending()) as Task<'_, ()>, |user| user.aborted());
            let interrupts = select_all([user, self.requests.aborted(), self.pi.sleep(self.remaining())]);
            match select(interrupts, pin!(work)).await {
                Either::Right((result, _)) => self.check().map(|()| result),
                Either::Left(_) => self.check().and(Err(Interrupt::Timeout)),
            }
        };
        race.await.inspect_err(|_| self.requests.abort())
    }

    /// Whether the work may go on.
    pub fn check(&self) -> Result<(), Interrupt> {
        match self.user.iter().chain([&self.requests]).any(|signal| signal.is_aborted()) {
            true => Err(Interrupt::Cancelled),
            // A request's own timer, which is rounded down, may fire just before ours.
            false if self.remaining() < 1.0 => Err(Interrupt::Timeout),
            false => Ok(()),
        }
    }

    fn remaining(&self) -> f64 {
        self.started + f64::from(self.timeout.get().0) - self.pi.clock()
    }
}
