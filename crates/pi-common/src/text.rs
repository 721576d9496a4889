//! Text that is safe and short enough to show.

use unicode_segmentation::UnicodeSegmentation;

/// Removes what a terminal would obey: control characters but the newline, and direction overrides.
pub fn sanitise(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' => Some(' '),
        '\n' => Some(c),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => None,
        _ => (!c.is_control()).then_some(c),
    };
    text.chars().filter_map(shown).collect()
}

/// [`sanitise`] for one line.
pub fn label(text: &str) -> String {
    sanitise(text).replace('\n', " ")
}

/// The first `most` characters as the user sees them, the last of them an ellipsis if there were more.
pub fn shorten(text: &str, most: usize) -> String {
    let mut starts = text.grapheme_indices(true).map(|(start, _)| start).skip(most.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(end), Some(_)) => format!("{}…", &text[..end]),
        _ => text.into(),
    }
}

/// The known word that a mistyped one most likely stands for, if any is near.
pub fn likely<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No word of ours is long, and the comparison takes quadratic time.
    let typed: String = typed.chars().take(64).collect::<String>().to_lowercase();
    let distance = |word: &str| {
        let word = word.to_lowercase();
        let is_start = typed.len().min(word.len()) >= 3 && (word.starts_with(&typed) || typed.starts_with(&word));
        let edits = strsim::osa_distance(&typed, &word);
        (is_start || edits <= word.len().div_ceil(4)).then_some(edits)
    };
    known.into_iter().filter_map(|word| Some((distance(word)?, word))).min_by_key(|near| near.0).map(|near| near.1)
}

/// A count as Pi's footer writes it: `340`, `1.2k`, `200k`, `1.0M`.
pub fn count(number: u64) -> String {
    let scaled = number as f64 / 1e3;
    match number {
        0..1_000 => number.to_string(),
        1_000..9_950 => format!("{scaled:.1}k"),
        9_950..999_500 => format!("{scaled:.0}k"),
        999_500..9_950_000 => format!("{:.1}M", scaled / 1e3),
        _ => format!("{:.0}M", scaled / 1e3),
    }
}

/// A size as people type it: `120000`, `120,000`, `120k` or `1.5M`. A bare `120.000` could mean two things, and is
/// refused.
pub fn tokens(word: &str) -> Result<u64, String> {
    let lower = word.to_lowercase();
    let scaled = |suffix, unit: f64| Some((lower.strip_suffix(suffix)?.parse::<f64>().ok()? * unit).round());
    let grouped = lower.split([',', '_']).skip(1).all(|group| group.len() == 3);
    let whole = || lower.replace([',', '_'], "").parse::<u64>().ok().filter(|_| grouped).map(|count| count as f64);
    let count =
        scaled('k', 1e3).or_else(|| scaled('m', 1e6)).or_else(whole).filter(|count| (0.0..1e15).contains(count));
    count
        .map(|count| count as u64)
        .ok_or_else(|| format!("`{}` is not a token count, such as 120000 or 120k", label(word)))
}

/// A price, with enough digits that a small one is not zero.
pub fn dollars(amount: f64) -> String {
    match amount {
        ..=0.0 => "$0".into(),
        ..0.000_1 => "<$0.0001".into(),
        ..0.1 => format!("${amount:.4}"),
        _ => format!("${amount:.2}"),
    }
}

/// A time: `12 ms`, `4.2 s`.
pub fn duration(milliseconds: u64) -> String {
    if milliseconds < 1_000 { format!("{milliseconds} ms") } else { format!("{:.1} s", milliseconds as f64 / 1e3) }
}

/// A time in its largest whole unit: `1 second`, `5 minutes`, `2 days`.
pub fn age(seconds: u64) -> String {
    let units = [("day", 86_400), ("hour", 3_600), ("minute", 60)];
    let (unit, length) = units.into_iter().find(|&(_, length)| seconds >= length).unwrap_or(("second", 1));
    let count = seconds / length;
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

/// A bar of up to `cells` columns, in eighths of a column. Any share above zero is visible.
pub fn bar(share: f64, cells: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * cells as f64 * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_steers_a_terminal_is_left() {
        let hostile = "a\tb\r\n\u{1b}[31mc\u{7f}\u{9b}\u{202e}d\u{2066}é";
        assert_eq!(sanitise(hostile), "a b\n[31mcdé");
        assert_eq!(label(hostile), "a b [31mcdé");
    }

    #[test]
    fn shortening_keeps_characters_whole() {
        assert_eq!(shorten("abc", 3), "abc");
        assert_eq!(shorten("👩‍💻e\u{301}cd", 3), "👩‍💻e\u{301}…");
    }

    #[test]
    fn counts_have_one_decimal_below_ten_units() {
        let shown = [999, 1_000, 9_949, 9_950, 200_000, 999_500, 12_000_000].map(count);
        assert_eq!(shown, ["999", "1.0k", "9.9k", "10k", "200k", "1.0M", "12M"]);
    }

    #[test]
    fn a_small_share_still_shows() {
        assert_eq!([0.0, 0.001, 0.625, 2.0].map(|share| bar(share, 4)), ["", "▏", "██▌", "████"]);
    }
}
