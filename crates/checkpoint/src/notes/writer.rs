//! Gets new notes written: a chapter on what the last notes do not cover, then a merge if they have grown too long.

use std::collections::VecDeque;

use pi_session::tokens::{HELD_BACK, estimate};
use pi_session::{Entries, Role};

use super::answer::{self, Rejection};
use super::prompt::{self, Brief};
use super::record::{Stretch, asides, stretches};
use crate::history::History;
use crate::ledger::conversation::Conversation;
use crate::ledger::pins;
use crate::options::Options;
use crate::span::Span;
use crate::stored::{Chapter, Notes};
use crate::text::{clean, clip, quoted};

/// What a request leaves free for the answer and the thinking before it, if the window allows.
const ANSWER_TOKENS: usize = 16_000;
/// With less room than this for the record, the requests would never end.
const LEAST_ROOM: usize = 500;
/// A chapter may take this much, and one token more for so many of the record, up to a limit.
const LEAST_CHAPTER_TOKENS: usize = 800;
const RECORD_TOKENS_PER_TOKEN: usize = 8;
const MOST_CHAPTER_TOKENS: usize = 4800;
const MOST_MERGES: usize = 2;

/// The summariser's limits, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Its context window. Each request leaves room for the answer and for what Pi holds back.
    pub window: usize,
    /// The most that it can write. The notes are asked to stay well below it.
    pub output: usize,
}

/// One request to the summariser. It needs no cap on the answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The system prompt.
    pub system: &'static str,
    /// The only message.
    pub user: String,
}

/// Notes in the making. It owns all that it needs, so the branch may grow meanwhile.
#[derive(Clone, Debug)]
pub struct Writer {
    notes: Notes,
    /// The stretches that are still to be covered, one for each request.
    stretches: VecDeque<Stretch>,
    /// What the user said outside the span that bears on it. It goes with the last stretch.
    asides: String,
    focus: String,
    are_words_kept: bool,
    /// The most that the notes may take in a checkpoint, and in a request.
    budget: usize,
    shown_budget: usize,
    /// The room for a request's text, and the most that an answer is asked to be.
    room: usize,
    longest_answer: usize,
    /// The size of what the notes replace.
    replaces: usize,
    /// The cut and the replies after it, while the conversation's own prompt holds all that is to be covered.
    live: Option<(usize, Vec<usize>)>,
    merges: usize,
    has_written: bool,
}

impl Writer {
    /// Reads the span from where the notes in force end up to the cut. New notes in `options` are not used.
    pub fn new(history: &History, entries: &dyn Entries, options: &Options, limits: Limits) -> Result<Self, Rejection> {
        let span = &Span::new(history, entries, options);
        let usable = limits.window.saturating_sub(HELD_BACK as usize);
        let answer_room = ANSWER_TOKENS.min(usable / 3).min(limits.output);
        // Our estimate may be a seventh too low.
        let room = ((usable - answer_room) / 7 * 6).saturating_sub(prompt::tokens());
        if room < LEAST_ROOM {
            return Err(Rejection::WindowTooSmall);
        }
        let mut notes = span.notes(None).unwrap_or_default();
        notes.unheaded.clear();
        let (start, budget) = (span.reach(Some(&notes)), options.budget.notes);
        let focus = quoted(&clip(&clean(options.focus.trim()), room / 8));
        let asides = asides(span, start, room / 6);
        let (shown_budget, earlier) = (budget.min(room / 3), size(&notes));
        let free = room - estimate(&focus) - estimate(&asides).min(room / 4);
        let mut stretches = stretches(span, &notes, free - earlier.min(shown_budget), free - shown_budget);

        let longest_answer = (answer_room * 2 / 3).min(budget * 3 / 5);
        let replaces = history.tokens(start..span.cut) + earlier;
        let share = (budget / stretches.len()).max(LEAST_CHAPTER_TOKENS).min(longest_answer).min(replaces / 2);
        for stretch in &mut stretches {
            let wanted = LEAST_CHAPTER_TOKENS + stretch.tokens / RECORD_TOKENS_PER_TOKEN;
            stretch.allowance = wanted.min(MOST_CHAPTER_TOKENS).min(share);
        }
        let pinned = pins::pinned(&history.pins()).tokens + pins::corrected(&span.corrections).tokens;
        let words = Conversation::new(span, options.budget.words.saturating_sub(pinned)).user_messages;
        let is_live = !span.is_left && history.tokens(start..history.context().first_kept) == 0;
        let replies = (span.cut..history.len()).filter(|&at| history.outlines()[at].role == Some(Role::Assistant));
        Ok(Self {
            notes,
            stretches,
            asides,
            focus,
            are_words_kept: words.clipped + words.left == 0,
            budget,
            shown_budget,
            room,
            longest_answer,
            replaces,
            live: is_live.then(|| (span.cut, replies.collect())),
            merges: 0,
            has_written: false,
        })
    }

    /// The number of requests still to send, without a merge that is not yet known to be needed.
    pub fn requests(&self) -> usize {
        self.stretches.len().max(1)
    }

    /// The estimated input of those requests together.
    pub fn input_tokens(&self) -> usize {
        let mut notes = size(&self.notes);
        let each = self.stretches.iter().map(|stretch| {
            let input = prompt::tokens() + estimate(&self.focus) + notes.min(self.shown_budget) + stretch.tokens;
            notes += stretch.allowance;
            input
        });
        let chapters: usize = each.sum();
        if self.stretches.is_empty() { prompt::tokens() + notes } else { chapters + estimate(&self.asides) }
    }

    /// The output that they ask for, without thinking.
    pub fn output_tokens(&self) -> usize {
        let merged = self.merge().filter(|_| self.stretches.is_empty()).map_or(0, |(_, tokens)| tokens);
        self.stretches.iter().map(|stretch| stretch.allowance).sum::<usize>() + merged
    }

