//! Hides credentials in text. It knows nothing of Pi or of sessions.
//!
//! One pass finds the words that may lead to a credential. Each is then judged by its own form, or by the name that
//! stands before it.

mod cues;
mod named;
mod shaped;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use named::argument;

use cues::Cue;
use value::MARK;

/// Replaces each credential that can be recognised with `[masked]`.
///
/// It knows vendors' token prefixes, JSON web tokens, private key blocks, passwords in URLs and commands, headers,
/// and values given to a name such as `API_KEY` or `--password`. Mask before clipping: half a key is not recognised.
///
/// ```
/// assert_eq!(mask::mask("postgres://app:hunter2@db/main"), "postgres://app:[masked]@db/main");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, |_| MARK.into())
}

/// [`mask`] with a mark on each line of a credential, so that every line keeps its number.
pub fn mask_in_place(text: &str) -> Cow<'_, str> {
    replace(text, |secret| vec![MARK; secret.split('\n').count()].join("\n").into())
}

fn replace(text: &str, mark: impl Fn(&str) -> Cow<'static, str>) -> Cow<'_, str> {
    let (secrets, mut masked, mut done) = (secrets(text), String::new(), 0);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    for secret in secrets {
        masked.extend([&text[done..secret.start], &mark(&text[secret.clone()])]);
        done = secret.end;
    }
    Cow::Owned(masked + &text[done..])
}

/// Where the credentials are, in order. Those that overlap count as one.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for cue in cues::find(text) {
        let secret = match cue {
            Cue::Word(word) if secrets.last().is_some_and(|last| last.contains(&word.start)) => None,
            Cue::Word(word) => shaped::at(text, word.clone()).or_else(|| named::after(text, word)),
            Cue::OtherName(kind, end) => named::nearby(kind, &text[end..]).map(|it| end + it.start..end + it.end),
        };
        secrets.extend(secret.map(|secret| value::whole(text, secret)));
    }
    secrets.sort_by_key(|secret| secret.start);
    secrets.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        if overlaps {
            last.end = last.end.max(next.end);
        }
        overlaps
    });
    secrets
}
