//! Splits a model's text at its headings.

use crate::text::{clean, without_tags};

/// Where a part belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Under no heading, or one that we do not know.
    Unknown,
    Chapter,
    Lessons,
    Wishes,
    State,
    NextSteps,
    Struck,
}

/// Our headings in the order in which they are asked for, then those of Pi's summary that speak of the present.
const HEADINGS: &[(&str, Kind)] = &[
    ("work", Kind::Chapter),
    ("decisions", Kind::Chapter),
    ("findings", Kind::Chapter),
    ("lessons", Kind::Lessons),
    ("wishes", Kind::Wishes),
    ("state", Kind::State),
    ("next steps", Kind::NextSteps),
    ("struck", Kind::Struck),
    ("in progress", Kind::NextSteps),
    ("blocked", Kind::NextSteps),
];
const LESSER: &str = "#### ";
/// How many headings are asked for, without and with the one for striking.
const ASKED: std::ops::RangeInclusive<usize> = 7..=8;

/// A heading with what stands under it, fit for a checkpoint: with no credentials and none of our tags.
pub struct Part {
    pub kind: Kind,
    /// Empty before the first heading.
    pub title: String,
    /// Empty if it has no word.
    pub body: String,
    number: Option<usize>,
    /// How many `#` its heading has.
    level: usize,
}

impl Part {
    pub fn with_body(&self, body: String) -> Self {
        Self { body, title: self.title.clone(), ..*self }
    }

    /// With a heading below ours, or nothing.
    pub fn headed(&self) -> String {
        let is_bare = self.title.is_empty() || self.body.is_empty() || self.body.starts_with(LESSER);
        if is_bare { self.body.clone() } else { format!("{LESSER}{}\n{}", self.title, self.body) }
    }
}

/// The bodies as one text. Those with a heading of their own come last, so that it covers nothing else.
pub fn joined<'a>(parts: impl Iterator<Item = &'a Part>) -> String {
    let (headed, plain): (Vec<_>, Vec<_>) = parts.map(|part| &*part.body).partition(|body| body.starts_with(LESSER));
    [plain, headed].concat().concat().trim_end().to_owned()
}

pub fn parts(text: &str) -> Vec<Part> {
    let mut parts = split(text);
    let top = parts.iter().map(|part| part.level).filter(|level| *level >= 2).min().unwrap_or(1);
    // A model may translate the headings, which are then known by their numbers or their order.
    if parts.iter().all(|part| part.kind != Kind::Chapter) {
        let mut headed: Vec<_> = parts.iter_mut().filter(|part| part.level == top).collect();
        let count = headed.len();
        for (index, part) in headed.iter_mut().enumerate().filter(|(_, part)| part.kind == Kind::Unknown) {
            let by_number = part.number.filter(|number| count >= 3 && (1..=*ASKED.end()).contains(number));
            let place = by_number.map(|number| number - 1).or(ASKED.contains(&count).then_some(index));
            part.kind = place.map_or(Kind::Unknown, |place| HEADINGS[place].1);
        }
    }
    // What is blocked must not pass for a step to take. A lesser heading that we do not know goes on with its part.
    for at in 1..parts.len() {
        if HEADINGS[*ASKED.end()..].iter().any(|(name, _)| name.eq_ignore_ascii_case(&parts[at].title)) {
            parts[at].kind = if parts[at - 1].kind == Kind::State { Kind::State } else { Kind::NextSteps };
            parts[at].body = parts[at].headed();
        } else if parts[at].kind == Kind::Unknown && parts[at].level > top && parts[at - 1].level <= parts[at].level {
            let is_pis_plan = parts[at - 1].kind == Kind::NextSteps && parts[at - 1].level > top;
            parts[at].kind = if is_pis_plan { Kind::Unknown } else { parts[at - 1].kind };
            // These stand without their headings, and "Not yet done" must not be lost.
            if matches!(parts[at].kind, Kind::State | Kind::NextSteps) {
                parts[at].body = parts[at].headed();
            }
        }
    }
    parts
}

fn split(text: &str) -> Vec<Part> {
    let mut text = clean(text).into_owned();
    // The ledger has these lists, and has them right.
    for tag in ["modified-files", "read-files"] {
        if text.trim_end().ends_with(&format!("</{tag}>")) {
            text.truncate(text.rfind(&format!("<{tag}>")).unwrap_or(text.len()));
        }
    }
    let opening = Part { kind: Kind::Unknown, title: String::new(), body: String::new(), number: None, level: 0 };
    let (mut parts, mut in_fence) = (vec![opening], false);
    for line in without_tags(&text).split(['\n', '\u{2028}', '\u{2029}']).map(str::trim_end).filter(|it| !it.is_empty())
    {
        in_fence ^= line.trim_start().starts_with("```");
        let marks = line.trim_start().bytes().take_while(|byte| *byte == b'#').count();
        let is_heading = marks > 0 && line.trim_start()[marks..].starts_with(' ');
        let (number, title) = numbered(line.trim_start_matches([' ', '#', '*']));
        let title = title.trim_matches(['*', ':', ' ']);
        let name = title.split_once(" (").filter(|_| is_heading).map_or(title, |(name, _)| name);
        let known = HEADINGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, kind)| *kind);
        // A fence that was never closed must not swallow the parts after it.
        in_fence &= !(known.is_some() && line.starts_with("## "));
        if !in_fence && (is_heading || known.is_some()) {
            let (kind, level) = (known.unwrap_or(Kind::Unknown), if is_heading { marks } else { 2 });
            parts.push(Part { kind, title: title.to_owned(), body: String::new(), number, level });
        } else if let Some(part) = parts.last_mut() {
            part.body.extend([if marks > 0 { "    " } else { "" }, line, "\n"]);
        }
    }
    parts.iter_mut().filter(|part| !part.body.contains(char::is_alphanumeric)).for_each(|part| part.body.clear());
    parts
}

/// The number of `3. Findings` or `3) Findings`, and the rest.
pub fn numbered(line: &str) -> (Option<usize>, &str) {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = line[..line.len() - rest.len()].parse().ok();
    match number.zip(rest.strip_prefix(['.', ')', '、']).filter(|it| !it.starts_with(|c: char| c.is_ascii_digit()))) {
        Some((number, rest)) => (Some(number), rest.trim_start()),
        None => (None, line),
    }
}
