//! The standing list: the user's wishes and the lessons of this place.
//!
//! Code keeps it. A model adds items and strikes them by number, so no answer can rewrite or drop one.

use rustc_hash::FxHashSet;

use super::parts::numbered;
use super::quotes::{Found, UsersWords, is_hidden};
use crate::corrections::Corrections;
use crate::history::History;
use crate::section::{Room, Section, cost};
use crate::stored::{Item, Notes};
use crate::text::{counted, inert, shorten};
use crate::words::{distinct_words, letters};

const WISHES: &str = "The user's standing wishes (in quotation marks: the user's exact words)";
const UNCONFIRMED: &str = "Not tied to the user's words: ";
/// The most that the lessons take, and their share of the notes.
const MOST_LESSON_TOKENS: usize = 3000;
const LESSONS_ONE_IN: usize = 3;
/// One answer may add this share of the room for lessons, so that it cannot push the older ones out.
const ADDED_ONE_IN: usize = 10;
const LEAST_ADDED_TOKENS: usize = 100;
/// Nor can it strike more than these.
const MOST_STRUCK_LESSONS: usize = 4;
const NOTE_BYTES: usize = 300;
/// For the line that counts the items left out.
const OMISSION_TOKENS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct List(Vec<Listed>);

#[derive(Clone, Debug)]
struct Listed {
    item: Item,
    /// Where the user said it, or where the notes that added it end.
    position: usize,
    /// Whether only the user can strike it.
    is_wish: bool,
    struck: Option<Item>,
    /// Out of view for good, and kept so that its number and its words are not used again.
    is_gone: bool,
}

/// What an answer has for the list.
pub struct Proposed<'a> {
    pub wishes: &'a str,
    pub lessons: &'a str,
    pub struck: &'a str,
    /// What the model was told. A line made of its words says only that there is nothing to add.
    pub instruction: &'a str,
}

impl List {
    /// From the wishes of format 1, which end at `position`.
    pub fn of_wishes(wishes: &str, words: &UsersWords, position: usize) -> Self {
        let listed = |(index, text): (usize, String)| {
            // Only what lies word for word in a message is the user's, and the model's wording stays whole beside it.
            let is_most = |found: &Found| 2 * found.key.len() >= letters(&found.quote.words).len();
            let quote = words.quoted(&text, 0).filter(is_most).map(|found| found.quote);
            let item = Item { number: index + 1, text, quote };
            Listed { item, position, is_wish: true, struck: None, is_gone: false }
        };
        Self(bullets(wishes).into_iter().enumerate().map(listed).collect())
    }

    /// Applies notes that end at the position `end`.
    pub fn add(&mut self, notes: &Notes, position: impl Fn(&str) -> Option<usize>, end: usize) {
        self.0.extend(notes.items.iter().map(|item| Listed {
            position: item.quote.as_ref().and_then(|quote| position(&quote.entry)).unwrap_or(end),
            is_wish: item.quote.is_some(),
            item: item.clone(),
            struck: None,
            is_gone: false,
        }));
        for reason in &notes.struck {
            let struck = self.0.iter_mut().find(|listed| listed.item.number == reason.number);
            struck.into_iter().for_each(|listed| listed.struck = Some(reason.clone()));
        }
    }

    /// A struck item is shown until the next notes.
    pub fn forget_struck(&mut self) {
        self.0.iter_mut().for_each(|listed| listed.is_gone |= listed.struck.is_some());
    }

    pub fn correct(&mut self, history: &History, corrections: &Corrections) {
        for listed in &mut self.0 {
            let forms = [listed.line(true), listed.line(false), listed.item.text.clone()];
            let is_removed = |form: String| !form.is_empty() && corrections.apply(listed.position, form).is_empty();
            let mut quotes = listed.struck.iter().chain([&listed.item]).flat_map(|item| &item.quote);
            listed.is_gone |= quotes.any(|quote| is_hidden(quote, history)) || forms.into_iter().any(is_removed);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|listed| !listed.holds())
    }

