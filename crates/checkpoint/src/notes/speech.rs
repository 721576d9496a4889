//! What the user said, and how much of it sounds like a rule.

use pi_session::tokens::estimate;

use crate::text::{clean, head, sentences, shorten, tail};

/// A shorter message is kept word for word.
const WHOLE_CHARS: usize = 1000;
/// Of a longer text, only this much at each end is searched for rules.
const END_BYTES: usize = 32 << 10;

/// Words that make an instruction last. One in a spaced script matches at the start of a word, and with a trailing
/// space only as a whole word.
#[rustfmt::skip]
const STANDING: &[&str] = &[
    "never ", "always ", "from now on", "remember", "rule", "under no ", "at all times", "forbid", "not allowed",
    "off limits", "important", "going forward", "whenever", "every time", "ever ",
    "nie ", "niemals", "immer ", "ab jetzt", "jamais", "toujours", "désormais", "nunca", "siempre", "sempre", "jamás",
    "mai ", "nooit", "altijd", "nigdy", "zawsze", "nikdy", "vždy", "asla", "her zaman", "jangan", "selalu", "luôn",
    "không bao giờ", "никогда", "всегда", "запомни", "нельзя", "ніколи", "завжди", "永远", "永遠", "绝不", "绝对", "始终",
    "禁止", "务必", "记住", "一律", "以后", "絶対", "必ず", "常に", "決して", "今後", "절대", "항상", "반드시", "أبدا", "دائما",
    "कभी", "हमेशा",
];
/// How a correction starts. It ranks with the rules, so that it is not left out while what it corrects stays.
#[rustfmt::skip]
const CORRECTING: &[&str] = &[
    "no ", "nope", "actually", "wait ", "sorry", "correction", "scratch that", "nein ", "non ", "não ", "нет ", "不对",
    "不，", "いいえ", "いや", "아니",
];
/// Words of a constraint or a decision.
#[rustfmt::skip]
const BINDING: &[&str] = &[
    "don't", "dont ", "do not", "must", "only ", "avoid", "prefer", "instead", "actually", "no ", "not ", "stop ",
    "decid", "decision", "make sure", "keep ", "use ", "should", "wrong", "correction", "without ",
    "nicht ", "kein", "muss", "nur ", "nein ", "statt", "pas ", "doit", "non ", "plutôt", "debe", "solo ", "não ",
    "deve", "не ", "нет ", "только", "вместо", "долж", "不要", "不能", "不得", "必须", "必須", "只能", "不对", "改成", "改用",
    "别", "ないで", "ではなく", "いいえ", "마세요", "하지 마", "말고", "아니", "لا ", "मत ",
];

/// A user-role message, cleaned.
#[derive(Clone, Debug, Default)]
pub struct Speech {
    /// All of it, or its head, the rules in its middle, and its tail.
    pub text: String,
    pub is_clipped: bool,
    pub images: usize,
    /// 2 for a standing rule or a correction, 1 for a constraint, else 0.
    pub weight: u8,
    /// The name and file of the skill that it called.
    pub skill: Option<(String, String)>,
    /// Whether an extension sent it.
    pub from_extension: bool,
}

impl Speech {
    pub fn of(text: &str, images: usize) -> Self {
        let (text, skill) = without_skill_body(text);
        let text = clean(&text);
        let text = text.trim();
        let is_clipped = text.chars().nth(WHOLE_CHARS - 1).is_some();
        let text = if is_clipped { gist(text, 320, 4) } else { text.to_owned() };
        Self { weight: weight(&text), text, is_clipped, images, skill, from_extension: false }
    }
}

/// Turns Pi's expansion of a skill back into what was typed, and gives the skill's name and file.
pub fn without_skill_body(text: &str) -> (String, Option<(String, String)>) {
    let parsed = (|| {
        let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once("\" location=\"")?;
        let (location, rest) = rest.split_once("\">\n")?;
        let arguments =
            rest.split_once("\n</skill>\n\n").map(|(_, it)| it).or(rest.ends_with("\n</skill>").then_some(""))?;
        Some((format!("/skill:{name} {}", arguments.trim()), Some((name.to_owned(), location.to_owned()))))
    })();
    parsed.unwrap_or_else(|| (text.to_owned(), None))
}

/// The first `chars` characters, up to `rules` sentences that sound binding, and a tail half as long.
pub fn gist(text: &str, chars: usize, rules: usize) -> String {
    let start = text.char_indices().nth(chars).map_or(text, |(at, _)| &text[..at]);
    let finishes_word = text[start.len()..].bytes().take(24).take_while(u8::is_ascii_graphic).count();
    let (start, rest) = text.split_at(start.len() + finishes_word);
    let end = rest.char_indices().nth_back(chars / 2).map_or(rest, |(at, _)| &rest[at..]);
    if end.len() + 40 >= rest.len() {
        return text.to_owned();
    }
    let end = end.split_once(' ').filter(|(part, _)| part.len() < 24).map_or(end, |(_, end)| end);
    let early = head(text, END_BYTES);
    let all = sentences(early).chain(sentences(tail(&text[early.len()..], END_BYTES))).map(str::trim);
    let unseen = all.filter(|it| !start.contains(it) && !end.contains(it) && estimate(it) < 200);
    let mut found: Vec<_> = unseen.map(|it| (weight(it), it)).filter(|(weight, _)| *weight > 0).enumerate().collect();
    found.sort_by_key(|(_, (weight, _))| std::cmp::Reverse(*weight));
    found.dedup_by_key(|(_, (_, sentence))| *sentence);
    found.truncate(rules);
    found.sort_by_key(|(order, _)| *order);
    let middle = found.into_iter().map(|(_, (_, sentence))| shorten(sentence, 300));
    [start.trim_end().into()].into_iter().chain(middle).chain([end.into()]).collect::<Vec<_>>().join(" […] ")
}

fn weight(text: &str) -> u8 {
    let spaced = text.chars().flat_map(char::to_lowercase).map(|c| match c {
        '’' => '\'',
        _ if c != '\'' && (c.is_ascii_punctuation() || c.is_whitespace()) => ' ',
        _ => c,
    });
    let spaced: String = [' '].into_iter().chain(spaced).chain([' ']).collect();
    let has = |cue: &&str| {
        let is_spaced = cue.starts_with(|c: char| c < '\u{600}');
        spaced.contains(cue) && (!is_spaced || spaced.match_indices(cue).any(|(at, _)| spaced[..at].ends_with(' ')))
    };
    let corrects = CORRECTING.iter().any(|cue| spaced.trim_start().starts_with(cue));
    if corrects || STANDING.iter().any(has) { 2 } else { u8::from(BINDING.iter().any(has)) }
}
