//! The part of a checkpoint that a model makes. It runs by itself, whether or not anyone is waiting yet.

use std::cell::Cell;
use std::rc::Rc;

use checkpoint::{classifier, verified};
use futures::future::Shared;
use futures::{FutureExt, StreamExt, stream};
use pi_common::host::{Context, Signal, Task};
use pi_common::models::{Kind, Level, Model};
use pi_common::reply::Stop;
use pi_session::tokens;
use serde_json::json;

use crate::CompactionModel;
use crate::attempts::{Candidate, Won, first_success};
use crate::branch::Branch;
use crate::chain::{Link, Summariser};
use crate::extension::model_key;
use crate::failure::{Budget, Category, Failure};
use crate::meter::Meter;
use crate::plan::Plan;
use crate::room::{self, Room};
use crate::sender::Sender;
use crate::settings::Method;

const CLASSIFIER_REQUESTS_AT_ONCE: usize = 8;

pub struct Job {
    /// The first entry that it does not cover.
    pub cut: usize,
    pub basis: Basis,
    pub outcome: Shared<Task<'static, Outcome>>,
    pub meter: Rc<Meter>,
    pub started: f64,
    pub ended: Rc<Cell<Option<f64>>>,
    signal: Rc<dyn Signal>,
}

pub type Outcome = Result<Won<Product>, Vec<Failure>>;

/// All that a job's result depends on. If any of it changes, the result is for another session or another wish.
#[derive(PartialEq)]
pub struct Basis {
    plan: Plan,
    focus: String,
    /// The conversation model, if the chain follows it.
    conversation: Option<String>,
    /// Ids, since positions mean other entries on another branch.
    cut: Option<String>,
    compaction: Option<String>,
    edits: Vec<String>,
}

/// Evidence packed for one model.
pub enum Work {
    Narrate(verified::Job),
    Classify(classifier::Job),
}

#[derive(Clone)]
pub enum Product {
    Narrative(verified::Checked),
    Verdicts(classifier::Job),
}

/// What a job is for.
pub struct Order<'a> {
    pub plan: &'a Plan,
    pub focus: &'a str,
    pub room: &'a Room,
    pub cut: usize,
    /// The user asked for it, so a resting model is tried too.
    pub is_manual: bool,
}

impl CompactionModel {
    pub(crate) async fn start_job(&self, order: &Order<'_>, ctx: &dyn Context) -> Rc<Job> {
        let candidates = self.prepare(order, ctx).await;
        let sender = self.sender(order.plan, ctx, self.pi.new_signal());
        sender.trace(|| format!("summarising up to entry {} at {} tokens", order.cut, order.room.size));
        let (meter, signal, ended) = (sender.meter.clone(), sender.signal.clone(), Rc::new(Cell::new(None)));
        let (rests, end) = (self.rests.clone(), ended.clone());
        let outcome: Task<'static, Outcome> = Box::pin(async move {
            let attempt = async |summariser: &Summariser, work| match work {
                Work::Narrate(job) => narrate(&sender, summariser, job).await,
                Work::Classify(job) => classify(&sender, &summariser.model, job).await,
            };
            let outcome = first_success(candidates, &sender, &rests, attempt).await;
            end.set(Some(sender.pi.clock()));
            outcome
        });
        let outcome = outcome.shared();
        self.pi.spawn(Box::pin(outcome.clone().map(drop)));
        let basis = Basis::of(order.plan, order.focus, &self.branch.borrow(), order.cut, ctx);
        Rc::new(Job { cut: order.cut, basis, outcome, meter, started: self.pi.clock(), ended, signal })
    }

    /// Packs the evidence for each model that may be asked. Nothing is sent.
    pub(crate) async fn prepare(&self, order: &Order<'_>, ctx: &dyn Context) -> Vec<Candidate<Work>> {
        let models = match (order.plan.method, &order.plan.classifier) {
            (Method::Classifier, Some(selection)) => {
                let model = selection.resolve(&*ctx.catalog(), Kind::Classifier);
                vec![model.map(|model| Summariser { model, level: Level::Default }).map_err(Failure::from)]
            }
            _ => Link::resolve_all(&order.plan.chain, ctx).await,
        };
        let pack = |summariser: Result<Summariser, Failure>| {
            let summariser = summariser?;
            if !order.is_manual {
                self.rests.check(&summariser.model)?;
            }
            Work::new(&self.branch.borrow(), order, &summariser.model).map(|work| (summariser, work))
        };
        models.into_iter().map(pack).collect()
    }
}

impl Job {
    pub fn abort(&self) {
        self.signal.abort();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.abort();
    }
}

