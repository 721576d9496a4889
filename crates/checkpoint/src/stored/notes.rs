//! The part of a checkpoint that a model wrote.

use serde::{Deserialize, Serialize};

use crate::text::{clean, without_tags};

const FORMAT: u64 = 1;

/// All notes on a branch, up to one entry. They stand by themselves, so they can be stored and used later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    version: Version,
    /// What happened, oldest first. Each is written once.
    pub chapters: Vec<Chapter>,
    /// The user's wishes that held at the end of the last chapter.
    pub wishes: String,
    /// Where the work stood then.
    pub state: String,
    /// What was to be done next.
    pub next_steps: String,
    /// An answer without our headings, on what followed the last chapter. That stretch is offered again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unheaded: String,
}

/// The notes on one stretch of the branch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chapter {
    /// The work, decisions and findings, under their headings.
    pub text: String,
    /// The id of the last entry that it covers; empty if it covers none.
    pub through: String,
    /// Whether it was written to another prompt than ours, as Pi's own summary is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_foreign: bool,
}

/// Is written as [`FORMAT`], and read from nothing else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "u64")]
struct Version;

/// Where a headed part of a model's text belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// Under no heading, or one that we do not know.
    Unknown,
    Chapter,
    Wishes,
    State,
    NextSteps,
}

/// Our headings, then those of Pi's summary that speak of the present.
const HEADINGS: &[(&str, Part)] = &[
    ("work", Part::Chapter),
    ("decisions", Part::Chapter),
    ("findings", Part::Chapter),
    ("wishes", Part::Wishes),
    ("state", Part::State),
    ("next steps", Part::NextSteps),
    ("in progress", Part::NextSteps),
    ("blocked", Part::NextSteps),
];

impl Notes {
    /// Anyone's summary as notes. All but its plans is a chapter, since nothing will write that again.
    pub fn from_summary(summary: &str, through: &str) -> Self {
        let (mut text, mut next_steps) = (String::new(), String::new());
        for (part, heading, body) in parts(summary) {
            match part {
                Part::NextSteps => next_steps += &body,
                _ => text.extend([heading, body]),
            }
        }
        let chapter = Chapter { text: text.trim().to_owned(), through: through.to_owned(), is_foreign: true };
        Self { chapters: vec![chapter], next_steps: next_steps.trim().to_owned(), ..Self::default() }
    }

    /// The id of the last entry that the chapters cover, or empty.
    pub fn through(&self) -> &str {
        self.chapters.last().map_or("", |chapter| &chapter.through)
    }

    /// Every text in them, oldest first.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let now = [&self.wishes, &self.state, &self.next_steps, &self.unheaded];
        self.chapters.iter().map(|chapter| &chapter.text).chain(now).map(String::as_str).filter(|it| !it.is_empty())
    }
}

impl TryFrom<f64> for Version {
    type Error = &'static str;

    fn try_from(format: f64) -> Result<Self, Self::Error> {
        if format == FORMAT as f64 { Ok(Self) } else { Err("notes of a later format") }
    }
}

impl From<Version> for u64 {
    fn from(_: Version) -> Self {
        FORMAT
    }
}

/// A model's text as headings and bodies, fit to stand in a checkpoint: with no credentials and none of our tags,
/// and with headings below ours.
pub(crate) fn parts(text: &str) -> Vec<(Part, String, String)> {
    let mut text = clean(text).into_owned();
    // The ledger has these lists, and has them right.
    for tag in ["modified-files", "read-files"] {
        if text.trim_end().ends_with(&format!("</{tag}>")) {
            text.truncate(text.rfind(&format!("<{tag}>")).unwrap_or(text.len()));
        }
    }
    let (mut parts, mut in_fence) = (vec![(Part::Unknown, String::new(), String::new())], false);
    for line in without_tags(&text).split(['\n', '\u{2028}', '\u{2029}']).map(str::trim_end).filter(|it| !it.is_empty())
    {
        in_fence ^= line.trim_start().starts_with("```");
        let title = line.trim_start_matches([' ', '#']).trim_matches(['*', ':', ' ']);
        let known = HEADINGS.iter().find(|(name, _)| name.eq_ignore_ascii_case(title)).map(|(_, part)| *part);
        let is_marked = line.trim_start().starts_with('#');
        let is_heading = is_marked && line.trim_start().trim_start_matches('#').starts_with(' ');
        // A fence that was never closed must not swallow the parts after it.
        in_fence &= !(is_heading && known.is_some() && line.starts_with("## "));
        if !in_fence && (is_heading || known.is_some()) {
            let (is_lesser, last) = (line.starts_with("###"), parts[parts.len() - 1].0);
            // A lesser heading that we do not know goes on with its part.
            let part = known.unwrap_or(if is_lesser && last != Part::NextSteps { last } else { Part::Unknown });
            parts.push((part, format!("#### {title}\n"), String::new()));
        } else if let Some((.., body)) = parts.last_mut() {
            body.extend([if is_marked { "    " } else { "" }, line, "\n"]);
        }
    }
    parts.retain(|(.., body)| body.contains(char::is_alphanumeric));
    parts
}
