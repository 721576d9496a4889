//! Telling the question from the choices in what the user typed.

use std::fmt;

use serde_json::{Map, Value, json};

use crate::question::is_id;

pub const UNCLEAR: &str = "Nothing was asked, since it is unclear where the question ends. End it with its only question \
                           mark, or put each choice on a line that starts with a dash.";
const USAGE: &str = "Give a question and two or more choices: /magic8ball ask Which store? SQLite | Postgres";
const QUESTION_MARKS: &str = "?？";
const COLONS: &str = ":：";
const ALL_MARKS: &str = "?？:：.。!！";
const MOST_ID_WORDS: usize = 3;
const MOST_ID_BYTES: usize = 24;

/// The likeliest way to read a text.
pub struct Reading<'a> {
    question: &'a str,
    choices: Vec<&'a str>,
    /// If not, the user is asked before anything is spent.
    pub is_sure: bool,
}

impl<'a> Reading<'a> {
    pub fn of(text: &'a str) -> Result<Self, &'static str> {
        let reading = Self::listed(text.trim()).or_else(|| Self::parted(text.trim()));
        reading.filter(|it| it.choices.len() >= 2 && !it.question.is_empty()).ok_or(USAGE)
    }

    /// The tool's arguments.
    pub fn arguments(&self) -> Value {
        let mut responses = Map::new();
        for &choice in &self.choices {
            let named = Some(id_of(choice)).filter(|id| is_id(id) && !responses.contains_key(id));
            responses.insert(named.unwrap_or_else(|| format!("Choice_{}", responses.len() + 1)), choice.into());
        }
        json!({"question": self.question, "responses": responses})
    }

    /// The text ends in a list with dashes.
    fn listed(text: &'a str) -> Option<Self> {
        let (mut question, mut choices) = (text, Vec::new());
        while let Some((above, line)) = question.rsplit_once('\n')
            && let Some(choice) = ["- ", "* "].iter().find_map(|dash| line.trim_start().strip_prefix(dash))
        {
            choices.push(choice.trim());
            question = above.trim_end();
        }
        choices.reverse();
        let is_sure = unbracketed(question).all(|(_, c)| c != '|');
        (choices.len() >= 2).then_some(Self { question, choices, is_sure })
    }

    /// Bars or lines part the choices.
    fn parted(text: &'a str) -> Option<Self> {
        let bar = unbracketed(text).find(|&(_, c)| c == '|').map(|(at, _)| at);
        let head = &text[..bar.or(text.rfind('\n'))?];
        let marks = [QUESTION_MARKS, COLONS].map(|marks| ends(head, marks)).into_iter().find(|ends| !ends.is_empty());
        let marks = marks.unwrap_or_default();
        let line = if bar.is_some() { head.rfind('\n') } else { head.find('\n') };
        let end = marks.last().copied().max(line.filter(|_| bar.is_some() || marks.is_empty()));
        let (question, rest) = text.split_at(end.or(bar)?);
        let (question, choices) = (question.trim(), choices(rest));
        // A question that goes on after its mark, or has none, may have taken a choice in or left a part out.
        let is_whole = match marks[..] {
            [] => end.is_some() && !question.contains('\n') && (bar.is_some() || choices.len() == 2),
            [only] => only == question.len() || ends(question, ALL_MARKS).last() == Some(&question.len()),
            _ => false,
        };
        let with_marks = choices.iter().filter(|choice| !ends(choice, ALL_MARKS).is_empty()).count();
        Some(Self { is_sure: is_whole && [0, choices.len()].contains(&with_marks), question, choices })
    }
}

impl fmt::Display for Reading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.question)?;
        self.choices.iter().zip(1..).try_for_each(|(choice, number)| write!(f, "\n  {number}. {choice}"))
    }
}

fn choices(text: &str) -> Vec<&str> {
    let mut start = 0;
    let cuts = unbracketed(text).filter(|(_, c)| matches!(c, '|' | '\n')).map(|(at, _)| at).chain([text.len()]);
    cuts.map(|at| text[std::mem::replace(&mut start, at + 1)..at].trim()).filter(|it| !it.is_empty()).collect()
}