    /// The request to send now.
    pub fn request(&self) -> Request {
        let user = match (self.stretches.front(), self.merge()) {
            (Some(stretch), _) => {
                let asides = if self.stretches.len() == 1 { &self.asides } else { "" };
                let (notes, task) = (self.shown_notes(), self.task(stretch.allowance));
                format!("{notes}<record>\n{}</record>\n\n{asides}{task}", stretch.record)
            }
            (None, merge) => {
                let (count, tokens) = merge.unwrap_or_default();
                let parts = self.notes.chapters[..count].iter().map(|it| format!("<notes>\n{}\n</notes>\n\n", it.text));
                parts.collect::<String>() + &prompt::merge(tokens)
            }
        };
        Request { system: prompt::SYSTEM, user }
    }

    /// In place of the first request: what to append to the conversation's own prompt, which holds the entries
    /// before the position `reach`. It has no session text but the focus.
    ///
    /// `None` if that prompt lacks some of the span, or if one request will not do.
    pub fn live_instruction(&self, reach: usize) -> Option<String> {
        let (_, replies) = self.live.as_ref().filter(|(cut, _)| reach >= *cut && self.stretches.len() == 1)?;
        let tail = match replies.iter().filter(|&&at| at < reach).count() {
            0 => String::new(),
            count => format!(" Your last {count} messages and their results stay in view, so they need only a line."),
        };
        Some(format!("{}{tail}\n\n{}", prompt::LIVE, self.task(self.stretches[0].allowance)))
    }

    /// Takes the text of the reply. `None` means that there is another request. A rejection changes nothing.
    pub fn answer(&mut self, text: &str) -> Result<Option<Notes>, Rejection> {
        let Some(stretch) = self.stretches.front() else { return Ok(self.take_merged(text)) };
        let answer = answer::read(text, self.replaces)?;
        self.has_written = true;
        self.live = None;
        if !answer.is_headed {
            // The chapters must follow one another, so what is left is offered again with this stretch.
            self.notes.unheaded = answer.chapter;
            return Ok(Some(self.notes.clone()));
        }
        self.notes.chapters.push(Chapter { text: answer.chapter, through: stretch.through.clone(), is_foreign: false });
        (self.notes.state, self.notes.next_steps) = (answer.state, answer.next_steps);
        if !answer.wishes.is_empty() {
            self.notes.wishes = answer.wishes;
        }
        self.stretches.pop_front();
        Ok(self.finished())
    }

    /// What has been written so far, for when a later request cannot be sent.
    pub fn so_far(&self) -> Option<Notes> {
        self.has_written.then(|| self.notes.clone())
    }

    fn finished(&self) -> Option<Notes> {
        (self.stretches.is_empty() && self.merge().is_none()).then(|| self.notes.clone())
    }

    /// How many of the oldest chapters to merge, and to what size, if the notes are too long.
    fn merge(&self) -> Option<(usize, usize)> {
        // The titles and the facts beside claims need room too.
        if size(&self.notes) <= self.budget * 19 / 20 || self.merges == MOST_MERGES {
            return None;
        }
        // Enough is freed for a few more chapters, since each rewriting loses something.
        let excess = size(&self.notes) - self.budget * 7 / 10;
        let (mut count, mut total) = (0, 0);
        for chapter in &self.notes.chapters[..self.notes.chapters.len().saturating_sub(1)] {
            if total >= 2 * excess || total + estimate(&chapter.text) > self.room {
                break;
            }
            (count, total) = (count + 1, total + estimate(&chapter.text));
        }
        (total > 0).then(|| (count, total.saturating_sub(excess).max(total / 3).min(self.longest_answer)))
    }

    /// A bad merge leaves the chapters as they were.
    fn take_merged(&mut self, text: &str) -> Option<Notes> {
        let (count, _) = self.merge().unwrap_or_default();
        let replaced: usize = self.notes.chapters[..count].iter().map(|chapter| estimate(&chapter.text)).sum();
        match answer::read(text, replaced) {
            Ok(answer) if count > 0 && answer.is_headed && estimate(&answer.chapter) >= replaced / 10 => {
                let through = self.notes.chapters[count - 1].through.clone();
                self.notes.chapters.splice(..count, [Chapter { text: answer.chapter, through, is_foreign: false }]);
                self.merges += 1;
            }
            _ => self.merges = MOST_MERGES,
        }
        self.finished()
    }

    fn task(&self, tokens: usize) -> String {
        let has_earlier_notes = self.notes.texts().next().is_some();
        prompt::chapter(&Brief { tokens, has_earlier_notes, are_words_kept: self.are_words_kept, focus: &self.focus })
    }

    /// The part about now is rewritten, so it has the first claim on the room.
    fn shown_notes(&self) -> String {
        let Notes { chapters, wishes, state, next_steps, .. } = &self.notes;
        let now = [("Wishes", wishes), ("State", state), ("Next steps", next_steps)];
        let now: String =
            now.iter().filter(|it| !it.1.is_empty()).map(|(title, text)| format!("#### {title}\n{text}\n")).collect();
        let now = clip(&now, self.shown_budget);
        let chapters: String = chapters.iter().flat_map(|chapter| [&chapter.text, "\n"]).collect();
        let chapters = clip(&chapters, self.shown_budget.saturating_sub(estimate(&now)));
        if self.notes.texts().next().is_none() {
            String::new()
        } else {
            format!("<notes>\n{chapters}{now}</notes>\n\n")
        }
    }
}

fn size(notes: &Notes) -> usize {
    notes.texts().map(estimate).sum()
}
