//! One spelling for each file.

use std::borrow::Cow;

/// Longer strings are not paths.
const MAX_BYTES: usize = 1024;

/// `path` as seen from `folder`, without `.` and `..`, and relative to `cwd` if it lies there.
pub fn resolve(cwd: &str, folder: &str, path: &str) -> Option<String> {
    let breaks_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if path.is_empty() || path.len() + folder.len() > MAX_BYTES || path.contains(breaks_line) {
        return None;
    }
    if path.contains("://") {
        return Some(path.to_owned());
    }
    let is_windows = has_drive(cwd);
    let path = if is_windows { with_drive(path) } else { path.into() };
    let chain = [cwd, folder, &path];
    let chain = &chain[chain.iter().rposition(|it| it.starts_with(['/', '\\', '~']) || has_drive(it)).unwrap_or(0)..];
    let (whole, base) = (parts(chain), parts(&[cwd]));
    let is_same = |(a, b): (&&str, &&str)| a == b || (is_windows && a.eq_ignore_ascii_case(b));
    if !base.is_empty() && whole.len() >= base.len() && whole.iter().zip(&base).all(is_same) {
        return Some(whole[base.len()..].join("/"));
    }
    // A network share starts with two slashes.
    let root = chain[0].bytes().take_while(|byte| b"/\\".contains(byte)).take(1 + usize::from(is_windows)).count();
    Some("/".repeat(root) + &whole.join("/"))
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |at| at + 1)..]
}

fn has_drive(path: &str) -> bool {
    path.get(1..2) == Some(":")
}

/// Git Bash writes `C:\x` as `/c/x`.
fn with_drive(path: &str) -> Cow<'_, str> {
    match path.as_bytes() {
        [b'/', drive, b'/', ..] => format!("{}:{}", drive.to_ascii_uppercase() as char, &path[2..]).into(),
        _ => path.into(),
    }
}

fn parts<'a>(chain: &[&'a str]) -> Vec<&'a str> {
    let mut parts = Vec::new();
    for part in chain.iter().flat_map(|path| path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}
