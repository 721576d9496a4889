//! The user's words, whole, and where no notes reach, how the assistant closed each request.

use std::collections::BTreeMap;

use pi_session::Role;
use rustc_hash::FxHashSet;

use crate::corrections::{ANSWER, LEFT_BRANCH, RELAYED, SAID, USER};
use crate::facts::speech::{Source, Speech};
use crate::section::{Room, Section, cost};
use crate::shrink;
use crate::span::Span;
use crate::stored::Kept;
use crate::text::{clean_ends, counted, fair_cap, quoted, shorten, tail_within};
use crate::words::letters;

const HEADING: &str = "The conversation so far (oldest first; the user's later words override earlier ones)";
/// No message is shrunk to less. If even that is too much, the oldest go to recall.
const LEAST_TOKENS: usize = 80;
/// For a bullet, a speaker and a reference.
const ITEM_TOKENS: usize = 24;
/// For the line that counts the messages left out.
const OMISSION_TOKENS: usize = 40;
/// A reply of up to this size says little without what it answers.
const SHORT_REPLY_TOKENS: usize = 16;
/// How much of the end of a message holds its question, and how much a list of options.
const QUESTION_TOKENS: usize = 70;
const OPTIONS_TOKENS: usize = 400;
const OPTION_BYTES: usize = 200;
/// A list may be this many replies back, and is looked for in this much of each end.
const OPTIONS_DISTANCE: usize = 3;
const REPLY_BYTES: usize = 4096;
const ASSENT_TOKENS: usize = 4;
/// The most that is kept of an extension's own message.
const NOTICE_TOKENS: usize = 400;
/// A shorter reply in the middle of a turn only announces the next step.
const REPORT_TOKENS: usize = 24;

/// A message with its position.
type Spoken<'a> = (usize, &'a Speech);

/// The items of the section, by the position of their entries.
pub struct Conversation {
    items: BTreeMap<usize, String>,
    omission: String,
    pub user_messages: Kept,
}

impl Conversation {
    /// What the user and extensions said, within `budget`. The user's own words have the first claim on it.
    pub fn new(span: &Span, budget: usize) -> Self {
        let mut conversation = Self { items: BTreeMap::new(), omission: String::new(), user_messages: Kept::default() };
        let mut room = Room::under(HEADING, budget.saturating_sub(OMISSION_TOKENS));
        let (speeches, mut left) = conversation.newest_of_each(span);
        let (users, mut others): (Vec<Spoken>, Vec<Spoken>) =
            speeches.iter().partition(|(_, speech)| speech.is_users());
        // The request that is being worked on needs some room, whoever sent it.
        let latest = speeches.iter().find(|(at, _)| span.facts.is_request(*at));
        if let Some(index) = others.iter().position(|it| Some(it.0) == latest.map(|it| it.0)) {
            let spare = room.left().saturating_sub(users.iter().map(|it| size(it.1)).sum());
            let cap = (spare / 2).max(room.left() / 8);
            left.extend(conversation.fill(span, vec![others.remove(index)], cap, &mut room));
        }
        for group in [users, others] {
            left.extend(conversation.fill(span, group, usize::MAX, &mut room));
        }
        if let (Some(&first), Some(&last)) = (left.iter().min(), left.iter().max()) {
            let (count, first, last) = (counted(left.len(), "message"), span.reference(first), span.reference(last));
            conversation.omission = format!("({count} left to recall, between{first} and{last})");
        }
        for &(position, speech) in &speeches {
            if conversation.items.contains_key(&position)
                && let Some((at, item)) = question(span, position, speech)
                && room.take(cost(&item))
            {
                conversation.items.insert(at, item);
            }
        }
        conversation
    }

    /// Adds the assistant's own accounts from `reach` on, within `budget`.
    pub fn add_outcomes(&mut self, span: &Span, reach: usize, budget: usize) {
        let (closings, reports) = accounts(span, reach);
        let size = |at: &usize| span.facts.0[*at].text_tokens * 11 / 10 + ITEM_TOKENS;
        let mut room = Room::under(HEADING, budget);
        for positions in [closings, reports] {
            let cap = fair_cap(positions.iter().map(size), room.left()).max(LEAST_TOKENS + ITEM_TOKENS);
            for position in positions {
                let Some(message) = span.open(position).filter(|_| room.left() > ITEM_TOKENS) else { continue };
                let speaker = if message.role == Role::BranchSummary { LEFT_BRANCH } else { SAID };
                let (item, _) = item(span, position, speaker, message.text().trim(), cap.min(room.left()), false);
                let question = self.items.get(&position).map_or(0, |question| cost(question));
                if cost(&item) > question && room.take(cost(&item) - question) {
                    self.items.insert(position, item);
                }
            }
        }
    }

