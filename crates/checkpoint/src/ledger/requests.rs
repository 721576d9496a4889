//! The user's messages: the live request whole, the others in order.

use pi_session::Role;
use pi_session::tokens::estimate;
use rustc_hash::{FxHashMap, FxHashSet};

use super::section::{Room, Section, cost};
use super::{Fate, Span};
use crate::notes::speech::{Speech, gist, without_skill_body};
use crate::text::{clean, clip, counted, fair_cap, head, head_within, quoted};
use crate::vocabulary::hash;
use crate::words::each_word;

const EARLIER: &str = "The user's earlier messages (oldest first; a later one overrides an earlier one)";
/// When room is short, a message keeps this many characters of its start.
const BRIEF_CHARS: usize = 160;
/// A request and the messages that steered it while it ran, at most.
const MOST_LIVE: usize = 12;
/// After this many interruptions, an unfinished request counts as given up.
const MOST_INTERRUPTIONS: usize = 3;
/// For the line that counts the messages left out.
const OMISSION_TOKENS: usize = 40;
/// For a bullet and a reference.
const ITEM_TOKENS: usize = 20;

pub struct Requests<'a> {
    span: Span<'a>,
    earlier: Vec<(usize, &'a Speech)>,
    /// With their whole text.
    live: Vec<(usize, &'a Speech, String)>,
    /// Whether a reply has ended the turn of the live request.
    is_answered: bool,
    /// Messages that were repeated later, word for word.
    repeats: usize,
    /// The earlier messages, most worth keeping first. It is only needed when they do not all fit.
    ranking: std::cell::OnceCell<Vec<usize>>,
}

impl<'a> Requests<'a> {
    pub fn of(span: Span<'a>) -> Self {
        let (notes, outlines) = (&span.history.notes.all, span.history.outlines());
        let last = notes.iter().rposition(|note| note.request().is_some()).unwrap_or(0);
        let turn = (0..(last + 1).min(notes.len())).rev().take_while(|&at| !outlines[at].ends_turn);
        let mut interruptions = 0;
        let live = turn.filter_map(|at| Some((at, notes[at].request()?))).take(MOST_LIVE).take_while(|&(at, _)| {
            // A steering message follows a tool's result, and one after an interruption the broken reply.
            let is_live = interruptions < MOST_INTERRUPTIONS;
            interruptions += usize::from(outlines[..at].iter().rev().find_map(|it| it.role) != Some(Role::ToolResult));
            is_live
        });
        let whole = |(at, speech): (usize, &'a Speech)| {
            let message = span.history.open(span.entries, at).filter(|_| speech.is_clipped);
            let text = message.map(|it| clean(without_skill_body(&it.text()).0.trim()).into_owned());
            (at, speech, text.unwrap_or_else(|| speech.text.clone()))
        };
        let mut live: Vec<_> = live.filter(|(at, _)| *at < span.cut).map(whole).collect();
        live.reverse();
        let earlier = Self::before(span, live.first().map_or(span.cut, |(at, ..)| *at));
        Self { live, is_answered: outlines.iter().skip(last).any(|outline| outline.ends_turn), ..earlier }
    }

    /// Only the messages before `end`, none of them live.
    pub fn before(span: Span<'a>, end: usize) -> Self {
        let notes = span.history.notes.all[..end].iter().enumerate().rev();
        let mut earlier: Vec<_> = notes.filter_map(|(at, note)| Some((at, note.request()?))).collect();
        earlier.retain(|(_, speech)| !speech.text.is_empty() || speech.images > 0);
        let (count, mut seen) = (earlier.len(), FxHashSet::default());
        earlier.retain(|(_, speech)| speech.images > 0 || speech.is_clipped || seen.insert(&speech.text));
        earlier.reverse();
        let repeats = count - earlier.len();
        Self { span, earlier, live: Vec::new(), is_answered: false, repeats, ranking: Default::default() }
    }

    pub fn live(&self, budget: usize) -> Section {
        let heading = if self.is_answered { "The user's latest request (answered)" } else { "The live request" };
        let mut room = Room::under(heading, budget);
        let sizes = self.live.iter().map(|(.., text)| cost(&quoted(head(text, budget * 8))) + ITEM_TOKENS);
        let cap = fair_cap(sizes, room.left()).min(budget);
        let (mut fate, mut items) = (Fate::default(), Vec::new());
        for (at, speech, text) in &self.live {
            let item = self.item(*at, speech, head(text, budget * 8), false);
            if text.len() <= budget * 8 && cost(&item) <= cap && room.take(cost(&item)) {
                fate.whole += 1;
                items.push(item);
                continue;
            }
            // Quoting adds tokens, the more the shorter the lines are.
            let forms = [9, 7, 4, 2].into_iter().map(|tenths| {
                let budget = cap.saturating_sub(ITEM_TOKENS) * tenths / 10;
                let chars = head_within(text, budget / 2).chars().count();
                self.item(*at, speech, &clip(&gist(text, chars, 6), budget), true)
            });
            let item = forms.into_iter().find(|item| cost(item) <= cap && room.take(cost(item)));
            *if item.is_some() { &mut fate.clipped } else { &mut fate.left } += 1;
            items.extend(item);
        }
        Section::whole(heading, items).with(fate)
    }

    pub fn earlier(&self, budget: usize) -> Section {
        let full = |index: usize| {
            let (at, speech) = self.earlier[index];
            (self.item(at, speech, &speech.text, speech.is_clipped), speech.is_clipped)
        };
        let mut room = Room::under(EARLIER, budget);
        let all = (0..self.earlier.len()).map(full).map_while(|form| room.take(cost(&form.0)).then_some(Some(form)));
        let mut chosen: Vec<_> = all.collect();
        if chosen.len() < self.earlier.len() {
            chosen = self.choose(budget, full);
        }
        let left: Vec<_> =
            self.earlier.iter().zip(&chosen).filter(|(_, form)| form.is_none()).map(|(it, _)| it.0).collect();
        let clipped = chosen.iter().flatten().filter(|(_, is_clipped)| *is_clipped).count();
        let fate = Fate { whole: chosen.len() - left.len() - clipped + self.repeats, clipped, left: left.len() };
        let omission = left.first().zip(left.last()).map(|(&first, &last)| {
            let (first, last) = (self.span.reference(first), self.span.reference(last));
            format!("({} left to recall, from {first} to {last})", counted(left.len(), "more message"))
        });
        Section::within(EARLIER, budget, chosen.into_iter().flatten().map(|(item, _)| item).chain(omission)).with(fate)
    }

    /// Gives as many messages as possible their brief form, best first, and then their full one.
    fn choose(&self, budget: usize, full: impl Fn(usize) -> (String, bool)) -> Vec<Option<(String, bool)>> {
        let mut room = Room::under(EARLIER, budget.saturating_sub(OMISSION_TOKENS));
        let mut chosen = vec![None; self.earlier.len()];
        let ranking = self.ranking.get_or_init(|| self.rank());
        let mut misses = 0;
        for &index in ranking {
            let (at, speech) = self.earlier[index];
            let brief = self.item(at, speech, &gist(&speech.text, BRIEF_CHARS, 2 * usize::from(speech.weight)), true);
            let form =
                Some(full(index)).filter(|(item, _)| estimate(item) <= estimate(&brief)).unwrap_or((brief, true));
            chosen[index] = room.take(cost(&form.0)).then_some(form);
            misses += usize::from(chosen[index].is_none());
            if misses > 16 {
                break;
            }
        }
        for &index in ranking {
            if let Some(form @ (_, true)) = &mut chosen[index] {
                let longer = full(index);
                if room.take(cost(&longer.0).saturating_sub(cost(&form.0))) {
                    *form = longer;
                }
            }
        }
        chosen
    }

    /// Rules first. In any language, routine requests resemble each other, and the ground rules come early.
    fn rank(&self) -> Vec<usize> {
        let words = |speech: &Speech| {
            let mut words = Vec::new();
            each_word(head(&speech.text, 400), |_, word| {
                words.extend((!word.contains(|c: char| c.is_ascii_digit())).then(|| hash(word)));
            });
            words
        };
        let texts: Vec<_> = self.earlier.iter().map(|(_, speech)| words(speech)).collect();
        let mut uses = FxHashMap::<u64, f32>::default();
        texts.iter().flatten().for_each(|&word| *uses.entry(word).or_default() += 1.0);
        let count = texts.len();
        let score = |index: usize| {
            let words = &texts[index];
            let novelty = words.iter().map(|word| uses[word].sqrt().recip()).sum::<f32>() / (words.len() + 2) as f32;
            let rule = [0.0, 1.0, 3.0][usize::from(self.earlier[index].1.weight)];
            let (early, late) = (3.0 / (1.0 + index as f32 / 3.0), 3.0 / (1.0 + (count - 1 - index) as f32 / 3.0));
            rule + 4.0 * novelty + early.max(late)
        };
        let mut scored: Vec<_> = (0..count).map(|index| (score(index), index)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, index)| index).collect()
    }

    fn item(&self, position: usize, speech: &Speech, text: &str, is_clipped: bool) -> String {
        let images = (speech.images > 0).then(|| format!("({})", counted(speech.images, "image")));
        let reference = (is_clipped || speech.images > 0).then(|| self.span.reference(position));
        let parts = [Some(quoted(text)).filter(|text| !text.is_empty()), images, reference];
        parts.into_iter().flatten().fold("-".to_owned(), |item, part| item + " " + &part)
    }
}