    /// Enters what may be entered into `notes`, and gives the lessons for which there is no room.
    pub fn admit(&self, proposed: &Proposed, words: &UsersWords, budget: usize, notes: &mut Notes) -> Vec<String> {
        let reasons = bullets(proposed.struck).into_iter().filter_map(|line| self.strike(&line, words));
        let (by_user, by_model): (Vec<_>, Vec<_>) = reasons.partition(|reason| reason.quote.is_some());
        notes.struck = by_user.into_iter().chain(by_model.into_iter().take(MOST_STRUCK_LESSONS)).collect();
        let holds = |it: &&Listed| it.holds() && notes.struck.iter().all(|reason| reason.number != it.item.number);
        let said = |listed: &Listed| Some(letters(&listed.item.quote.as_ref()?.words));
        let mut wished: Vec<String> = self.0.iter().filter(holds).filter_map(said).collect();
        let shown = self.shown_lessons(budget).0.into_iter().chain(self.wishes()).filter(holds);
        let mut known: FxHashSet<String> = shown.map(|listed| letters(&listed.item.text)).collect();

        let (mut items, mut lessons) = (Vec::new(), Vec::new());
        let asked: FxHashSet<String> = distinct_words(proposed.instruction).into_iter().collect();
        let says_something = |line: &str| distinct_words(line).iter().filter(|it| !asked.contains(*it)).count() >= 2;
        for line in bullets(proposed.wishes).iter().map(|line| without_number(line)) {
            match words.behind(line) {
                Some(Found { position, quote, key, is_whole, rest }) => {
                    let was_listed =
                        |it: &Listed| it.position >= position && said(it).is_some_and(|it| it.contains(&key));
                    // "Commit it." is no repeat of "Don't commit it."
                    let repeats = |it: &String| if is_whole { *it == letters(&quote.words) } else { it.contains(&key) };
                    if !wished.iter().any(repeats) && !self.0.iter().any(was_listed) {
                        wished.push(letters(&quote.words));
                        items.push((shorten(&rest, NOTE_BYTES).into_owned(), Some(quote)));
                    }
                }
                None if says_something(line) && !known.contains(&letters(line)) => {
                    lessons.push(format!("{UNCONFIRMED}{}", line.trim_start_matches(UNCONFIRMED)));
                }
                None => {}
            }
        }
        lessons.extend(
            bullets(proposed.lessons).iter().map(|it| without_number(it).to_owned()).filter(|it| says_something(it)),
        );
        lessons.retain(|lesson| known.insert(letters(lesson)));

        let free = lessons_room(budget).saturating_sub(self.lessons_tokens(budget));
        let mut room = Room::of((lessons_room(budget) / ADDED_ONE_IN).max(free / 5).max(LEAST_ADDED_TOKENS));
        let (entered, rest): (Vec<_>, Vec<_>) = lessons.into_iter().partition(|lesson| room.take(cost(lesson)));
        items.extend(entered.into_iter().map(|lesson| (lesson, None)));
        let numbers = self.0.iter().map(|listed| listed.item.number).max().unwrap_or(0) + 1..;
        notes.items =
            items.into_iter().zip(numbers).map(|((text, quote), number)| Item { number, text, quote }).collect();
        rest
    }

    /// The wishes within half of the notes' `budget`. The oldest have the first claim, since the conversation keeps the newest words.
    pub fn wishes_section(&self, budget: usize) -> Section {
        let mut room = Room::under(WISHES, (budget / 2).saturating_sub(OMISSION_TOKENS));
        let has_notes = self.wishes().map(|listed| cost(&listed.line(true))).sum::<usize>() <= room.left();
        let mut lines: Vec<_> = self.wishes().map(|it| it.line(has_notes)).filter(|it| room.take(cost(it))).collect();
        let left = self.wishes().count() - lines.len();
        lines.extend((left > 0 && !lines.is_empty()).then(|| format!("(and {left} more, which recall finds)")));
        Section::whole(WISHES, lines)
    }

    /// The newest lessons that fit in their share of the notes' `budget`, one a line.
    pub fn lessons(&self, budget: usize) -> String {
        let (shown, left) = self.shown_lessons(budget);
        let omission = (left > 0).then(|| format!("({} left to recall)", counted(left, "older lesson")));
        omission.into_iter().chain(shown.iter().rev().map(|listed| listed.line(true))).collect::<Vec<_>>().join("\n")
    }

