//! Asking one model for its part of a checkpoint.

use checkpoint::classifier::Triage;
use checkpoint::notes::{Rejection, Request, Writer};
use checkpoint::stored::Notes;
use futures::{StreamExt, stream};
use pi_common::models::Model;
use pi_common::reply::Stop;
use pi_common::request::Cause;
use pi_session::tokens;
use schedule::Reported;

use crate::models::{CachedPrompt, Category, Failure, RequestSize, Sender, Summariser};

const CLASSIFIER_REQUESTS_AT_ONCE: usize = 8;

/// A span, ready for one model.
pub enum NotesRequest {
    /// From a packed view, unless the model's own cached prompt serves.
    Notes(Box<Writer>, Option<Box<FromCache>>),
    Classify(Triage),
}

/// Notes that the conversation model writes from the prompt that it has just read.
pub struct FromCache {
    pub prompt: CachedPrompt,
    pub instruction: String,
    pub writer: Writer,
    pub has_images: bool,
    /// Of the prompt.
    pub size: Reported,
}

/// A model's part of a checkpoint.
pub enum Text {
    Notes(Notes),
    Verdicts(Triage),
}

/// Why a model did not get to the end, and what it had written by then.
pub struct Unfinished {
    pub so_far: Option<Box<Notes>>,
    pub failure: Failure,
}

impl From<Failure> for Unfinished {
    fn from(failure: Failure) -> Self {
        Self { so_far: None, failure }
    }
}

impl NotesRequest {
    pub(super) async fn send(self, sender: &Sender, summariser: &Summariser) -> Result<Text, Unfinished> {
        let (mut writer, from_cache) = match self {
            Self::Notes(writer, from_cache) => (*writer, from_cache),
            Self::Classify(triage) => return Ok(Text::Verdicts(classify(sender, &summariser.model, triage).await?)),
        };
        if let Some(mut cached) = from_cache {
            match cached.ask(sender).await {
                Ok(Some(notes)) => return Ok(Text::Notes(notes)),
                Ok(None) => writer = cached.writer,
                Err(failure) if !is_about_the_form(&failure) => return Err(failure.into()),
                Err(_) => {}
            }
        }
        write_notes(sender, summariser, writer).await.map(Text::Notes)
    }
}

impl FromCache {
    async fn ask(&mut self, sender: &Sender) -> Result<Option<Notes>, Failure> {
        let size = request_size(self.size.0, &self.prompt.model);
        let text =
            sender.continue_prompt(self.prompt.clone(), &self.instruction, self.has_images, size).await?.reply.text;
        self.writer.answer(&text).map_err(|rejection| rejected(rejection, size))
    }
}

/// Whether the packed view may well work where the cached prompt did not: the model called a tool, say, or a gateway
/// would not take the added message.
fn is_about_the_form(failure: &Failure) -> bool {
    match failure.provider {
        Some(failure) => {
            matches!(failure.cause, Cause::ProviderRejection | Cause::TooLong | Cause::Withheld | Cause::Unknown)
        }
        None => failure.category != Category::Aborted,
    }
}

async fn write_notes(sender: &Sender, summariser: &Summariser, mut writer: Writer) -> Result<Notes, Unfinished> {
    let mut summariser = summariser.clone();
    loop {
        let Request { system, user } = writer.request();
        let size = request_size((tokens::estimate(system) + tokens::estimate(&user)) as u64, &summariser.model);
        let answer = sender.ask(&mut summariser, system, &user, size).await;
        match answer.and_then(|answer| writer.answer(&answer.reply.text).map_err(|it| rejected(it, size))) {
            Ok(None) => {}
            Ok(Some(notes)) => return Ok(notes),
            // Only a merge has failed, and the next notes will try it again.
            Err(_) if let Some(notes) = writer.so_far().filter(|_| writer.is_complete()) => return Ok(notes),
            Err(failure) => return Err(Unfinished { so_far: writer.so_far().map(Box::new), failure }),
        }
    }
}

fn request_size(input: u64, model: &Model) -> RequestSize {
    RequestSize { input: Some(input), output: model.max_tokens, window: model.context_window }
}

fn rejected(rejection: Rejection, size: RequestSize) -> Failure {
    match rejection {
        Rejection::Empty => size.fail(Category::EmptySummary),
        Rejection::WindowTooSmall => size.fail(Category::ContextWindow),
        Rejection::NothingNew => {
            size.fail(Category::SummaryError).because("the answer said nothing about the messages")
        }
        Rejection::NoChapter => {
            size.fail(Category::SummaryError).because("the answer was not the notes that were asked for")
        }
        Rejection::Oversized => size.fail(Category::SummaryError).because("the answer was too long to be a summary"),
    }
}

async fn classify(sender: &Sender, model: &Model, mut triage: Triage) -> Result<Triage, Failure> {
    let ask = async |batch| {
        let size = RequestSize { output: None, ..request_size(tokens::of_json(&batch) as u64, model) };
        let answer = sender.send(sender.request(model, sender.pi.data(batch)), size).await?;
        match Category::of_reply(&answer.reply).filter(|_| answer.reply.stop != Stop::Stop) {
            Some(category) => Err(size.fail(category)),
            None => Ok(answer.message.get("answers").json()),
        }
    };
    let mut answers = stream::iter(triage.batches().to_vec()).map(ask).buffer_unordered(CLASSIFIER_REQUESTS_AT_ONCE);
    while let Some(answer) = answers.next().await {
        triage.answer(&answer?);
    }
    Ok(triage)
}
