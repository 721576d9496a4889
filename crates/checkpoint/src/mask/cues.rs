//! Finds the few words that may be, start or name a credential, with one lookup for each byte of a text.

use std::ops::Range;
use std::sync::LazyLock;

use super::value::is_token_byte;
use super::{named, shaped};
use crate::text::word_around;

/// Five bits tell letters apart, whatever their case. Other bytes pass for letters, which costs only a closer look.
const BYTE_BITS: u32 = 5;
const SLOTS: usize = 1 << (3 * BYTE_BITS);

/// For the last three bytes of each cue, a bit for the byte before them.
static ENDS: LazyLock<Box<[u8; SLOTS]>> = LazyLock::new(|| {
    let mut ends = Box::new([0; SLOTS]);
    for cue in shaped::cues().chain(named::cues()) {
        let window = cue.bytes().fold(0, shifted);
        ends[window as usize % SLOTS] |= if cue.len() == 3 { u8::MAX } else { fourth(window) };
    }
    ends
});

/// Each word in or just after which a cue ends.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, ends) = (text.as_bytes(), &**ENDS);
    let (mut next, mut done, mut window) = (0, 0, 0);
    std::iter::from_fn(move || {
        loop {
            let cue = next + first_cue(&bytes[next..], &mut window, ends)?;
            next = cue + 1;
            if let Some(inside) = (done..next).rev().take(4).find(|&at| is_token_byte(bytes[at])) {
                let word = word_around(bytes, done, inside, is_token_byte);
                done = word.end;
                return Some(word);
            }
        }
    })
}

/// Not inlined: an engine optimises a small, busy function long before a large one.
#[inline(never)]
fn first_cue(bytes: &[u8], last_window: &mut u32, ends: &[u8; SLOTS]) -> Option<usize> {
    let mut window = *last_window;
    let found = bytes.iter().position(|&byte| {
        window = shifted(window, byte);
        let before = ends[window as usize % SLOTS];
        before != 0 && before & fourth(window) != 0
    });
    *last_window = window;
    found
}

fn shifted(window: u32, byte: u8) -> u32 {
    window << BYTE_BITS | u32::from(byte) & ((1 << BYTE_BITS) - 1)
}

fn fourth(window: u32) -> u8 {
    1 << (window >> (3 * BYTE_BITS) & 7)
}
