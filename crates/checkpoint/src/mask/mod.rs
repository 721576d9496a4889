//! Hides credentials.

mod cues;
mod named;
mod shaped;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use named::argument;

/// What stands in for a credential.
pub const MARK: &str = "[masked]";

/// Replaces each credential that can be recognised with `[masked]`.
///
/// It knows vendors' token prefixes, JSON web tokens, private key blocks, passwords in URLs and commands, headers,
/// and values given to a name such as `API_KEY` or `--password`. Mask before clipping: half a key is not recognised.
///
/// ```
/// assert_eq!(checkpoint::mask("postgres://app:hunter2@db/main"), "postgres://app:[masked]@db/main");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for word in cues::words(text) {
        if secrets.last().is_none_or(|last| !last.contains(&word.start)) {
            let secret = shaped::at(text, word.clone()).or_else(|| named::after(text, word));
            secrets.extend(secret.map(|secret| value::whole(text, secret)));
        }
    }
    secrets.extend(named::in_other_scripts(text));
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::new(), 0);
    for secret in secrets {
        if secret.start >= done {
            masked.extend([&text[done..secret.start], MARK]);
        }
        done = done.max(secret.end);
    }
    Cow::Owned(masked + &text[done..])
}
