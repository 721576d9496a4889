//! Sending one request: once, counted, and given up at once on an abort.

use std::rc::Rc;

use futures::channel::oneshot;
use pi_common::host::{Catalog, Data, Pi, Signal, unless_aborted};
use pi_common::models::{Kind, Model};
use pi_common::reply::Reply;

use crate::failure::{Budget, Category, Failure};
use crate::meter::Meter;

#[derive(Clone)]
pub struct Sender {
    pub pi: Rc<dyn Pi>,
    pub catalog: Rc<dyn Catalog>,
    pub signal: Rc<dyn Signal>,
    pub meter: Rc<Meter>,
    pub debug: bool,
}

impl Sender {
    /// Gives a chat model's message and its text, unless they are no summary.
    pub async fn chat(
        &self,
        model: &Model,
        context: Data,
        options: Data,
        budget: Budget,
    ) -> Result<(Data, String), Failure> {
        let (message, reply) = self.send(model, context, options, budget).await?;
        Category::of_reply(&reply).map_or(Ok((message, reply.text)), |category| Err(budget.fail(category)))
    }

    /// Gives the answer of a chat model or a classifier, whatever its stop reason.
    pub async fn send(
        &self,
        model: &Model,
        context: Data,
        options: Data,
        budget: Budget,
    ) -> Result<(Data, Reply), Failure> {
        if self.signal.is_aborted() {
            return Err(budget.fail(Category::Aborted));
        }
        self.trace(|| format!("request to {model}: {budget}"));
        let options = options.with("maxRetries", self.pi.data(0.into())).with("signal", self.signal.data());
        let (model, catalog, meter) = (model.clone(), self.catalog.clone(), self.meter.clone());
        let (sender, receiver) = oneshot::channel();
        // A task of its own, so that an answer that comes after an abort is still counted.
        self.pi.spawn(Box::pin(async move {
            let sent = match model.kind {
                Kind::Chat => catalog.chat(&model, context, options).await,
                Kind::Classifier => catalog.classify(&model, context, options).await,
            };
            let Ok(message) = sent else { return };
            let reply = Reply::read(&message);
            meter.add(&model, reply.usage);
            let _ = sender.send((message, reply));
        }));
        let answer = unless_aborted(&*self.signal, receiver).await.map_err(|_| budget.fail(Category::Aborted))?;
        answer.map_err(|_| budget.fail(Category::ProviderError))
    }

    /// Writes a line to standard error if the settings ask for debug output.
    pub fn trace(&self, line: impl FnOnce() -> String) {
        if self.debug {
            crate::report::log(&*self.pi, &line());
        }
    }
}
