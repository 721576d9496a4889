//! The files that were changed and read, in Pi's tags.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::section::{Room, Section, cost};
use super::{Fate, Span};
use crate::notes::Touch;
use crate::notes::paths::file_name;
use crate::text::inert;

/// For the closing tag and the remarks before it.
const CLOSING_TOKENS: usize = 26;
/// Each compaction stores its lists, so they are bounded.
const MOST_STORED: usize = 2000;

/// Each file once, the last touched first.
pub struct Files<'a>(Vec<File<'a>>);

struct File<'a> {
    path: &'a str,
    touch: Touch,
    order: usize,
}

impl<'a> Files<'a> {
    pub fn of(span: Span<'a>) -> Self {
        let mut files = FxHashMap::<&str, File>::default();
        let touches = span.history.notes.steps(0..span.cut).flat_map(|step| step.touches());
        for (order, (touch, path)) in touches.enumerate() {
            let file = files.entry(path).or_insert(File { path, touch: *touch, order });
            file.order = order;
            file.touch = match (file.touch, touch) {
                (Touch::Changed | Touch::Removed | Touch::Moved, Touch::Read) => Touch::Changed,
                _ => *touch,
            };
        }
        let mut files: Vec<_> = files.into_values().collect();
        // A folder that was removed and then filled again is there.
        let folders: FxHashSet<_> =
            files.iter().filter(|file| file.exists()).filter_map(|file| Some(file.path.rsplit_once('/')?.0)).collect();
        files.retain(|file| file.exists() || !folders.contains(file.path));
        files.sort_unstable_by_key(|file| std::cmp::Reverse(file.order));
        Self(files)
    }

    /// The paths that are still there.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|file| file.exists()).map(|file| file.path)
    }

    pub fn changed_paths(&self) -> impl Iterator<Item = &'a str> {
        self.only(false).map(|file| file.path)
    }

    /// The paths that were only read, and those that were changed, sorted.
    pub fn lists(&self) -> (Vec<String>, Vec<String>) {
        let list = |is_read| {
            let mut paths: Vec<_> = self.only(is_read).take(MOST_STORED).map(|file| file.path.to_owned()).collect();
            paths.sort_unstable();
            paths
        };
        (list(true), list(false))
    }

    pub fn changed(&self, budget: usize) -> Section {
        // A moved file is listed where it went. Its old name is worth a line only if the name changed too.
        let names: FxHashSet<_> = self.paths().map(file_name).collect();
        let is_news = |file: &&File| file.touch != Touch::Moved || !names.contains(file_name(file.path));
        listing("modified-files", self.only(false).filter(is_news).collect(), budget)
    }

    pub fn read(&self, budget: usize) -> Section {
        listing("read-files", self.only(true).collect(), budget)
    }

    fn only(&self, is_read: bool) -> impl Iterator<Item = &File<'a>> {
        self.0.iter().filter(move |file| (file.touch == Touch::Read) == is_read)
    }
}

impl File<'_> {
    fn exists(&self) -> bool {
        matches!(self.touch, Touch::Read | Touch::Changed)
    }
}

/// One path a line if that takes at most a quarter of the budget, else one folder a line. What is gone comes last.
fn listing(tag: &str, files: Vec<&File>, budget: usize) -> Section {
    let paths = |exists| files.iter().filter(|file| file.exists() == exists).map(|file| inert(file.path)).collect();
    let (mut present, gone): (Vec<String>, Vec<String>) = (paths(true), paths(false));
    let mut room = Room::under(tag, budget.saturating_sub(CLOSING_TOKENS));
    let plain: usize = present.iter().map(|path| cost(path)).sum();
    let (mut lines, mut listed) = if plain * 4 <= room.left() && room.take(plain) {
        present.sort_unstable();
        let count = present.len();
        (present, count)
    } else {
        by_folder(&present, &mut room)
    };
    let (gone, count) = by_folder(&gone, &mut room);
    listed += count;
    let fate = Fate { whole: listed, clipped: 0, left: files.len() - listed };
    if listed == 0 {
        return Section::default().with(fate);
    }
    // A file may be called `## Pinned by the user`.
    lines.iter_mut().filter(|line| line.starts_with('#')).for_each(|line| line.insert_str(0, "./"));
    lines.extend((count > 0).then(|| format!("(deleted or moved: {})", gone.join(", "))));
    lines.extend((fate.left > 0).then(|| format!("(and {} more)", fate.left)));
    Section::of(format!("<{tag}>\n{}\n</{tag}>", lines.join("\n"))).with(fate)
}

/// As many of the first paths as fit, as `folder/{a, b}`, and their number.
fn by_folder(paths: &[String], room: &mut Room) -> (Vec<String>, usize) {
    let mut folders = BTreeMap::<&str, Vec<&str>>::new();
    for path in paths {
        let (folder, name) = path.split_at(path.len() - file_name(path).len());
        if !room.take(cost(name) + if folders.contains_key(folder) { 0 } else { cost(folder) + 2 }) {
            break;
        }
        folders.entry(folder).or_default().push(name);
    }
    let count = folders.values().map(Vec::len).sum();
    let line = |(folder, mut names): (&str, Vec<&str>)| {
        names.sort_unstable();
        let list = names.join(", ");
        if names.len() == 1 || folder.is_empty() { format!("{folder}{list}") } else { format!("{folder}{{{list}}}") }
    };
    (folders.into_iter().map(line).collect(), count)
}
