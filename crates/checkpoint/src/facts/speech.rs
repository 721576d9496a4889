//! What the user said, or an extension said in the user's place.

use pi_session::tokens::estimate;
use pi_session::{Message, Role};
use serde_json::Value;

use super::tools::name_words;
use crate::shrink;
use crate::text::{clean, clean_head, one_line};

/// A longer message is kept by its ends and error lines. No ledger or request has room for more.
const MOST_TOKENS: usize = 24_000;

/// A message that is not the assistant's or a tool's, cleaned.
#[derive(Clone, Debug)]
pub struct Speech {
    pub source: Source,
    pub text: String,
    pub tokens: usize,
    /// Whether `text` is only a part.
    pub is_clipped: bool,
    pub images: usize,
    /// The file of the skill that it called.
    pub skill: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Typed,
    /// The user's answers through a question tool, one a line, and what was asked.
    Answer(String),
    /// An extension sent it as the user.
    Relayed,
    /// An extension's own message of this type.
    Extension {
        custom_type: String,
        is_displayed: bool,
    },
}

impl Speech {
    pub fn of(message: &Message) -> Option<Self> {
        let whole = message.text();
        let (source, (text, skill)) = match message.role {
            Role::User => (Source::Typed, without_skill_body(&whole)),
            Role::Custom => {
                let source = Source::Extension { custom_type: message.name.clone(), is_displayed: !message.is_quiet };
                (source, (whole.into_owned(), None))
            }
            Role::ToolResult => answers(message).map(|(asked, text)| (Source::Answer(asked), (text, None)))?,
            _ => return None,
        };
        let (text, is_clipped) = shrink::with_errors(text.trim(), MOST_TOKENS);
        Some(Self { source, tokens: estimate(&text), text, is_clipped, images: message.images(), skill })
    }

    /// Whether these are the user's own words.
    pub fn is_users(&self) -> bool {
        matches!(self.source, Source::Typed | Source::Answer(_))
    }
}

/// Turns Pi's expansion of a skill back into what was typed, and gives the skill's file.
pub fn without_skill_body(text: &str) -> (String, Option<String>) {
    let parsed = (|| {
        let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once("\" location=\"")?;
        let (location, rest) = rest.split_once("\">\n")?;
        let arguments =
            rest.split_once("\n</skill>\n\n").map(|(_, it)| it).or(rest.ends_with("\n</skill>").then_some(""))?;
        Some((format!("/skill:{name} {}", arguments.trim()), Some(one_line(&clean_head(location, 200)))))
    })();
    parsed.unwrap_or_else(|| (text.to_owned(), None))
}

/// The questions and answers in the `details` of a question tool. The text of a result could be anyone's.
fn answers(message: &Message) -> Option<(String, String)> {
    let details = message.details.as_ref().filter(|_| !message.is_error)?;
    let is_known = |word: &String| ["ask", "user", "question", "questions", "questionnaire"].contains(&word.as_str());
    let name = name_words(&message.name);
    if name.is_empty() || name == ["ask"] || !name.iter().all(is_known) {
        return None;
    }
    let text = |value: &Value, keys: &[&str]| keys.iter().find_map(|key| value[key].as_str()).map(str::to_owned);
    let pairs: Vec<(String, String)> = match &details.answers {
        Value::Array(answers) => {
            let pair = |answer: &Value| {
                let asked = details.questions.as_array().and_then(|all| all.iter().find(|it| it["id"] == answer["id"]));
                let question = text(answer, &["question"]).or_else(|| text(asked?, &["prompt", "question"]));
                Some((question.unwrap_or_default(), text(answer, &["label", "answer", "value"])?))
            };
            answers.iter().filter_map(pair).collect()
        }
        Value::Object(map) => map.iter().filter_map(|(key, it)| Some((key.clone(), it.as_str()?.into()))).collect(),
        answer => vec![(details.questions.as_str().unwrap_or_default().to_owned(), answer.as_str()?.to_owned())],
    };
    let (asked, answers): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    (!answers.is_empty()).then(|| (clean_head(&asked.join("\n"), 2000), clean(&answers.join("\n")).into_owned()))
}
