//! What failed and has not succeeded since.

use rustc_hash::FxHashMap;

use super::section::{Room, Section, cost};
use super::{Fate, Span};
use crate::notes::{Step, proof};
use crate::text::{counted, inert, shorten};

const HEADING: &str = "Open failures (newest first)";
/// This many of the newest commands are listed before any gets its reasons.
const NEWEST: usize = 5;
/// Another tool's error matters only for this many entries: it is a slip, not a state of the project.
const SLIP_ENTRIES: usize = 40;
/// For the line that counts the failures left out.
const OMISSION_TOKENS: usize = 12;

pub struct Failures<'a> {
    span: Span<'a>,
    /// Most worth listing first.
    open: Vec<Failure<'a>>,
}

struct Failure<'a> {
    step: Step<'a>,
    times: usize,
    /// Where it passed after the cut, or with its output filtered differently.
    passed: Option<usize>,
}

impl<'a> Failures<'a> {
    pub fn of(span: Span<'a>) -> Self {
        let mut open = FxHashMap::<u64, Failure>::default();
        let mut passes = FxHashMap::default();
        let mut last_clean_build = None;
        for step in span.history.notes.steps(0..span.history.len()).filter(|step| !step.status.is_running) {
            let Step { position, action, status } = step;
            if status.failed {
                passes.remove(&action.check_key);
            } else {
                passes.insert(action.check_key, position);
                last_clean_build = last_clean_build.max((action.proves & proof::BUILD != 0).then_some(position));
            }
            if position < span.cut {
                // Runs that differ only in how they filter the output, and so hide the exit code, are one failure.
                let key = if status.is_inferred { !action.check_key } else { action.key };
                let times = open.remove(&key).map_or(1, |earlier| earlier.times + 1);
                open.extend(status.failed.then_some((key, Failure { step, times, passed: None })));
            }
        }
        let mut open: Vec<_> = open.into_values().collect();
        open.retain_mut(|Failure { step: Step { position, action, status }, passed, .. }| {
            *passed = passes.get(&action.check_key).copied();
            match (status.is_inferred, action.is_command) {
                (true, _) => {
                    passed.is_none() && (action.proves & proof::TESTS != 0 || last_clean_build < Some(*position))
                }
                (_, true) => true,
                _ => passed.is_none() && (action.proves != 0 || *position + SLIP_ENTRIES >= span.cut),
            }
        });
        open.sort_by_key(|it| {
            (
                !it.step.action.is_command || it.step.status.is_inferred,
                std::cmp::Reverse(it.step.position),
                it.step.action.key,
            )
        });
        let newest =
            open.iter().take(NEWEST).filter(|it| it.step.action.is_command && !it.step.status.is_inferred).count();
        open[newest..].sort_by_key(|it| (it.passed.is_some(), it.step.action.proves & !proof::UNKNOWN == 0));
        Self { span, open }
    }

    pub fn section(&self, budget: usize) -> Section {
        let mut room = Room::under(HEADING, budget.saturating_sub(OMISSION_TOKENS));
        let mut items = vec![String::new(); self.open.len().min(24)];
        let mut shown = vec![0; items.len()];
        // Which failures get how many reasons, in turn, while there is room.
        for (count, reasons) in [(NEWEST, 0), (NEWEST, 1), (2, 2), (12, 1), (NEWEST, 4), (24, 1)] {
            for (index, failure) in self.open.iter().enumerate().take(count) {
                let item = self.item(failure, reasons);
                let is_more = reasons >= shown[index] && (index < NEWEST || failure.passed.is_none());
                if is_more && room.take((cost(&item) + 1).saturating_sub(cost(&items[index]))) {
                    (items[index], shown[index]) = (item, reasons);
                }
            }
        }
        let mut listed: Vec<_> =
            self.open.iter().zip(items).zip(shown).filter(|((_, item), _)| !item.is_empty()).collect();
        listed.sort_by_key(|((failure, _), _)| std::cmp::Reverse(failure.step.position));
        let whole = listed.iter().filter(|((failure, _), shown)| *shown >= failure.step.status.reasons.len()).count();
        let fate = Fate { whole, clipped: listed.len() - whole, left: self.open.len() - listed.len() };
        let omission = (fate.left > 0).then(|| format!("({} left to recall)", counted(fate.left, "older failure")));
        Section::within(HEADING, budget, listed.into_iter().map(|((_, item), _)| item).chain(omission)).with(fate)
    }

    fn item(&self, failure: &Failure, reasons: usize) -> String {
        let Failure { step, times, passed } = failure;
        let label = &step.action.label;
        let folder = label.find("&& ").filter(|_| label.starts_with("cd ")).map_or(0, |at| at + 3);
        let chars = if reasons == 0 { 48 } else { 120 };
        let end = label[folder..].char_indices().nth(chars).map_or(label.len(), |(at, _)| folder + at);
        let mut item = format!("- `{}` {}", inert(&shorten(label, end)), step.verdict());
        if *times > 1 {
            item += &format!(", {times} times");
        }
        item += &format!(" {}", self.span.reference(step.position));
        match passed {
            Some(position) if *position >= self.span.cut => item + "; it passes after this checkpoint",
            Some(_) => item + "; a similar command passed later",
            None => step.status.reasons.iter().take(reasons).fold(item, |item, line| item + "\n    " + &inert(line)),
        }
    }
}
