//! What a checkpoint is to cover, and that span packed for each model that may be asked.

use checkpoint::classifier::Triage;
use checkpoint::notes::{Limits, Writer};
use checkpoint::{Budget, Options};
use pi_common::host::Context;
use pi_common::models::{Kind, Model};
use pi_session::Role;
use schedule::{ContextSize, Reported};

use super::request::{FromCache, NotesRequest};
use crate::config::Plan;
use crate::models::{CachedPrompt, Candidate, Category, Failure, Models, PromptCache, RequestSize, Summariser};
use crate::session::{Branch, Session};

/// The instruction that follows a cached prompt takes less than this.
const INSTRUCTION: Reported = Reported(1_200);

pub struct Span<'a> {
    pub plan: &'a Plan,
    pub focus: &'a str,
    pub measured: &'a ContextSize,
    pub cut: usize,
    /// For the summary of a branch that is left: its first entry.
    pub left_from: Option<usize>,
    /// The user asked for it, so a model that is cooling down is tried too.
    pub is_manual: bool,
}

/// The sizes of a checkpoint's parts in this window. Where the whole must be smaller, the user's words give up nothing.
pub fn budget(measured: &ContextSize) -> Budget {
    let Budget { words, records, notes } = Budget::for_window(measured.estimated_window().into());
    let left = usize::from(measured.largest_checkpoint()).saturating_sub(words);
    let share = |part: usize| part * left / (records + notes).max(1);
    Budget { words, records: share(records), notes: share(notes) }
}

impl Span<'_> {
    /// For a digest.
    pub fn options(&self) -> Options<'_> {
        let (mut budget, entries) = (budget(self.measured), self.measured.entries());
        // Where the span is mostly the user's own pastes, keeping them all whole would free nothing.
        if self.cut < entries.end() {
            budget.words = budget.words.min((entries.replaced(self.cut) / 3 * 2).into());
        }
        Options { budget, focus: self.focus, left_from: self.left_from, ..Options::new(self.cut) }
    }

    /// The request for each model that may be asked. Nothing is sent.
    pub async fn candidates(
        &self,
        session: &Session,
        models: &Models,
        now_ms: u64,
        ctx: &dyn Context,
    ) -> Vec<Candidate<NotesRequest>> {
        let pack = |summariser: Result<Summariser, Failure>| {
            let summariser = summariser?;
            if !self.is_manual {
                models.cooldowns.check(&summariser.model)?;
            }
            let cache = PromptCache::of(&summariser.model, &session.branch().recording, now_ms);
            let prompt = models.cached_prompt(&summariser.model).filter(|_| cache.is_surely_warm());
            self.request(&session.branch(), &summariser.model, prompt).map(|request| (summariser, request))
        };
        Summariser::all(self.plan, ctx).await.into_iter().map(pack).collect()
    }

    fn request(&self, branch: &Branch, model: &Model, prompt: Option<CachedPrompt>) -> Result<NotesRequest, Failure> {
        let known = |figure: Option<u64>| figure.filter(|&figure| figure > 0).map(|figure| Reported(figure).into());
        let window = known(model.context_window).unwrap_or(self.measured.window.into());
        let too_small =
            RequestSize { window: model.context_window, ..RequestSize::default() }.fail(Category::ContextWindow);
        if model.kind == Kind::Classifier {
            let triage = Triage::new(&branch.history, branch, self.cut, self.focus, window);
            return triage.map(NotesRequest::Classify).map_err(|_| too_small);
        }
        let limits = Limits { window, output: known(model.max_tokens).unwrap_or(usize::MAX) };
        let packed = Writer::new(&branch.history, branch, &self.options(), limits).map_err(|_| too_small)?;
        let from_cache = prompt.and_then(|prompt| self.continuing(prompt, branch, &packed, limits));
        Ok(NotesRequest::Notes(packed.into(), from_cache.map(Box::new)))
    }

    /// `None` unless the prompt holds the whole span, and nothing that has been hidden since.
    fn continuing(&self, prompt: CachedPrompt, branch: &Branch, packed: &Writer, limits: Limits) -> Option<FromCache> {
        let (history, outlines) = (&branch.history, branch.history.outlines());
        let leaf = history.position(&prompt.leaf)?;
        let is_unchanged =
            history.context().compaction.max(history.edits().last().map(|edit| edit.position)) <= Some(leaf);
        let fits = self.measured.size + INSTRUCTION <= self.measured.limit;
        if !is_unchanged || !fits || self.plan.asks_once {
            return None;
        }
        let is_outside =
            |&at: &usize| outlines[at].role == Some(Role::Assistant) || (at > leaf && outlines[at].tokens > 0);
        let reach = (leaf..outlines.len()).find(is_outside).unwrap_or(outlines.len());
        // The span is in the model's window already, even if a packed view of it would not fit one request.
        let whole = Limits { window: Reported(u64::MAX).into(), ..limits };
        let writer = match packed.requests() {
            1 => packed.clone(),
            _ => Writer::new(history, branch, &self.options(), whole).ok()?,
        };
        let has_images = history.kinds(history.context().first_kept..reach).images > 0;
        let instruction = writer.live_instruction(reach)?;
        Some(FromCache { instruction, writer, prompt, has_images, size: self.measured.size })
    }
}
