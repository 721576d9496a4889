//! A question that the user typed, and the session entry that holds its answer.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::protocol::Decided;
use crate::question::is_id;

pub const CUSTOM_TYPE: &str = "ferropi.magic8ball";
pub const VERSION: u64 = 1;
const MOST_ID_WORDS: usize = 3;
const MOST_ID_BYTES: usize = 24;
const USAGE: &str = "Give a question and two or more choices: /magic8ball ask Which store? SQLite | Postgres";

/// The data of the entry. One of a later version is not drawn.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub version: u64,
    /// In the form of the tool's.
    pub arguments: Value,
    pub result: Decided,
}

/// The tool's arguments. The question ends with its last question mark before the first bar, or else with its line,
/// and bars or lines part the choices.
pub fn arguments(text: &str) -> Result<Value, &'static str> {
    let head = &text[..text.find('|').or(text.find('\n')).unwrap_or(text.len())];
    let mark = head.char_indices().rfind(|(_, c)| matches!(c, '?' | '？')).map(|(at, c)| at + c.len_utf8());
    let (question, choices) = text.split_at(mark.or(head.find('\n')).unwrap_or(head.len()));
    let mut responses = Map::new();
    for choice in choices.split(['|', '\n']).map(str::trim).filter(|choice| !choice.is_empty()) {
        let named = Some(id_of(choice)).filter(|id| is_id(id) && !responses.contains_key(id));
        responses.insert(named.unwrap_or_else(|| format!("Choice_{}", responses.len() + 1)), choice.into());
    }
    if responses.len() < 2 || question.trim().is_empty() {
        return Err(USAGE);
    }
    Ok(json!({"question": question.trim(), "responses": responses}))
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
    fn choices_follow_the_question_between_bars_or_on_lines() {
        let expected = json!({"question": "Which store?", "responses": {"sqlite": "SQLite", "a_server": "A server"}});
        for text in [
            "Which store? SQLite | A server",
            "Which store?\r\nSQLite\r\n\r\nA server",
            "Which store? | SQLite | A server",
        ] {
            assert_eq!(arguments(text), Ok(expected.clone()));
        }
        assert_eq!(arguments("Pick a store\nSQLite | Postgres").unwrap()["question"], "Pick a store");
        assert_eq!(arguments("Is it good?"), Err(USAGE));
    }

    #[test]
    fn a_choice_whose_words_make_no_id_of_its_own_is_numbered() {
        let responses = json!({"c": "C", "Choice_2": "C++", "Choice_3": "继续"});
        assert_eq!(arguments("哪个？C | C++ | 继续").unwrap()["responses"], responses);
    }
}
