//! What a checkpoint is to cover, and that span packed for each model that may be asked.

use checkpoint::Options;
use checkpoint::classifier::Triage;
use checkpoint::notes::{Limits, Writer};
use pi_common::host::Context;
use pi_common::models::{Kind, Model};
use pi_session::Role;
use schedule::{Reported, Room};

use super::work::{FromCache, Work};
use crate::config::Plan;
use crate::models::{CachedPrompt, Candidate, Category, Failure, Models, RequestSize, Summariser};
use crate::session::{Branch, Session};
use crate::timing::budget;

/// The instruction that follows a cached prompt takes less than this.
const INSTRUCTION: Reported = Reported(1_000);

pub struct Order<'a> {
    pub plan: &'a Plan,
    pub focus: &'a str,
    pub room: &'a Room,
    pub cut: usize,
    /// For the summary of a branch that is left: its first entry.
    pub left_from: Option<usize>,
    /// The user asked for it, so a resting model is tried too.
    pub is_manual: bool,
}

impl Order<'_> {
    /// For a digest.
    pub fn options(&self) -> Options<'_> {
        let (mut budget, context) = (budget(self.room), self.room.context());
        // Where the span is mostly the user's own pastes, keeping them all whole would free nothing.
        if self.cut < context.end() {
            budget.words = budget.words.min((context.replaced(self.cut) / 3 * 2).into());
        }
        Options { budget, focus: self.focus, left_from: self.left_from, ..Options::new(self.cut) }
    }

    /// The work for each model that may be asked. Nothing is sent.
    pub async fn candidates(&self, session: &Session, models: &Models, ctx: &dyn Context) -> Vec<Candidate<Work>> {
        let pack = |summariser: Result<Summariser, Failure>| {
            let summariser = summariser?;
            if !self.is_manual {
                models.rests.check(&summariser.model)?;
            }
            let prompt = models.cached_prompt(&summariser.model);
            self.work(&session.branch(), &summariser.model, prompt).map(|work| (summariser, work))
        };
        Summariser::all(self.plan, ctx).await.into_iter().map(pack).collect()
    }

    fn work(&self, branch: &Branch, model: &Model, prompt: Option<CachedPrompt>) -> Result<Work, Failure> {
        let known = |figure: Option<u64>| figure.filter(|&figure| figure > 0).map(|figure| Reported(figure).into());
        let window = known(model.context_window).unwrap_or(self.room.window.into());
        let too_small =
            RequestSize { window: model.context_window, ..RequestSize::default() }.fail(Category::ContextWindow);
        if model.kind == Kind::Classifier {
            let triage = Triage::new(&branch.history, branch, self.cut, self.focus, window);
            return triage.map(Work::Classify).map_err(|_| too_small);
        }
        let limits = Limits { window, output: known(model.max_tokens).unwrap_or(usize::MAX) };
        let packed = Writer::new(&branch.history, branch, &self.options(), limits).map_err(|_| too_small)?;
        let from_cache = prompt.and_then(|prompt| self.continuing(prompt, branch, &packed, limits));
        Ok(Work::Notes(packed.into(), from_cache.map(Box::new)))
    }

    /// `None` unless the prompt holds the whole span, and nothing that has been hidden since.
    fn continuing(&self, prompt: CachedPrompt, branch: &Branch, packed: &Writer, limits: Limits) -> Option<FromCache> {
        let (history, outlines) = (&branch.history, branch.history.outlines());
        let leaf = history.position(&prompt.leaf)?;
        let is_unchanged =
            history.context().compaction.max(history.edits().last().map(|edit| edit.position)) <= Some(leaf);
        let fits = self.room.size + INSTRUCTION <= self.room.limit;
        if !is_unchanged || !fits || self.plan.asks_once || self.room.situation.is_cache_cold {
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
        Some(FromCache { instruction: writer.live_instruction(reach)?, writer, prompt, size: self.room.size })
    }
}
