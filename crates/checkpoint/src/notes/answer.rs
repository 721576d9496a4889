//! Tells a summary from an answer that is none.

use pi_session::tokens::estimate;

use crate::stored::{Part, parts};
use crate::text::head;

/// How many headings are asked for.
const HEADINGS: usize = 6;
/// A summary may always be this large, however little it replaces.
const ALWAYS_ALLOWED: usize = 256;
/// A longer answer under headings is a summary, even if it opens with an apology.
const REFUSAL_TOKENS: usize = 120;
/// What a refusal says in its first line, in lower case.
#[rustfmt::skip]
const REFUSALS: &[&str] = &[
    "i can't", "i cannot", "i can not", "i won't", "i will not", "i'm unable", "i am unable", "i'm not able",
    "i am not able", "i'm sorry", "i am sorry", "sorry,", "i apologi", "i must decline", "i refuse", "as an ai",
    "i don't see any", "unable to summar", "unable to comply", "unable to assist", "cannot assist", "can't help with",
    "抱歉", "对不起", "我无法", "我不能", "申し訳", "죄송", "извините", "не могу", "tut mir leid", "ich kann nicht",
    "je ne peux pas", "désolé", "lo siento", "no puedo", "não posso", "desculpe",
];

/// Why there are no notes. No message holds the model's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// The answer has no content.
    #[error("the summary was empty")]
    Empty,
    /// The model declined.
    #[error("the model refused to summarise")]
    Refusal,
    /// The answer would not shrink the context.
    #[error("the summary was larger than what it summarises")]
    Oversized,
    /// Not even the instructions and a little of the session fit.
    #[error("the summariser's window is too small")]
    WindowTooSmall,
}

/// An answer, by where its parts belong.
#[derive(Default)]
pub struct Answer {
    /// Whether it has any of our headings. If not, all of it is in `chapter`.
    pub is_headed: bool,
    pub chapter: String,
    pub wishes: String,
    pub state: String,
    pub next_steps: String,
}

/// Reads an answer that stands for `replaces` tokens.
pub fn read(text: &str, replaces: usize) -> Result<Answer, Rejection> {
    let mut parts = parts(unwrapped(text));
    let size: usize = parts.iter().map(|(.., body)| estimate(body)).sum();
    let first = parts.first().ok_or(Rejection::Empty)?.2.trim_start();
    let opening = head(first.lines().next().unwrap_or_default(), 120).to_lowercase().replace('’', "'");
    let is_bare = size < REFUSAL_TOKENS || parts.iter().all(|(_, heading, _)| heading.is_empty());
    if is_bare && !first.starts_with(['-', '*']) && REFUSALS.iter().any(|phrase| opening.contains(phrase)) {
        return Err(Rejection::Refusal);
    } else if size > replaces.max(ALWAYS_ALLOWED) {
        return Err(Rejection::Oversized);
    }
    // A model may translate the headings, which are then known by their order.
    if let [.., wishes, state, next_steps] = &mut parts[..]
        && text.lines().filter(|line| line.starts_with("## ")).count() == HEADINGS
        && [wishes.0, state.0, next_steps.0] == [Part::Unknown; 3]
    {
        (wishes.0, state.0, next_steps.0) = (Part::Wishes, Part::State, Part::NextSteps);
    }
    let mut answer = Answer { is_headed: parts.iter().any(|(part, ..)| *part != Part::Unknown), ..Answer::default() };
    for (part, heading, body) in parts {
        match part {
            Part::Unknown | Part::Chapter => answer.chapter.extend([heading, body]),
            Part::Wishes => answer.wishes += &body,
            Part::State => answer.state += &body,
            Part::NextSteps => answer.next_steps += &body,
        }
    }
    for text in [&mut answer.chapter, &mut answer.wishes, &mut answer.state, &mut answer.next_steps] {
        text.truncate(text.trim_end().len());
    }
    Ok(answer)
}

/// Local models put their reasoning in the text, and many wrap the answer in a fence or in the prompt's tag.
fn unwrapped(answer: &str) -> &str {
    let mut text = answer.trim();
    if text.starts_with("<think>") {
        text = text.split_once("</think>").map_or("", |(_, rest)| rest.trim());
    }
    let wrappers = [("<notes>", "</notes>"), ("<summary>", "</summary>"), ("```markdown", "```"), ("```md", "```")];
    wrappers.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close)).unwrap_or(text)
}
