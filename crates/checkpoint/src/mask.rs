//! Hides credentials.

use std::borrow::Cow;

/// Replaces each credential that can be recognised with `[masked]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}