/// The position after each of these marks that ends a clause. That in `a?.b` or `http://` does not.
fn ends(text: &str, marks: &str) -> Vec<usize> {
    let found = unbracketed(text).filter(|&(_, c)| marks.contains(c)).map(|(at, c)| (at + c.len_utf8(), c));
    let is_end =
        |&(end, c): &(usize, char)| !c.is_ascii() || text[end..].chars().next().is_none_or(char::is_whitespace);
    found.filter(is_end).map(|(end, _)| end).collect()
}

/// The characters outside brackets and backticks. One that is left open ends with its line.
fn unbracketed(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_code) = (0_usize, false);
    text.char_indices().filter(move |&(_, c)| {
        match c {
            '\n' => (depth, is_code) = (0, false),
            '`' => is_code = !is_code,
            '(' | '[' | '（' if !is_code => depth += 1,
            ')' | ']' | '）' if !is_code => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !is_code
    })
}

/// Its first words, by which the user knows it among the odds.
fn id_of(choice: &str) -> String {
    let words = choice.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let id = words.take(MOST_ID_WORDS).collect::<Vec<_>>().join("_").to_lowercase();
    id[..id.floor_char_boundary(MOST_ID_BYTES)].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clear_text_is_read_as_meant() {
        let cases = [
            ("Which? A | B", "Which?", "A,B"),
            ("Which?\r\nA\r\n\r\nB", "Which?", "A,B"),
            ("Which? | A | B", "Which?", "A,B"),
            ("Which? A\nB", "Which?", "A,B"),
            ("Pick one\nA | B", "Pick one", "A,B"),
            ("Pick one\nA\nB", "Pick one", "A,B"),
            ("Pick a store: A | B | C", "Pick a store:", "A,B,C"),
            ("We have 40 users.\nWhich?\nA\nB", "We have 40 users.\nWhich?", "A,B"),
            ("We have 40 users.\nWhich? A | B", "We have 40 users.\nWhich?", "A,B"),
            ("Which?\nWe have 40 users.\nA | B", "Which?\nWe have 40 users.", "A,B"),
            ("Which? A (fast?) | B", "Which?", "A (fast?),B"),
            ("Note: it is small. Which? A: fast | B: big", "Note: it is small. Which?", "A: fast,B: big"),
            ("Is `a | b` right? x?.y | `c | d`", "Is `a | b` right?", "x?.y,`c | d`"),
            ("Why? Which?\n- A | a?\n\n- B", "Why? Which?", "A | a?,B"),
            ("Facts:\n- small\n- old\nWhich? A | B", "Facts:\n- small\n- old\nWhich?", "A,B"),
        ];
        for (text, question, choices) in cases {
            let it = Reading::of(text).unwrap();
            assert_eq!((it.question, &*it.choices.join(","), it.is_sure), (question, choices, true), "{text}");
        }
    }

    #[test]
    fn a_text_with_two_readings_is_not_sure_and_one_without_choices_is_refused() {
        for text in [
            "A | B | C",
            "Which? A? | B | C",
            "Which? A | B\n- 40 users\n- one server",
            "Which? We have 40 users. A | B",
            "Which? Pick one: A | B",
            "Which?\nWe have 40 users.\nA\nB",
            "Which?\nA\nB | C",
            "Pick a store\nfor the users\nA\nB",
        ] {
            assert!(!Reading::of(text).unwrap().is_sure, "{text}");
        }
        for text in ["Is it good?", "Which? A |", "| A | B", "Which?\nA"] {
            assert_eq!(Reading::of(text).err(), Some(USAGE), "{text}");
        }
    }

    #[test]
    fn a_choice_whose_words_make_no_id_of_its_own_is_numbered() {
        let responses = json!({"c": "C", "Choice_2": "C++", "Choice_3": "继续", "a_server": "A server"});
        assert_eq!(Reading::of("哪个？C | C++ | 继续 | A server").unwrap().arguments()["responses"], responses);
    }
}
