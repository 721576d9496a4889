//! Tells a chapter from an answer that is none, by its structure and by what it repeats.

use pi_session::tokens::estimate;
use rustc_hash::FxHashSet;

use super::parts::{Kind, Part, joined, parts};
use crate::words::{distinct_words, letters};

/// A summary may always be this large, however little it replaces.
const ALWAYS_ALLOWED: usize = 256;
/// A chapter has at least one new letter for so many tokens of its record, within these bounds.
const RECORD_TOKENS_PER_LETTER: usize = 150;
const LEAST_LETTERS: (usize, usize) = (5, 120);
/// Under so many headings of its own, a text is a chapter without ours. An agent's closing reply has fewer.
const OWN_HEADINGS: usize = 5;
/// The tags in which models put their reasoning.
const REASONING: &[&str] = &["think", "thinking", "thought", "reasoning", "analysis"];

/// Why there are no notes. No message holds the model's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// The answer has no content.
    #[error("the summary was empty")]
    Empty,
    /// It is a few words, or repeats the request or the earlier notes.
    #[error("the answer said nothing new")]
    NothingNew,
    /// It is something else than a chapter, such as the conversation's next reply.
    #[error("the answer was not the notes that were asked for")]
    NoChapter,
    /// The answer would not shrink the context.
    #[error("the summary was larger than what it summarises")]
    Oversized,
    /// Not even the instructions and a little of the session fit.
    #[error("the summariser's window is too small")]
    WindowTooSmall,
}

/// What an answer is measured against.
pub struct Asked<'a> {
    /// The instruction and the earlier notes.
    pub known: Vec<&'a str>,
    pub record_tokens: usize,
    /// The size of what it stands for.
    pub replaces: usize,
}

pub enum Answer {
    Chapter(Sections),
    /// Something new, but not under the headings of a chapter.
    Other(String),
}

/// An answer, by where its parts belong. `None` is a heading that it lacks.
pub struct Sections {
    pub chapter: String,
    pub lessons: String,
    pub wishes: String,
    pub struck: String,
    pub state: Option<String>,
    pub next_steps: Option<String>,
}

pub fn read(text: &str, asked: &Asked) -> Result<Answer, Rejection> {
    let parts = parts(unwrapped(text));
    match parts.iter().map(|part| estimate(&part.body)).sum() {
        0 => return Err(Rejection::Empty),
        size if size > asked.replaces.max(ALWAYS_ALLOWED) => return Err(Rejection::Oversized),
        _ => {}
    }
    let own_headings = parts.iter().filter(|it| it.kind == Kind::Unknown && !it.title.is_empty()).count();
    if own_headings < OWN_HEADINGS && parts.iter().all(|part| part.kind != Kind::Chapter) {
        return news(parts.iter(), asked).map(Answer::Other);
    }
    let under = |kind| {
        let mut parts = parts.iter().filter(|part| part.kind == kind).peekable();
        parts.peek().is_some().then(|| joined(parts))
    };
    Ok(Answer::Chapter(Sections {
        chapter: news(parts.iter().filter(|part| is_of_chapter(part)), asked)?,
        lessons: under(Kind::Lessons).unwrap_or_default(),
        wishes: under(Kind::Wishes).unwrap_or_default(),
        struck: under(Kind::Struck).unwrap_or_default(),
        state: under(Kind::State).filter(|text| replaces_earlier(text)),
        next_steps: under(Kind::NextSteps).filter(|text| replaces_earlier(text)),
    }))
}

/// A bare heading, or words that only point back, leave the earlier text in force.
fn replaces_earlier(text: &str) -> bool {
    const POINTING: &str = "unchanged no change changes same as from the before above earlier previous notes";
    distinct_words(text).iter().any(|word| POINTING.split(' ').all(|it| it != word))
}

/// The text of a merged chapter. It replaces others, so nothing in it is set apart.
pub fn merged(text: &str) -> String {
    let parts = parts(unwrapped(text));
    let kept = parts.iter().filter(|part| parts.len() == 1 || !part.title.is_empty() || is_of_chapter(part));
    kept.map(Part::headed).collect::<String>().trim_end().to_owned()
}

/// Prose before the first heading only announces the notes.
fn is_of_chapter(part: &Part) -> bool {
    matches!(part.kind, Kind::Chapter | Kind::Unknown) && (!part.title.is_empty() || part.body.starts_with("- "))
}

/// The parts as one text, if enough of it is new. Where most of it is not, only the new lines.
fn news<'a>(parts: impl Iterator<Item = &'a Part> + Clone, asked: &Asked) -> Result<String, Rejection> {
    let mut seen: FxHashSet<String> = asked.known.iter().flat_map(|text| text.lines()).map(letters).collect();
    let (mut all, mut new, mut new_text) = (0, 0, String::new());
    for part in parts.clone() {
        let is_new = |line: &&str| {
            let key = letters(line);
            let (size, is_new) = (key.len(), seen.insert(key));
            (all, new) = (all + size, new + size * usize::from(is_new));
            is_new
        };
        new_text += &part.with_body(part.body.split_inclusive('\n').filter(is_new).collect()).headed();
    }
    let least = (asked.record_tokens / RECORD_TOKENS_PER_LETTER).clamp(LEAST_LETTERS.0, LEAST_LETTERS.1);
    // The last chapter again, with a line reworded, is still the last chapter.
    if new < least.max(all / 10) {
        return Err(Rejection::NothingNew);
    }
    Ok(if 2 * new < all { new_text } else { parts.map(Part::headed).collect() }.trim_end().to_owned())
}

/// Local models put their reasoning in the text, and many wrap the answer in a fence or in the prompt's tag.
fn unwrapped(answer: &str) -> &str {
    let text = REASONING.iter().fold(answer.trim(), |text, tag| after_reasoning(text, tag));
    let wrappers = [("<notes>", "</notes>"), ("<summary>", "</summary>"), ("```markdown", "```"), ("```md", "```")];
    wrappers.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close)).unwrap_or(text)
}

/// A chat template may have opened the tag in the prompt. Notes may also be about such a tag, and then it follows a
/// heading that does not come again.
fn after_reasoning<'a>(text: &'a str, tag: &str) -> &'a str {
    let is_opened = text.starts_with(&format!("<{tag}>"));
    let Some((before, after)) = text.split_once(&format!("</{tag}>")) else { return if is_opened { "" } else { text } };
    let is_draft = before.lines().find(|line| line.starts_with('#')).is_none_or(|heading| after.contains(heading));
    if is_opened || is_draft { after.trim() } else { text }
}
