//! The files of a desk, as a model's file viewer meets them.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// Viewers cut longer lines.
const LINE_BYTES: usize = 1_500;
const GOES_ON: char = '⤸';
/// Unicode has a picture for each control character, from here on.
const PICTURES: u32 = 0x2400;

/// A request that says how large it is, with no line or character that a viewer would drop.
pub fn for_viewer(task: &str, material: &str, reminder: &str) -> String {
    let text = format!("{task}\n\n{material}\n===== END OF THE REQUEST =====\n{reminder}\n");
    let shown = viewable(&text);
    let marks = match shown == text {
        true => String::new(),
        false => {
            format!(" A line that ends in {GOES_ON} goes on in the next, and signs such as ␍ are control characters.")
        }
    };
    format!("This request has {}. Read all of it, in parts if need be.{marks}\n\n{shown}", size(&shown))
}

/// In words.
pub fn size(text: &str) -> String {
    let (lines, characters) = (text.lines().count(), text.chars().count());
    format!("about {lines} lines and {characters} characters ({} tokens)", pi_session::tokens::estimate(text))
}

/// Writes a file so that nobody sees a part of it.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(text.as_bytes())?;
        anyhow::Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| path.display().to_string())
}

/// A reply as any editor saves it.
pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

fn viewable(text: &str) -> String {
    let picture = |it: char| match it {
        '\t' | '\n' | ' '.. => it,
        _ => char::from_u32(PICTURES + u32::from(it)).unwrap_or(it),
    };
    let mut shown = String::new();
    for mut line in text.chars().map(picture).collect::<String>().split_inclusive('\n') {
        while line.len() > LINE_BYTES {
            let most = line.floor_char_boundary(LINE_BYTES - 1);
            let (start, rest) = line.split_at(line[..most].rfind(' ').map_or(most, |space| space + 1));
            shown += &format!("{start}{GOES_ON}\n");
            line = rest;
        }
        shown += line;
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lines_are_broken_so_that_they_can_be_joined_again() {
        let text = format!("  {}\n{}\nend\n", "word ".repeat(900), "한".repeat(2_000));
        let shown = viewable(&text);
        assert!(shown.lines().all(|line| line.len() <= LINE_BYTES + GOES_ON.len_utf8()));
        assert_eq!(shown.replace("⤸\n", ""), text);
        assert_eq!(viewable("a\0\x1b\tb\r\n"), "a␀␛\tb␍\n");
    }
}