impl Basis {
    pub fn of(plan: &Plan, focus: &str, branch: &Branch, cut: usize, ctx: &dyn Context) -> Self {
        let follows = plan.method == Method::Verified && plan.chain.iter().any(|link| matches!(link, Link::Tier(_)));
        // Our own clips change nothing, since evidence is taken from the originals.
        let edits = branch.edits.iter().filter(|edit| !edit.is_ours && edit.target < cut);
        Self {
            plan: plan.clone(),
            focus: focus.into(),
            conversation: follows.then(|| model_key(ctx)),
            cut: branch.history.outlines().get(cut).map(|outline| outline.id.clone()),
            compaction: branch.compaction_id().map(Into::into),
            edits: edits.map(|edit| branch.id(edit.position).into()).collect(),
        }
    }
}

impl Work {
    fn new(branch: &Branch, &Order { plan, focus, room, cut, .. }: &Order<'_>, model: &Model) -> Result<Self, Failure> {
        let known = |figure: Option<u64>| figure.filter(|&figure| figure > 0).map(room::tokens);
        let window = known(model.context_window).unwrap_or(room.window);
        let too_small = Budget { window: model.context_window, ..Budget::default() }.fail(Category::ContextWindow);
        if model.kind == Kind::Classifier {
            return classifier::Job::new(&branch.history, branch, cut, focus, window)
                .map(Self::Classify)
                .map_err(|_| too_small);
        }
        let narrative = room.budget().narrative;
        let reserve = room::tokens(plan.summary_reserve.unwrap_or(room.settings.reserve_tokens));
        let output = (reserve / 5 * 4).max(narrative).min(known(model.max_tokens).unwrap_or(usize::MAX));
        let limits = verified::Limits { window, output, narrative: narrative.min(output) };
        verified::Job::new(&branch.history, branch, cut, focus, limits).map(Self::Narrate).map_err(|_| too_small)
    }

    /// The number of requests, and their estimated input together.
    pub fn size(&self) -> (usize, usize) {
        match self {
            Self::Narrate(job) => (job.requests(), job.input_tokens()),
            Self::Classify(job) => (job.batches().len(), job.input_tokens()),
        }
    }
}

async fn narrate(
    sender: &Sender,
    Summariser { model, level }: &Summariser,
    mut job: verified::Job,
) -> Result<Product, Failure> {
    loop {
        let verified::Request { system, user, max_tokens } = job.request();
        let input = tokens::estimate(system) + tokens::estimate(&user);
        let budget =
            Budget { input: Some(input as u64), output: Some(max_tokens as u64), window: model.context_window };
        let message = json!({"role": "user", "content": [{"type": "text", "text": user}], "timestamp": 0});
        let context = json!({"systemPrompt": system, "messages": [message]});
        // A session id of its own keeps the request off the conversation's connection and cache.
        let mut options =
            json!({"maxTokens": max_tokens, "cacheRetention": "none", "sessionId": sender.pi.files().uuid()});
        if let Some(level) = level.option() {
            options["reasoning"] = level.into();
        }
        let (_, text) = sender.chat(model, sender.pi.data(context), sender.pi.data(options), budget).await?;
        match job.answer(&text) {
            Ok(None) => {}
            Ok(Some(checked)) => return Ok(Product::Narrative(checked)),
            Err(verified::Failure::Empty) => return Err(budget.fail(Category::EmptySummary)),
            Err(verified::Failure::WindowTooSmall) => return Err(budget.fail(Category::ContextWindow)),
            Err(verified::Failure::Refusal) => {
                return Err(budget.fail(Category::SummaryError).because("the model refused"));
            }
            Err(verified::Failure::Oversized) => {
                return Err(budget.fail(Category::SummaryError).because("the answer was too long to be a summary"));
            }
        }
    }
}

async fn classify(sender: &Sender, model: &Model, mut job: classifier::Job) -> Result<Product, Failure> {
    let ask = async |batch| {
        let budget = Budget { input: Some(tokens::of_json(&batch) as u64), output: None, window: model.context_window };
        let (result, reply) = sender.send(model, sender.pi.data(batch), sender.pi.data(json!({})), budget).await?;
        match Category::of_reply(&reply).filter(|_| reply.stop != Stop::Stop) {
            Some(category) => Err(budget.fail(category)),
            None => Ok(result.get("answers").json()),
        }
    };
    let mut answers = stream::iter(job.batches().to_vec()).map(ask).buffer_unordered(CLASSIFIER_REQUESTS_AT_ONCE);
    while let Some(answer) = answers.next().await {
        job.answer(&answer?);
    }
    Ok(Product::Verdicts(job))
}
