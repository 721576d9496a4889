//! The user's words, whole, and where no notes reach, how the assistant closed each request.

use std::collections::BTreeMap;

use pi_session::Role;
use rustc_hash::FxHashSet;

use crate::corrections::{ANSWER, CLAIMED, LEFT_BRANCH, RELAYED, SAID, USER};
use crate::facts::speech::{Source, Speech};
use crate::section::{Room, Section, cost};
use crate::shrink;
use crate::span::Span;
use crate::stored::Kept;
use crate::text::{clean_ends, counted, fair_cap, quoted, shorten, tail_within};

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

/// The items of the section, by the position of their entries.
pub struct Conversation {
    items: BTreeMap<usize, String>,
    omission: String,
    pub user_messages: Kept,
}

impl Conversation {
    /// What the user and extensions said, within `budget`.
    pub fn new(span: &Span, budget: usize) -> Self {
        let mut conversation = Self { items: BTreeMap::new(), omission: String::new(), user_messages: Kept::default() };
        let mut room = Room::under(HEADING, budget.saturating_sub(OMISSION_TOKENS));
        let speeches = conversation.newest_of_each(span);
        let size =
            |speech: &Speech| speech.tokens.min(most_of(speech)) + speech.text.matches('\n').count() + ITEM_TOKENS;
        // The latest request is the one that is being worked on.
        let latest = speeches.iter().position(|(at, _)| span.facts.is_request(*at));
        let others = speeches.iter().enumerate().filter(|(index, _)| Some(*index) != latest).map(|(_, it)| size(it.1));
        let latest_cap = fair_cap(speeches.iter().map(|it| size(it.1)), room.left()).max(room.left() / 2);
        let latest_size = latest.map_or(0, |index| size(speeches[index].1).min(latest_cap));
        let cap = fair_cap(others, room.left().saturating_sub(latest_size)).max(LEAST_TOKENS + ITEM_TOKENS);
        let mut left = Vec::new();
        for (index, &(position, speech)) in speeches.iter().enumerate() {
            let cap = if Some(index) == latest { latest_cap } else { cap };
            let item = left.is_empty().then(|| spoken(span, position, speech, cap.min(room.left())));
            let count = usize::from(speech.is_users());
            match item {
                Some((item, _)) if item.is_empty() => conversation.user_messages.left += count,
                Some((item, is_whole)) if room.take(cost(&item)) => {
                    conversation.user_messages.whole += count * usize::from(is_whole);
                    conversation.user_messages.clipped += count * usize::from(!is_whole);
                    conversation.items.insert(position, item);
                }
                _ => {
                    conversation.user_messages.left += count;
                    left.push(position);
                }
            }
        }
        if let (Some(&last), Some(&first)) = (left.first(), left.last()) {
            let (count, first, last) =
                (counted(left.len(), "earlier message"), span.reference(first), span.reference(last));
            conversation.omission = format!("({count} left to recall:{first} to{last})");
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
                let speaker = if message.role == Role::BranchSummary { LEFT_BRANCH } else { CLAIMED };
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

    /// Newest first, without what is said again later.
    fn newest_of_each<'a>(&mut self, span: &Span<'a>) -> Vec<(usize, &'a Speech)> {
        let mut seen = FxHashSet::default();
        let is_news = |(_, speech): &(usize, &'a Speech)| match &speech.source {
            // Extensions repeat their notices, and keep from the user those that only steer the model.
            Source::Extension { custom_type, is_displayed } => *is_displayed && seen.insert((true, custom_type)),
            _ if speech.text.is_empty() => speech.images > 0,
            _ if speech.tokens <= SHORT_REPLY_TOKENS || speech.images > 0 => true,
            _ => {
                let is_new = seen.insert((!speech.is_users(), &speech.text));
                self.user_messages.whole += usize::from(!is_new && speech.is_users());
                is_new
            }
        };
        span.speeches().rev().filter(is_news).collect()
    }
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
    let (item, _) = item(span, at, SAID, &asked, OPTIONS_TOKENS, false);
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
