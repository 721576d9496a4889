//! The part of a checkpoint that a model makes. It runs by itself, whether or not anyone is waiting yet.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{Shared, ready};
use pi_common::host::{Signal, Task, unless_aborted};

use super::work::{Product, Work};
use crate::models::{Candidate, Category, Failure, Meter, Sender, Summariser, first_success};

/// Dropping it aborts its request.
pub struct Job {
    /// The first entry that it does not cover.
    pub cut: usize,
    pub meter: Rc<Meter>,
    sender: Option<Sender>,
    end: Shared<Task<'static, End>>,
}

#[derive(Clone)]
pub struct End {
    pub result: Result<Rc<Written>, Vec<Failure>>,
    pub at_ms: f64,
}

/// A model's finished work.
pub struct Written {
    pub product: Product,
    pub model: String,
    /// The model's position in the chain, from 1.
    pub chain_entry: usize,
    pub took_ms: u64,
}

impl Job {
    pub fn start(cut: usize, candidates: Vec<Candidate<Work>>, sender: Sender) -> Self {
        let (running, started) = (sender.clone(), sender.pi.clock());
        let end: Task<'static, End> = Box::pin(async move {
            let attempt = async |summariser: &Summariser, work: Work| work.run(&running, summariser).await;
            let result = first_success(candidates, &running, attempt).await;
            let at_ms = running.pi.clock();
            let result = result.map(|answered| Written {
                product: answered.value,
                model: answered.model.to_string(),
                chain_entry: answered.entry,
                took_ms: (at_ms - started).round() as u64,
            });
            End { result: result.map(Rc::new), at_ms }
        });
        let end = end.shared();
        sender.pi.spawn(Box::pin(end.clone().map(drop)));
        Self { cut, meter: sender.meter.clone(), sender: Some(sender), end }
    }

    /// A job that an earlier run of Pi finished.
    pub fn finished(cut: usize, written: Written, meter: Rc<Meter>) -> Self {
        let end = ready(End { result: Ok(Rc::new(written)), at_ms: 0.0 }).boxed_local().shared();
        end.clone().now_or_never();
        Self { cut, meter, sender: None, end }
    }

    /// `None` while it runs.
    pub fn end(&self) -> Option<&End> {
        self.end.peek()
    }

    /// Its end, without keeping it from being dropped.
    pub fn ended(&self) -> Shared<Task<'static, End>> {
        self.end.clone()
    }

    /// Keeps somebody waiting for the result, until their `signal` fires.
    pub async fn wait(&self, signal: &dyn Signal) -> Result<Rc<Written>, Vec<Failure>> {
        self.sender.iter().for_each(Sender::note_waiting);
        unless_aborted(signal, self.ended()).await.map_or(Err(vec![Category::Aborted.into()]), |end| end.result)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.sender.iter().for_each(|sender| sender.signal.abort());
    }
}
