//! Gets new notes written: a chapter on what the last notes do not cover, then a merge if they have grown too long.

use std::collections::VecDeque;

use pi_session::tokens::{HELD_BACK, estimate};
use pi_session::{Entries, Role};

use super::answer::{self, Answer, Asked, Rejection, Sections};
use super::book::{Notebook, numbers, title};
use super::list::Proposed;
use super::merge::{self, Merge};
use super::prompt::{self, Brief};
use super::quotes::UsersWords;
use super::record::{Stretch, asides, stretches};
use super::section::TITLE_TOKENS;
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
/// Where the notes are full, a chapter makes room for itself at the cost of older ones, so it is kept to this.
const FULL_NOTES_PERCENT: usize = 30;
const MOST_MERGE_REQUESTS: usize = 2;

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
    /// The notes in force with what has been written so far, and the latter alone.
    book: Notebook,
    written: Notes,
    users_words: UsersWords,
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
    /// The merge that is due once the span is covered.
    merge: Option<Merge>,
    merge_requests: usize,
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
        let mut book = span.notebook(None);
        book.list.forget_struck();
        let (start, budget) = (span.reach(&book), options.budget.notes);
        let focus = quoted(&clip(&clean(options.focus.trim()), room / 8));
        let asides = asides(span, start, room / 6);
        let (shown_budget, earlier) = (budget.min(room / 3), size(&book, budget));
        let free = room - estimate(&focus) - estimate(&asides).min(room / 4);
        let mut stretches = stretches(span, &book, free - earlier.min(shown_budget), free - shown_budget);

        let unused = budget.saturating_sub(size(&book, budget)).max(budget * FULL_NOTES_PERCENT / 100);
        let longest_answer = (answer_room * 2 / 3).min(budget / 2).min(unused);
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
            book,
            written: Notes::default(),
            users_words: UsersWords::of(history, span.start..history.len(), &span.corrections),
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
            merge: None,
            merge_requests: 0,
        })
    }

    /// The number of requests still to send, without a merge that is not yet known to be needed.
    pub fn requests(&self) -> usize {
        self.stretches.len().max(1)
    }

    /// The estimated input of those requests together.
    pub fn input_tokens(&self) -> usize {
        let mut notes = size(&self.book, self.budget);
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
        let merged = self.merge.as_ref().map_or(0, |merge| merge.tokens);
        self.stretches.iter().map(|stretch| stretch.allowance).sum::<usize>() + merged
    }

    /// The request to send now.
    pub fn request(&self) -> Request {
        let user = match (self.stretches.front(), &self.merge) {
            (Some(stretch), _) => {
                let asides = if self.stretches.len() == 1 { &self.asides } else { "" };
                let (notes, task) = (self.shown_notes(), self.task(stretch.allowance));
                format!("{notes}<record>\n{}</record>\n\n{asides}{task}", stretch.record)
            }
            (None, Some(Merge { chapters, tokens })) => {
                let parts = self.book.chapters[chapters.clone()].iter();
                parts.map(|it| format!("<notes>\n{}\n</notes>\n\n", it.text)).collect::<String>()
                    + &prompt::merge(*tokens)
            }
            (None, None) => String::new(),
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

    /// Takes the text of the reply. `None` means that there is another request. After a rejection it is the same.
    pub fn answer(&mut self, text: &str) -> Result<Option<Notes>, Rejection> {
        match self.stretches.front() {
            Some(stretch) => {
                let (instruction, through) = (self.task(stretch.allowance), stretch.through.clone());
                let known = self.book.chapters.iter().map(|it| &*it.text).chain([&*instruction]).collect();
                match answer::read(text, &Asked { known, record_tokens: stretch.tokens, replaces: self.replaces })? {
                    Answer::Chapter(sections) => self.take_chapter(sections, through, &instruction),
                    Answer::Other(text) => {
                        self.written.unheaded = text;
                        return Err(Rejection::NoChapter);
                    }
                }
            }
            None => self.take_merged(text),
        }
        // What is measured is an estimate, and the headings need room too.
        let excess = size(&self.book, self.budget).saturating_sub(self.budget * 19 / 20);
        let is_due = self.stretches.is_empty() && excess > 0 && self.merge_requests < MOST_MERGE_REQUESTS;
        let merge = is_due.then(|| merge::choose(&self.book.chapters, excess, self.budget, self.room)).flatten();
        self.merge = merge.map(|merge| Merge { tokens: merge.tokens.min(self.longest_answer), ..merge });
        Ok((self.stretches.is_empty() && self.merge.is_none()).then(|| self.written.clone()))
    }

    /// What has been written so far, for when a request has failed. It quotes a last answer that was no chapter.
    pub fn so_far(&self) -> Option<Notes> {
        (self.written != Notes::default()).then(|| self.written.clone())
    }

    /// Whether [`so_far`](Self::so_far) covers the whole span, so that only a merge is left.
    pub fn is_complete(&self) -> bool {
        self.stretches.is_empty()
    }

    fn take_chapter(&mut self, sections: Sections, through: String, instruction: &str) {
        let Sections { chapter: mut text, lessons, wishes, struck, state, next_steps } = sections;
        let (proposed, mut new) =
            (Proposed { wishes: &wishes, lessons: &lessons, struck: &struck, instruction }, Notes::default());
        let unlisted = self.book.list.admit(&proposed, &self.users_words, self.budget, &mut new);
        text.extend((!unlisted.is_empty()).then(|| format!("\n#### More lessons\n- {}", unlisted.join("\n- "))));
        let part = self.book.parts() + 1;
        new.chapters.push(Chapter { text, through, parts: Some((part, part)), ..Chapter::default() });
        (new.state, new.next_steps) = (state, next_steps);
        self.book.list.add(&new, |id| self.users_words.position(id), 0);
        self.book.add_chapters(&new);

        self.written.chapters.append(&mut new.chapters);
        self.written.items.append(&mut new.items);
        self.written.struck.append(&mut new.struck);
        // What an earlier request said of the present is not about the end of this chapter.
        (self.written.state, self.written.next_steps) = (new.state, new.next_steps);
        self.written.unheaded.clear();
        self.stretches.pop_front();
        self.live = None;
    }

    /// A bad merge leaves the chapters as they were, and no other is tried.
    fn take_merged(&mut self, text: &str) {
        let text = answer::merged(text);
        let Some(merge) = self.merge.take().filter(|merge| merge.accepts(&self.book.chapters, &text)) else {
            return self.merge_requests = MOST_MERGE_REQUESTS;
        };
        let sources = &self.book.chapters[merge.chapters.clone()];
        let (first, last) = (&sources[0], &sources[sources.len() - 1]);
        let chapter = Chapter {
            text,
            through: last.through.clone(),
            is_foreign: false,
            parts: Some((numbers(first).0, numbers(last).1)),
            merges: sources.iter().map(|chapter| chapter.merges).max().unwrap_or(0) + 1,
        };
        self.book.chapters.splice(merge.chapters, [chapter.clone()]);
        self.written.chapters.push(chapter);
        self.merge_requests += 1;
    }

    fn task(&self, tokens: usize) -> String {
        prompt::chapter(&Brief {
            tokens,
            has_earlier_notes: !self.book.chapters.is_empty(),
            has_list: !self.book.list.is_empty(),
            are_words_kept: self.are_words_kept,
            focus: &self.focus,
        })
    }

    /// What the answer may strike or replace has the first claim on the room.
    fn shown_notes(&self) -> String {
        let Notebook { chapters, list, state, next_steps, .. } = &self.book;
        if chapters.is_empty() {
            return String::new();
        }
        let wishes = list.wishes_section(self.shown_budget).text;
        let listed =
            wishes.lines().skip(1).flat_map(|line| [line, "\n"]).collect::<String>() + &list.lessons(self.shown_budget);
        let now = [("Standing list", listed.trim_end()), ("State", &state.text), ("Next steps", &next_steps.text)];
        let now: String =
            now.iter().filter(|it| !it.1.is_empty()).map(|(title, text)| format!("### {title}\n{text}\n")).collect();
        let now = clip(&now, self.shown_budget);
        let chapters: String = chapters.iter().map(|it| format!("### {}\n{}\n", title(it), it.text)).collect();
        format!("<notes>\n{}{now}</notes>\n\n", clip(&chapters, self.shown_budget.saturating_sub(estimate(&now))))
    }
}

/// What the notes would take in a checkpoint, without the chapters that can no longer be merged.
fn size(book: &Notebook, budget: usize) -> usize {
    let chapters = book.chapters.iter().filter(|chapter| chapter.merges < merge::MOST_MERGES);
    let chapters: usize = chapters.map(|chapter| estimate(&chapter.text) + TITLE_TOKENS).sum();
    chapters + book.list.wishes_section(budget).tokens + book.list.lessons_tokens(budget) + book.present_tokens()
}
