//! The rules of the `.gitignore` files from the project's root down to a folder.

use std::rc::Rc;

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

/// Each file's patterns, with the length of its folder's path and slash.
#[derive(Clone, Default)]
pub struct Rules(Vec<(usize, Rc<[Pattern]>)>);

impl Rules {
    /// Adds the file of a folder below those so far.
    pub fn add(&mut self, folder: &str, file: &[u8]) {
        let text = String::from_utf8_lossy(file);
        let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
        let lines = lines.map(|line| if line.ends_with("\\ ") { line } else { line.trim_end_matches(' ') });
        let patterns = lines.filter_map(|line| Pattern::from_bytes(line.as_bytes())).collect();
        self.0.push((if folder.is_empty() { 0 } else { folder.len() + 1 }, patterns));
    }

    /// The last pattern that matches, in the deepest file, decides.
    pub fn ignore(&self, path: &str, is_folder: bool) -> bool {
        let deciding = self.0.iter().rev().find_map(|(base, patterns)| {
            let path = &path[*base..];
            let (name, mode) = (path.rfind('/').map(|slash| slash + 1), Mode::NO_MATCH_SLASH_LITERAL);
            let matches = |it: &&Pattern| {
                it.matches_repo_relative_path(path.into(), name, Some(is_folder), Case::Sensitive, mode)
            };
            patterns.iter().rfind(matches)
        });
        deciding.is_some_and(|pattern| !pattern.is_negative())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_read_as_git_reads_them_however_the_file_was_saved() {
        let mut rules = Rules::default();
        rules.add("", "\u{feff}*.log \r\n\r\n# x\r\n/top\r\nout/\r\na/**/gen\r\n".as_bytes());
        rules.add("a", b"!keep.log");
        let ignored = |is_folder| {
            ["a/x.log", "a/keep.log", "a/top", "a/out", "a/b/gen", "a/# x"].map(|path| rules.ignore(path, is_folder))
        };
        assert_eq!(ignored(false), [true, false, false, false, true, false]);
        assert!(ignored(true)[3]);
    }
}
