//! One spelling for each file.

/// Longer strings are not paths.
const MAX_BYTES: usize = 1024;

/// `path` as seen from `folder`, without `.` and `..`, and relative to `cwd` if it lies there.
pub fn resolve(cwd: &str, folder: &str, path: &str) -> Option<String> {
    if path.is_empty() || path.len() + folder.len() > MAX_BYTES || path.contains(char::is_control) {
        return None;
    }
    let is_absolute = |path: &str| path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":");
    let chain = [cwd, folder, path];
    let chain = &chain[chain.iter().rposition(|path| is_absolute(path)).unwrap_or(0)..];
    let (whole, base) = (parts(chain), parts(&[cwd]));
    Some(match whole.strip_prefix(&*base).filter(|_| !base.is_empty()) {
        Some(inside) => inside.join("/"),
        None if chain[0].starts_with(['/', '\\']) => format!("/{}", whole.join("/")),
        None => whole.join("/"),
    })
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

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
