//! Hides credentials.

mod cues;
mod named;
mod shaped;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use named::argument;

/// What stands in for a credential.
const MARK: &str = "[masked]";

/// Replaces each credential that can be recognised with `[masked]`.
///
/// It knows vendors' token prefixes, JSON web tokens, private key blocks, passwords in URLs and commands, headers,
/// and values given to a name such as `API_KEY` or `--password`. Mask before clipping: half a key is not recognised.
///
/// ```
/// assert_eq!(checkpoint::mask("postgres://app:hunter2@db/main"), "postgres://app:[masked]@db/main");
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
    for word in cues::words(text) {
        if secrets.last().is_none_or(|last| !last.contains(&word.start)) {
            let secret = shaped::at(text, word.clone()).or_else(|| named::after(text, word));
            secrets.extend(secret.map(|secret| value::whole(text, secret)));
        }
    }
    secrets.extend(named::in_other_scripts(text));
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
