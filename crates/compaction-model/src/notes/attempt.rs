//! One try at notes, down the chain of models. It runs by itself, whether or not anyone is waiting yet.

use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{Shared, ready};
use pi_common::host::{Signal, Task, unless_aborted};
use pi_common::models::Model;

use super::request::{NotesRequest, Text, Unfinished};
use crate::models::{Candidate, Category, Failure, Meter, Sender, Summariser, first_success};

/// Dropping it aborts its request.
pub struct Attempt {
    /// The first entry that it does not cover.
    pub cut: usize,
    pub meter: Rc<Meter>,
    sender: Option<Sender>,
    /// The model that is being asked.
    asking: Rc<RefCell<Option<Model>>>,
    /// The result, and when it came.
    end: Shared<Task<'static, (NotesResult, f64)>>,
}

#[derive(Clone)]
pub enum NotesResult {
    /// They cover the whole span.
    Complete(Rc<Written>),
    /// No model got to the end, and this is what the best of them wrote: some chapters, or an answer to quote. It
    /// serves only a compaction that must be made, and the rest of the span is offered again next time.
    Partial(Rc<Written>, Vec<Failure>),
    Unusable(Vec<Failure>),
}

/// What a model wrote.
pub struct Written {
    pub text: Text,
    pub model: String,
    /// The model's position in the chain, from 1.
    pub chain_entry: usize,
    pub took_ms: u64,
}

impl Attempt {
    pub fn start(cut: usize, candidates: Vec<Candidate<NotesRequest>>, sender: Sender) -> Self {
        let first = candidates.iter().flatten().next().map(|(summariser, _)| summariser.model.clone());
        let asking = Rc::new(RefCell::new(first));
        let end = ask_in_turn(candidates, sender.clone(), asking.clone()).boxed_local().shared();
        sender.pi.spawn(Box::pin(end.clone().map(drop)));
        Self { cut, meter: sender.meter.clone(), sender: Some(sender), asking, end }
    }

    /// One that an earlier run of Pi completed.
    pub fn completed(cut: usize, written: Written, meter: Rc<Meter>) -> Self {
        let end = ready((NotesResult::Complete(written.into()), 0.0)).boxed_local().shared();
        end.clone().now_or_never();
        Self { cut, meter, sender: None, asking: Rc::default(), end }
    }

    /// The result and its time; `None` while it runs.
    pub fn end(&self) -> Option<&(NotesResult, f64)> {
        self.end.peek()
    }

    /// Its end, without keeping it from being dropped.
    pub fn ended(&self) -> impl Future<Output = ()> + use<> {
        self.end.clone().map(drop)
    }

    /// The model that is at work.
    pub fn asking(&self) -> Option<Model> {
        self.asking.borrow().clone().filter(|_| self.end().is_none())
    }

    pub fn is_awaited(&self) -> bool {
        self.sender.as_ref().is_some_and(Sender::is_awaited)
    }

    /// Keeps somebody waiting for the result, until their `signal` fires.
    pub async fn wait(&self, signal: &dyn Signal) -> NotesResult {
        self.sender.iter().for_each(Sender::note_waiting);
        let end = unless_aborted(signal, self.end.clone()).await;
        end.map_or(NotesResult::Unusable(vec![Category::Aborted.into()]), |(result, _)| result)
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.sender.iter().for_each(|sender| sender.signal.abort());
    }
}

impl NotesResult {
    pub fn failures(&self) -> &[Failure] {
        match self {
            Self::Complete(_) => &[],
            Self::Partial(_, failures) | Self::Unusable(failures) => failures,
        }
    }
}

async fn ask_in_turn(
    candidates: Vec<Candidate<NotesRequest>>,
    sender: Sender,
    asking: Rc<RefCell<Option<Model>>>,
) -> (NotesResult, f64) {
    let (started_ms, partial) = (sender.pi.clock(), RefCell::new(Vec::new()));
    let ask = async |summariser: &Summariser, chain_entry, request: NotesRequest| {
        asking.replace(Some(summariser.model.clone()));
        let answer = request.send(&sender, summariser).await;
        let (model, took_ms) = (summariser.model.to_string(), (sender.pi.clock() - started_ms).round() as u64);
        let written = |text| Rc::new(Written { text, model, chain_entry, took_ms });
        match answer {
            Ok(text) => Ok(written(text)),
            Err(Unfinished { so_far, failure }) => {
                partial.borrow_mut().extend(so_far.map(|it| (it.chapters.is_empty(), written(Text::Notes(*it)))));
                Err(failure)
            }
        }
    };
    let answered = first_success(candidates, &sender, ask).await;
    let best = partial.take().into_iter().min_by_key(|(is_only_quoted, _)| *is_only_quoted);
    let result = match (answered, best.map(|(_, written)| written)) {
        (Ok(written), _) => NotesResult::Complete(written),
        (Err(failures), Some(written)) if !sender.signal.is_aborted() => NotesResult::Partial(written, failures),
        (Err(failures), _) => NotesResult::Unusable(failures),
    };
    (result, sender.pi.clock())
}
