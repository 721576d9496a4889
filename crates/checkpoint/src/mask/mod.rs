//! Hides credentials.

mod named;
mod shaped;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use crate::text::cued_words;
pub use named::argument;
use value::is_token_byte;

/// What stands in for a credential.
const MARK: &str = "[masked]";
const SLOT_BITS: u32 = 14;

/// Has the slot of the last three or four bytes of each cue. Only words with one are examined.
static CUES: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let mut cues = vec![false; 1 << SLOT_BITS];
    for cue in shaped::cues().chain(named::cues()) {
        cues[slot(cue.bytes().fold(0, |window, byte| window << 8 | u32::from(byte)))] = true;
    }
    cues
});

/// Replaces each credential that can be recognised with `[masked]`.
///
/// It knows vendors' token prefixes, JSON web tokens, private key blocks, passwords in URLs and commands, headers,
/// and values given to a name such as `API_KEY` or `--password`. Mask before clipping: half a key is not recognised.
///
/// ```
/// assert_eq!(checkpoint::mask("postgres://app:hunter2@db/main"), "postgres://app:[masked]@db/main");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    let cues = &*CUES;
    let is_cue = |window: u32| cues[slot(window)] | cues[slot(window & 0xff_ffff)];
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for word in cued_words(text, is_token_byte, is_cue) {
        if secrets.last().is_none_or(|last| !last.contains(&word.start)) {
            secrets.extend(shaped::at(text, word.clone()).or_else(|| named::after(text, word)));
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

/// A hash of four bytes, whatever their letter case.
fn slot(window: u32) -> usize {
    ((window & 0xdfdf_dfdf).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}