    pub fn section(self) -> Section {
        Section::whole(HEADING, [self.omission].into_iter().chain(self.items.into_values()))
    }

    /// Adds messages, given newest first, each within `most` tokens. Gives the positions of those left out.
    fn fill(&mut self, span: &Span, mut speeches: Vec<Spoken>, most: usize, room: &mut Room) -> Vec<usize> {
        let latest = speeches.iter().find(|(at, _)| span.facts.is_request(*at)).copied();
        let is_latest = |position: usize| latest.is_some_and(|(at, _)| at == position);
        let latest_cap = fair_cap(speeches.iter().map(|it| size(it.1)), room.left()).max(room.left() / 2);
        let latest_size = latest.map_or(0, |(_, speech)| size(speech).min(latest_cap));
        let others = speeches.iter().filter(|(at, _)| !is_latest(*at)).map(|it| size(it.1));
        let cap = fair_cap(others, room.left().saturating_sub(latest_size)).max(LEAST_TOKENS + ITEM_TOKENS);
        // The first message sets the task and its rules, so it is the last but one to go.
        if speeches.len() > 2 {
            speeches[1..].rotate_right(1);
        }
        let mut left = Vec::new();
        for (position, speech) in speeches {
            let cap = if is_latest(position) { latest_cap } else { cap }.min(most).min(room.left());
            let count = usize::from(speech.is_users());
            match left.is_empty().then(|| spoken(span, position, speech, cap)) {
                Some((item, _)) if item.is_empty() && cap > ITEM_TOKENS => self.user_messages.left += count,
                Some((item, is_whole)) if !item.is_empty() && room.take(cost(&item)) => {
                    self.user_messages.whole += count * usize::from(is_whole);
                    self.user_messages.clipped += count * usize::from(!is_whole);
                    self.items.insert(position, item);
                }
                _ => {
                    self.user_messages.left += count;
                    left.push(position);
                }
            }
        }
        left
    }

    /// Newest first, without what is said again later; and the positions of relayed messages that differ from a
    /// later one only in their numbers.
    fn newest_of_each<'a>(&mut self, span: &Span<'a>) -> (Vec<Spoken<'a>>, Vec<usize>) {
        let (mut seen, mut patterns, mut folded) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        let is_news = |(position, speech): &Spoken<'a>| match &speech.source {
            // Extensions repeat their notices, and keep from the user those that only steer the model.
            Source::Extension { custom_type, is_displayed } => *is_displayed && seen.insert((true, custom_type)),
            _ if speech.text.is_empty() || speech.images > 0 => speech.images > 0,
            Source::Relayed => {
                let is_new = patterns.insert(letters(&speech.text).replace(char::is_numeric, ""));
                folded.extend((!is_new).then_some(*position));
                is_new
            }
            _ if speech.tokens <= SHORT_REPLY_TOKENS => true,
            _ => {
                let is_new = seen.insert((false, &speech.text));
                self.user_messages.whole += usize::from(!is_new);
                is_new
            }
        };
        (span.speeches().rev().filter(is_news).collect(), folded)
    }
}

fn size(speech: &Speech) -> usize {
    speech.tokens.min(most_of(speech)) + speech.text.matches('\n').count() + ITEM_TOKENS
}

fn most_of(speech: &Speech) -> usize {
    if matches!(speech.source, Source::Extension { .. }) { NOTICE_TOKENS } else { usize::MAX / 2 }
}

fn spoken(span: &Span, position: usize, speech: &Speech, cap: usize) -> (String, bool) {
    let speaker = match speech.source {
        Source::Typed => USER,
        Source::Answer(_) => ANSWER,
        Source::Relayed | Source::Extension { .. } => RELAYED,
    };
    let text = match speech.images {
        0 => speech.text.clone(),
        images => format!("{} ({})", speech.text, counted(images, "image")),
    };
    let has_more = speech.is_clipped || speech.images > 0;
    let (item, is_whole) = item(span, position, speaker, text.trim(), cap.min(most_of(speech) + ITEM_TOKENS), has_more);
    (item, is_whole && !speech.is_clipped)
}

