//! Finds the few words that may be, start or name a credential, in one pass over a text.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;

use crate::named::{self, Kind, OTHER_NAMES};
use crate::shaped;
use crate::value::is_token_byte;

/// The names in other scripts come first, so that a pattern's number is its place in [`OTHER_NAMES`].
static CUES: LazyLock<DFA> = LazyLock::new(|| {
    let patterns = OTHER_NAMES.iter().map(|(name, _)| *name).chain(shaped::cues()).chain(named::cues());
    DFA::builder().ascii_case_insensitive(true).build(patterns).expect("a few short patterns")
});

pub enum Cue {
    /// An ASCII word in or just after which a cue ends.
    Word(Range<usize>),
    /// A name in another script ends here.
    OtherName(Kind, usize),
}

pub fn find(text: &str) -> impl Iterator<Item = Cue> {
    let (bytes, mut done) = (text.as_bytes(), 0);
    let matches = CUES.try_find_overlapping_iter(text.into()).expect("the search is not anchored");
    matches.filter_map(move |found| {
        if let Some((_, kind)) = OTHER_NAMES.get(found.pattern().as_usize()) {
            return Some(Cue::OtherName(*kind, found.end()));
        }
        let inside = (done..found.end()).rev().take(4).find(|&at| is_token_byte(bytes[at]))?;
        let start = inside - bytes[done..inside].iter().rev().take_while(|&&byte| is_token_byte(byte)).count();
        done = inside + bytes[inside..].iter().take_while(|&&byte| is_token_byte(byte)).count();
        Some(Cue::Word(start..done))
    })
}
