//! The rules of the `.gitignore` files from the top of the repository down to a folder.

use std::rc::Rc;

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

use super::guard::Root;

const MOST_FILE_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Rules {
    /// The way from the top of the repository to the project's root, with a last slash unless it is empty.
    lead: String,
    /// Each file's patterns, with the length of its folder's path from the top.
    files: Vec<(usize, Rc<[Pattern]>)>,
}

impl Rules {
    /// The rules of all the folders above this one.
    pub fn above(root: &Root, folder: &str) -> Self {
        let mut rules = Self::around(root).unwrap_or_default();
        let ends = (!folder.is_empty()).then_some(0).into_iter().chain(folder.match_indices('/').map(|(at, _)| at));
        ends.for_each(|end| rules.read(root, &folder[..end]));
        rules
    }

    /// Adds the file of a folder below those so far.
    pub fn read(&mut self, root: &Root, folder: &str) {
        self.add(folder, &root.read(&format!("{folder}/.gitignore"), MOST_FILE_BYTES).unwrap_or_default());
    }

    /// The last pattern that matches, in the deepest file, decides.
    pub fn ignore(&self, path: &str, is_folder: bool) -> bool {
        let path = [&self.lead, path].concat();
        let deciding = self.files.iter().rev().find_map(|(base, patterns)| {
            let path = &path[*base..];
            let (name, mode) = (path.rfind('/').map(|slash| slash + 1), Mode::NO_MATCH_SLASH_LITERAL);
            let matches = |it: &&Pattern| {
                it.matches_repo_relative_path(path.into(), name, Some(is_folder), Case::Sensitive, mode)
            };
            patterns.iter().rfind(matches)
        });
        deciding.is_some_and(|pattern| !pattern.is_negative())
    }

    /// The rules from outside the project, unless they ignore it whole, as a home folder's repository may.
    fn around(root: &Root) -> Option<Self> {
        let (way, mut rules) = (root.way_from_repository()?, Self::default());
        for (depth, name) in way.iter().enumerate() {
            let file = format!("{}.gitignore", "../".repeat(way.len() - depth));
            rules.add("", &root.read(&file, MOST_FILE_BYTES).unwrap_or_default());
            if rules.ignore(name, true) {
                return None;
            }
            rules.lead.extend([name, "/"]);
        }
        Some(rules)
    }

    fn add(&mut self, folder: &str, file: &[u8]) {
        let text = String::from_utf8_lossy(file);
        let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
        let lines = lines.map(|line| if line.ends_with("\\ ") { line } else { line.trim_end_matches(' ') });
        let patterns = lines.filter_map(|line| Pattern::from_bytes(line.as_bytes())).collect();
        self.files.push((self.lead.len() + folder.len() + usize::from(!folder.is_empty()), patterns));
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