    pub fn lessons_tokens(&self, budget: usize) -> usize {
        self.shown_lessons(budget).0.iter().map(|listed| cost(&listed.line(true))).sum()
    }

    fn wishes(&self) -> impl Iterator<Item = &Listed> {
        self.0.iter().filter(|listed| listed.is_wish && !listed.is_gone)
    }

    /// Newest first, and how many more there are.
    fn shown_lessons(&self, budget: usize) -> (Vec<&Listed>, usize) {
        let lessons = || self.0.iter().rev().filter(|listed| !listed.is_wish && !listed.is_gone);
        let mut room = Room::of(lessons_room(budget));
        let shown: Vec<_> = lessons().take_while(|listed| room.take(cost(&listed.line(true)))).collect();
        let left = lessons().count() - shown.len();
        (shown, left)
    }

    /// A wish is struck only by later words of the user's, and a lesson only with a reason.
    fn strike(&self, line: &str, words: &UsersWords) -> Option<Item> {
        let number = line.trim_start_matches(['[', '#', '*']);
        let reason = number.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = number[..number.len() - reason.len()].parse().ok()?;
        let reason = reason.trim_start_matches(|c: char| " ]*.:：)-–—".contains(c));
        let listed = self.0.iter().find(|listed| listed.item.number == number && listed.holds())?;
        // The item itself, copied under the wrong heading, is no reason.
        let is_new = |text: &str| !letters(&listed.line(true)).contains(&letters(text));
        if !listed.is_wish {
            return is_new(reason).then(|| Item {
                number,
                text: shorten(reason, NOTE_BYTES).into_owned(),
                quote: None,
            });
        }
        let Found { quote, is_whole, .. } = words.quoted(reason, listed.position + 1)?;
        let wish = listed.item.quote.as_ref().map_or(&listed.item.text, |quote| &quote.words);
        let differs =
            if is_whole { letters(&quote.words) != letters(wish) } else { is_new(reason) && is_new(&quote.words) };
        differs.then_some(Item { number, text: String::new(), quote: Some(quote) })
    }
}

impl Listed {
    fn holds(&self) -> bool {
        !self.is_gone && self.struck.is_none()
    }

    fn line(&self, has_note: bool) -> String {
        let Item { number, text, quote } = &self.item;
        let item = match quote {
            Some(quote) if has_note && !text.is_empty() => format!("\"{}\" (a model's note: {text})", quote.words),
            Some(quote) => format!("\"{}\"", quote.words),
            None if self.is_wish => format!("As a model worded it: {text}"),
            None => text.clone(),
        };
        let struck = match &self.struck {
            Some(Item { quote: Some(quote), .. }) => format!("Struck, since the user said \"{}\": ", quote.words),
            Some(Item { text, .. }) => format!("Struck ({text}): "),
            None => String::new(),
        };
        inert(&format!("- [{number}] {struck}{item}"))
    }
}

fn lessons_room(budget: usize) -> usize {
    (budget / LESSONS_ONE_IN).min(MOST_LESSON_TOKENS)
}

/// Each item of a model's list on one line, without its bullet. Indented lines go with the item above.
fn bullets(text: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let least = text.lines().map(indent).min().unwrap_or(0);
    for line in text.lines().filter(|line| line.contains(char::is_alphanumeric)) {
        match items.last_mut().filter(|_| indent(line) > least) {
            Some(item) => item.extend([" ", line.trim()]),
            None => {
                items.push(["- ", "* ", "• "].iter().fold(line.trim(), |it, mark| it.trim_start_matches(mark)).into())
            }
        }
    }
    items
}

/// Code numbers the items, so a number that the model gave or copied goes.
fn without_number(line: &str) -> &str {
    let copied = line.strip_prefix('[').and_then(|it| it.split_once("] ")).filter(|it| it.0.parse::<usize>().is_ok());
    copied.map_or(numbered(line).1, |(_, rest)| rest)
}
