//! The files that were changed and read, in Pi's tags.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::section::{Room, Section, cost};
use super::{Fate, Span};
use crate::notes::Touch;
use crate::notes::paths::file_name;
use crate::text::inert;

/// For the closing tag and the line that counts what is left out.
const CLOSING_TOKENS: usize = 18;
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

/// One path a line if that takes at most half of the budget, else one folder a line.
fn listing<'a>(tag: &str, mut files: Vec<&'a File>, budget: usize) -> Section {
    let room = || Room::under(tag, budget.saturating_sub(CLOSING_TOKENS));
    let marked = |file: &File, name: &str| inert(name) + if file.exists() { "" } else { " (gone)" };
    let (mut plain, mut listed) = (room(), files.len());
    let mut lines: Vec<String>;
    if files.iter().all(|file| plain.take(2 * cost(&marked(file, file.path)))) {
        lines = files.iter().map(|file| marked(file, file.path)).collect();
        lines.sort_unstable();
    } else {
        files.sort_by_key(|file| !file.exists());
        let (mut room, mut folders) = (room(), BTreeMap::<&str, Vec<String>>::new());
        let fits = |file: &&&'a File| {
            let name = file_name(file.path);
            let (folder, name) = (&file.path[..file.path.len() - name.len()], marked(file, name));
            let fits = room.take(cost(&name) + if folders.contains_key(folder) { 0 } else { cost(folder) + 2 });
            fits.then(|| folders.entry(folder).or_default().push(name)).is_some()
        };
        listed = files.iter().take_while(fits).count();
        let line = |(folder, mut names): (&str, Vec<String>)| {
            names.sort_unstable();
            let names_joined = names.join(", ");
            inert(folder)
                + &if names.len() == 1 || folder.is_empty() { names_joined } else { format!("{{{names_joined}}}") }
        };
        lines = folders.into_iter().map(line).collect();
    }
    let fate = Fate { whole: listed, clipped: 0, left: files.len() - listed };
    if listed == 0 {
        return Section::default().with(fate);
    }
    // A file may be called `## Pinned by the user`.
    lines.iter_mut().filter(|line| line.starts_with('#')).for_each(|line| line.insert_str(0, "./"));
    lines.extend((fate.left > 0).then(|| format!("(and {} more)", fate.left)));
    Section::of(format!("<{tag}>\n{}\n</{tag}>", lines.join("\n"))).with(fate)
}
