//! The model calls of a session, in order.

use pi_session::{Body, Entry, Purpose, Usage};
use schedule::Reported;

/// A provider caches in blocks, so up to this much of a prompt is sent anew even when the cache holds.
const CACHE_BLOCK: Reported = Reported(2_048);

/// What a session paid for, taken in one entry at a time.
#[derive(Debug, Default)]
pub struct Recording {
    /// Calls before this Unix time in milliseconds do not count, as those that a fork copied from another session.
    pub began_ms: Option<u64>,
    /// The calls that are no steps of this branch: on branches that were left, and by subagents.
    pub aside: Vec<Usage>,
    /// Each with the position of its entry.
    marks: Vec<(usize, Mark)>,
    len: usize,
}

#[derive(Debug)]
enum Mark {
    Call(Usage),
    Compaction,
    Edit,
}

/// A call, with what the branch did before it.
pub(crate) struct Call<'a> {
    pub usage: &'a Usage,
    /// For a step of the conversation, the step before.
    pub previous: Option<&'a Usage>,
    /// Since the last step, or since Pi last kept the cache warm.
    pub idle_ms: Option<u64>,
    pub follows_compaction: bool,
    pub follows_edit: bool,
    pub is_paid_here: bool,
}

impl Recording {
    /// Adds the branch's next entry.
    pub fn push(&mut self, entry: &Entry) {
        let change = match entry.body {
            Body::Compaction(_) => Some(Mark::Compaction),
            Body::ContextEdit { .. } => Some(Mark::Edit),
            _ => None,
        };
        let call = entry.usage.as_deref().cloned().map(Mark::Call);
        self.marks.extend(call.into_iter().chain(change).map(|mark| (self.len, mark)));
        self.len += 1;
    }

    /// Forgets the branch's entries from `len` on.
    pub fn truncate(&mut self, len: usize) {
        self.marks.retain(|(position, _)| *position < len);
        self.len = self.len.min(len);
    }

    /// The size of each request of the conversation.
    pub fn sizes(&self) -> Vec<Reported> {
        self.calls().filter(Call::is_step).map(|call| prompt(call.usage)).collect()
    }

    /// The conversation's requests that count, on every branch.
    pub fn requests(&self) -> impl Iterator<Item = &Usage> {
        self.calls().chain(self.calls_aside()).filter(|call| call.is_step() && call.is_paid_here).map(|call| call.usage)
    }

    /// The number of compactions on the branch.
    pub fn compactions(&self) -> usize {
        self.marks.iter().filter(|(_, mark)| matches!(mark, Mark::Compaction)).count()
    }

    /// The branch's calls, in order.
    pub(crate) fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        let (mut previous, mut follows_compaction, mut follows_edit) = (None, false, false);
        let mut used_ms = None;
        self.marks.iter().filter_map(move |(_, mark)| {
            follows_compaction |= matches!(mark, Mark::Compaction);
            follows_edit |= matches!(mark, Mark::Edit);
            let Mark::Call(usage) = mark else { return None };
            let idle_ms = usage.time.zip(used_ms).map(|(now, then): (u64, u64)| now.saturating_sub(then));
            let call = Call { previous, idle_ms, follows_compaction, follows_edit, ..self.alone(usage) };
            if call.is_step() || call.warms_cache() {
                used_ms = usage.time;
            }
            if call.is_step() {
                (previous, follows_compaction, follows_edit) = (Some(usage), false, false);
            }
            Some(call)
        })
    }

    pub(crate) fn calls_aside(&self) -> impl Iterator<Item = Call<'_>> {
        self.aside.iter().map(|usage| self.alone(usage))
    }

    fn alone<'a>(&self, usage: &'a Usage) -> Call<'a> {
        let is_paid_here = usage.time.zip(self.began_ms).is_none_or(|(time, began)| time >= began);
        Call { usage, previous: None, idle_ms: None, follows_compaction: false, follows_edit: false, is_paid_here }
    }
}

impl Call<'_> {
    /// Whether it is a request of the conversation that the provider counted.
    pub fn is_step(&self) -> bool {
        self.usage.purpose == Purpose::Reply && prompt(self.usage) > Reported(0)
    }

    pub fn switches_model(&self) -> bool {
        self.previous
            .is_some_and(|previous| (&previous.provider, &previous.model) != (&self.usage.provider, &self.usage.model))
    }

    pub fn is_summary(&self) -> bool {
        match &self.usage.purpose {
            Purpose::Other(kind) => kind == "compaction",
            purpose => matches!(purpose, Purpose::Compaction | Purpose::BranchSummary),
        }
    }

    pub fn warms_cache(&self) -> bool {
        matches!(&self.usage.purpose, Purpose::Other(kind) if kind == "cache_warm")
    }

    /// What the step before had sent, if this one starts with it.
    pub fn repeated(&self) -> Option<Reported> {
        let previous = self.previous.filter(|_| !self.follows_compaction && !self.follows_edit)?;
        Some(prompt(previous).min(prompt(self.usage)))
    }

    /// The part of that which the cache did not serve.
    pub fn missed(&self) -> Reported {
        let missed = self.repeated().unwrap_or_default() - Reported(self.usage.tokens.cache_read.into());
        if missed > CACHE_BLOCK { missed } else { Reported(0) }
    }
}

/// All the input of a call.
pub(crate) fn prompt(usage: &Usage) -> Reported {
    Reported([usage.tokens.input, usage.tokens.cache_read, usage.tokens.cache_write].map(u64::from).iter().sum())
}
