//! What one model is asked for a checkpoint, and asking it.

use checkpoint::{classifier, verified};
use futures::{StreamExt, stream};
use pi_common::host::Context;
use pi_common::models::{Kind, Model};
use pi_common::reply::Stop;
use pi_session::tokens;
use schedule::{Reported, Room};

use crate::config::Plan;
use crate::models::{Candidate, Category, Failure, Models, RequestSize, Sender, Summariser};
use crate::session::{Branch, Session};
use crate::timing::budget;

const CLASSIFIER_REQUESTS_AT_ONCE: usize = 8;

/// What a job is for.
pub struct Order<'a> {
    pub plan: &'a Plan,
    pub focus: &'a str,
    pub room: &'a Room,
    pub cut: usize,
    /// The user asked for it, so a resting model is tried too.
    pub is_manual: bool,
}

/// A span, packed for one model.
pub enum Work {
    Notes(verified::Job),
    Classify(classifier::Job),
}

pub enum Product {
    Notes(verified::Checked),
    Verdicts(classifier::Job),
}

impl Order<'_> {
    /// The work for each model that may be asked. Nothing is sent.
    pub async fn candidates(&self, session: &Session, models: &Models, ctx: &dyn Context) -> Vec<Candidate<Work>> {
        let pack = |summariser: Result<Summariser, Failure>| {
            let summariser = summariser?;
            if !self.is_manual {
                models.rests.check(&summariser.model)?;
            }
            self.work(&session.branch(), &summariser.model).map(|work| (summariser, work))
        };
        Summariser::all(self.plan, ctx).await.into_iter().map(pack).collect()
    }

    fn work(&self, branch: &Branch, model: &Model) -> Result<Work, Failure> {
        let Self { focus, room, cut, .. } = *self;
        let known =
            |figure: Option<u64>| figure.filter(|&figure| figure > 0).map(|figure| usize::from(Reported(figure)));
        let window = known(model.context_window).unwrap_or(room.window.into());
        let too_small =
            RequestSize { window: model.context_window, ..RequestSize::default() }.fail(Category::ContextWindow);
        if model.kind == Kind::Classifier {
            return classifier::Job::new(&branch.history, branch, cut, focus, window)
                .map(Work::Classify)
                .map_err(|_| too_small);
        }
        let narrative = budget(room).narrative;
        let output = 13_107.max(narrative).min(known(model.max_tokens).unwrap_or(usize::MAX));
        let limits = verified::Limits { window, output, narrative: narrative.min(output) };
        verified::Job::new(&branch.history, branch, cut, focus, limits).map(Work::Notes).map_err(|_| too_small)
    }
}

impl Work {
    /// The number of requests, and their estimated input together.
    pub fn size(&self) -> (usize, usize) {
        match self {
            Self::Notes(job) => (job.requests(), job.input_tokens()),
            Self::Classify(job) => (job.batches().len(), job.input_tokens()),
        }
    }

    pub(super) async fn run(self, sender: &Sender, summariser: &Summariser) -> Result<Product, Failure> {
        match self {
            Self::Notes(job) => write_notes(sender, summariser, job).await.map(Product::Notes),
            Self::Classify(job) => classify(sender, &summariser.model, job).await.map(Product::Verdicts),
        }
    }
}

async fn write_notes(
    sender: &Sender,
    Summariser { model, level }: &Summariser,
    mut job: verified::Job,
) -> Result<verified::Checked, Failure> {
    loop {
        let verified::Request { system, user, .. } = job.request();
        let input = tokens::estimate(system) + tokens::estimate(&user);
        let size = RequestSize { input: Some(input as u64), output: model.max_tokens, window: model.context_window };
        let answer = sender.chat(sender.asking(model, Some(system), &user).level(*level), size).await?;
        match job.answer(&answer.reply.text) {
            Ok(None) => {}
            Ok(Some(checked)) => return Ok(checked),
            Err(verified::Failure::Empty) => return Err(size.fail(Category::EmptySummary)),
            Err(verified::Failure::WindowTooSmall) => return Err(size.fail(Category::ContextWindow)),
            Err(verified::Failure::Refusal) => {
                return Err(size.fail(Category::SummaryError).because("the model refused"));
            }
            Err(verified::Failure::Oversized) => {
                return Err(size.fail(Category::SummaryError).because("the answer was too long to be a summary"));
            }
        }
    }
}

async fn classify(sender: &Sender, model: &Model, mut job: classifier::Job) -> Result<classifier::Job, Failure> {
    let ask = async |batch| {
        let size =
            RequestSize { input: Some(tokens::of_json(&batch) as u64), output: None, window: model.context_window };
        let answer = sender.send(sender.request(model, sender.pi.data(batch)), size).await?;
        match Category::of_reply(&answer.reply).filter(|_| answer.reply.stop != Stop::Stop) {
            Some(category) => Err(size.fail(category)),
            None => Ok(answer.message.get("answers").json()),
        }
    };
    let mut answers = stream::iter(job.batches().to_vec()).map(ask).buffer_unordered(CLASSIFIER_REQUESTS_AT_ONCE);
    while let Some(answer) = answers.next().await {
        job.answer(&answer?);
    }
    drop(answers);
    Ok(job)
}
