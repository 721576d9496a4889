//! Tells a summary from an answer that is none.

use pi_session::tokens::estimate;

use super::Failure;
use crate::ledger::narrative;
use crate::text::head;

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

/// The narrative in a model's answer, which stands for `replaces` tokens.
pub fn accept(answer: &str, replaces: usize) -> Result<String, Failure> {
    let text = narrative::shaped(unwrapped(answer));
    let size = estimate(&text);
    let has_content = |line: &&str| !line.starts_with('#') && line.contains(char::is_alphanumeric);
    let first = text.lines().map(str::trim).find(has_content).ok_or(Failure::Empty)?;
    let opening = head(first, 120).to_lowercase().replace('’', "'");
    let is_bare = !text.contains("### ") || (size < REFUSAL_TOKENS && !first.starts_with(['-', '*']));
    if is_bare && !first.starts_with(['-', '*']) && REFUSALS.iter().any(|phrase| opening.contains(phrase)) {
        return Err(Failure::Refusal);
    }
    if size > replaces.max(ALWAYS_ALLOWED) { Err(Failure::Oversized) } else { Ok(text) }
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
