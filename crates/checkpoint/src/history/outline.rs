//! Each entry's role and size.

use pi_session::{Amounts, Block, Entry, Message, Role};

use crate::stored::Kinds;

/// One entry in brief.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Pi's id for it.
    pub id: String,
    /// Who it is from, if it is a message.
    pub role: Option<Role>,
    /// Whether the kept tail may start here: at a message, and never between a tool call and its result.
    pub can_cut: bool,
    /// Whether it is a finished reply that calls no tool.
    pub ends_turn: bool,
    /// Whether a context edit, ours or not, replaces or omits it.
    pub edited: bool,
    /// The call that a tool result answers.
    pub tool_call_id: String,
    /// The message's Unix time in milliseconds.
    pub timestamp: Option<u64>,
    /// Its estimated size, with context edits applied. Compactions and system messages count in [`Context`](crate::Context) instead.
    pub tokens: usize,
    /// The context size that the provider reported with this reply.
    pub reported_tokens: Option<usize>,
    /// What its model call cost, in dollars: a reply's, a summary's, a tool's own, or that of a `usage` entry.
    pub cost: f64,
    /// The tokens that were billed for that call.
    pub billed: Amounts<u32>,
    /// The position of the last context edit of it that is not ours.
    pub(crate) hidden_by: Option<usize>,
    /// Its thinking, tool calls and images, in tokens.
    pub(super) shares: [u32; 3],
}

impl Outline {
    pub(super) fn of(entry: &Entry) -> Self {
        let (cost, billed) = entry.usage.as_ref().map(|usage| (usage.total_cost, usage.tokens)).unwrap_or_default();
        Self { id: entry.id.clone(), cost, billed, ..Self::default() }
    }

    /// The size of its tool calls.
    pub(crate) fn call_tokens(&self) -> usize {
        self.shares[1] as usize
    }

    pub(super) fn weigh(&mut self, message: &Message) {
        (self.tokens, self.shares) = (0, [0; 3]);
        if message.excluded {
            return;
        }
        self.tokens = message.frame_tokens();
        for block in &message.content {
            let tokens = block.tokens();
            self.tokens += tokens;
            match block {
                Block::Text(_) => {}
                Block::Thinking { .. } => self.shares[0] += tokens as u32,
                Block::ToolCall(_) => self.shares[1] += tokens as u32,
                Block::Image { .. } => self.shares[2] += tokens as u32,
            }
        }
    }
}

impl Kinds {
    pub(super) fn of<'a>(outlines: impl Iterator<Item = &'a Outline>) -> Self {
        let mut kinds = Self::default();
        for outline in outlines {
            let [thinking, calls, images] = outline.shares.map(|tokens| tokens as usize);
            kinds.thinking += thinking;
            kinds.tool_calls += calls;
            kinds.images += images;
            *match outline.role {
                Some(Role::User) => &mut kinds.user,
                Some(Role::Assistant) => &mut kinds.assistant,
                Some(Role::ToolResult | Role::Bash) => &mut kinds.tool_results,
                Some(Role::BranchSummary | Role::CompactionSummary) => &mut kinds.summaries,
                _ => &mut kinds.other,
            } += outline.tokens - thinking - calls - images;
        }
        kinds
    }
}