/// An item of about `cap` tokens, and whether it has all of the text. It is empty if the user removed it.
fn item(span: &Span, position: usize, speaker: &str, text: &str, cap: usize, has_more: bool) -> (String, bool) {
    let mut budget = cap.saturating_sub(ITEM_TOKENS);
    loop {
        let (kept, is_clipped) = shrink::with_errors(text, budget);
        let kept = quoted(&kept);
        // Quoting adds tokens, the more the shorter the lines are.
        if cost(&kept) > cap.saturating_sub(ITEM_TOKENS - 2) && budget > 0 {
            budget = (budget as u64 * cap.saturating_sub(ITEM_TOKENS) as u64 / cost(&kept) as u64) as usize;
            continue;
        }
        let corrected = span.corrections.apply(position, kept.clone());
        let reference = if is_clipped || has_more { span.reference(position) } else { String::new() };
        let item = if corrected.is_empty() {
            String::new()
        } else {
            format!("- {speaker}{}{reference}", corrected.trim_start())
        };
        return (item, !is_clipped && corrected == kept);
    }
}

/// What a short reply or an answer responds to, with its position.
fn question(span: &Span, position: usize, speech: &Speech) -> Option<(usize, String)> {
    let (at, asked) = match &speech.source {
        Source::Answer(asked) => (position.checked_sub(1)?, asked.clone()),
        Source::Typed if speech.tokens <= SHORT_REPLY_TOKENS => {
            options(span, position, &speech.text).or_else(|| last_words(span, position, speech))?
        }
        _ => return None,
    };
    let (item, _) = item(span, at, SAID, &asked, OPTIONS_TOKENS, asked.starts_with("[…]"));
    // Two answers in a row leave no place between them.
    (!item.is_empty() && span.facts.speech(at).is_none()).then_some((at, item))
}

/// The nearest numbered list that has every number in the reply.
fn options(span: &Span, position: usize, reply: &str) -> Option<(usize, String)> {
    let picks: Vec<u8> = reply.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|it| it.parse().ok()).collect();
    let number = |line: &str| line.trim_start_matches([' ', '*', '#']).split_once(['.', ')'])?.0.parse::<u8>().ok();
    let replies = (span.start..position).rev().filter(|&at| span.history.outlines()[at].ends_turn);
    replies.take(if picks.is_empty() { 0 } else { OPTIONS_DISTANCE }).find_map(|at| {
        let text = clean_ends(&span.open(at)?.text(), REPLY_BYTES).into_owned();
        let list: Vec<&str> = text.lines().filter(|line| number(line).is_some()).collect();
        let has_all = picks.iter().all(|pick| list.iter().any(|line| number(line) == Some(*pick)));
        has_all.then(|| (at, list.iter().fold("[…]".to_owned(), |all, line| all + "\n" + &shorten(line, OPTION_BYTES))))
    })
}

/// The end of the message before a reply, if that asks something or the reply only assents.
fn last_words(span: &Span, position: usize, reply: &Speech) -> Option<(usize, String)> {
    let outlines = span.history.outlines();
    let is_turn = |at: &usize| matches!(outlines[*at].role, Some(Role::User | Role::Assistant));
    let at = (span.start..position).rfind(is_turn).filter(|&at| outlines[at].ends_turn)?;
    let text = clean_ends(span.open(at)?.text().trim(), REPLY_BYTES).into_owned();
    let end = tail_within(&text, QUESTION_TOKENS);
    let is_assent = reply.text.split_whitespace().count() <= 2 && reply.tokens <= ASSENT_TOKENS;
    let whole_lines = end.split_once('\n').map_or(end, |(_, rest)| rest).trim_start();
    let words = if end.len() < text.len() { format!("[…] {whole_lines}") } else { end.to_owned() };
    (is_assent || end.contains(['?', '？', '؟'])).then_some((at, words))
}

/// The replies that close a request, and the longer ones on the way. Each list is newest first.
fn accounts(span: &Span, reach: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut closings, mut reports, mut is_closed) = (Vec::new(), Vec::new(), false);
    for position in (reach..span.cut).rev() {
        let (outline, tokens) = (&span.history.outlines()[position], span.facts.0[position].text_tokens);
        if span.facts.is_request(position) {
            is_closed = false;
        } else if tokens > 0 && (!is_closed || outline.ends_turn || outline.role == Some(Role::BranchSummary)) {
            closings.push(position);
            is_closed |= outline.role == Some(Role::Assistant);
        } else if tokens >= REPORT_TOKENS {
            reports.push(position);
        }
    }
    (closings, reports)
}
