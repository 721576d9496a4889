//! The files that were surely changed, and those that were read, in Pi's tags.

use std::collections::BTreeMap;
use std::ops::Bound;

use rustc_hash::FxHashSet;

use crate::facts::action::Touch;
use crate::facts::paths::file_name;
use crate::section::{Room, Section, cost};
use crate::span::Span;
use crate::stored::Kept;
use crate::text::inert;

/// For the closing tag and the remark before it.
const CLOSING_TOKENS: usize = 16;
/// Each compaction stores its lists, so they are bounded.
const MOST_STORED: usize = 2000;

/// Each file once, the last touched first.
pub struct Files<'a>(Vec<File<'a>>);

struct File<'a> {
    path: &'a str,
    touch: Touch,
    /// Where it last changed, or else was last read.
    position: usize,
}

impl<'a> Files<'a> {
    pub fn of(span: &Span<'a>) -> Self {
        let mut files = BTreeMap::<&str, File>::new();
        for step in span.steps() {
            for path in step.missing() {
                match files.get_mut(path) {
                    Some(file) if file.touch == Touch::Changed => file.touch = Touch::Lost,
                    Some(file) if file.touch == Touch::Read => _ = files.remove(path),
                    _ => {}
                }
            }
            for (touch, path) in step.touches() {
                let file = files.entry(path).or_insert(File { path, touch: *touch, position: step.position });
                match (file.touch, touch) {
                    (Touch::Read, _) | (_, Touch::Changed | Touch::Removed | Touch::Moved | Touch::Lost) => {
                        (file.touch, file.position) = (*touch, step.position);
                    }
                    // What can be read is there.
                    (_, Touch::Read) => file.touch = Touch::Changed,
                }
                if matches!(touch, Touch::Removed | Touch::Moved) {
                    let inside: Vec<_> = inside(&files, path).collect();
                    inside.into_iter().for_each(|path| _ = files.remove(path));
                }
            }
        }
        // A folder that was removed and then filled again is there.
        let is_filled = |path: &str| inside(&files, path).next().is_some();
        let refilled: Vec<&str> =
            files.values().filter(|it| !it.exists() && is_filled(it.path)).map(|it| it.path).collect();
        let mut files: Vec<_> = files.into_values().filter(|file| !refilled.contains(&file.path)).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.position));
        Self(files)
    }

    /// The paths that were only read, or those that were changed, sorted.
    pub fn list(&self, is_read: bool) -> Vec<String> {
        let mut paths: Vec<_> = self.only(is_read).take(MOST_STORED).map(|file| file.path.to_owned()).collect();
        paths.sort_unstable();
        paths
    }

    /// The last touched that fit.
    pub fn section(&self, span: &Span, is_read: bool, budget: usize) -> (Section, Kept) {
        let tag = if is_read { "read-files" } else { "modified-files" };
        let mut room = Room::under(tag, budget.saturating_sub(CLOSING_TOKENS));
        // A file that was moved is listed where it went. Its old name is worth a line only if the name changed too.
        let names: FxHashSet<_> = self.0.iter().filter(|file| file.exists()).map(|file| file_name(file.path)).collect();
        let is_news = |file: &&File| file.touch != Touch::Moved || !names.contains(file_name(file.path));
        let files = || self.only(is_read).filter(is_news);
        let lines = files().map(|file| span.corrections.apply(file.position, file.line()));
        let mut lines: Vec<_> =
            lines.filter(|line| !line.is_empty()).take_while(|line| room.take(cost(line))).collect();
        let kept = Kept { whole: lines.len(), clipped: 0, left: files().count() - lines.len() };
        if lines.is_empty() {
            return (Section::default(), kept);
        }
        lines.sort_unstable();
        lines.extend((kept.left > 0).then(|| format!("(and {} more)", kept.left)));
        (Section::of(format!("<{tag}>\n{}\n</{tag}>", lines.join("\n"))), kept)
    }

    fn only(&self, is_read: bool) -> impl Iterator<Item = &File<'a>> {
        self.0.iter().filter(move |file| (file.touch == Touch::Read) == is_read)
    }
}

/// The known paths in a folder.
fn inside<'a>(files: &BTreeMap<&'a str, File>, folder: &str) -> impl Iterator<Item = &'a str> {
    let folder = format!("{folder}/");
    let later = files.range::<str, _>((Bound::Included(&*folder), Bound::Unbounded)).map(|(path, _)| *path);
    later.take_while(move |path| path.starts_with(&folder))
}

impl File<'_> {
    fn exists(&self) -> bool {
        matches!(self.touch, Touch::Read | Touch::Changed)
    }

    fn line(&self) -> String {
        let end = match self.touch {
            Touch::Removed => " (deleted)",
            Touch::Moved => " (moved away)",
            Touch::Lost => " (later not found)",
            Touch::Read | Touch::Changed => "",
        };
        // A file may be called `## Pinned by the user`.
        format!("{}{}{end}", if self.path.starts_with(['#', '-']) { "./" } else { "" }, inert(self.path))
    }
}
