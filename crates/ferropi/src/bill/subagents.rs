//! A subagent's spending may stand in its tool's result, in a session file of its own, or in both.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use pi_session::{Purpose, Usage};

use super::Bill;
use crate::find;

/// Puts each subagent's file into its parent's bill, and drops the results that only repeat a file.
pub fn count_once(mut bills: Vec<Bill>) -> Vec<Bill> {
    let in_files: HashSet<_> = bills.iter().map(|bill| bill.run).collect();
    for bill in &mut bills {
        let is_in_a_file = |usage: &Usage| in_files.contains(&fingerprint([usage].into_iter()));
        bill.recording.aside.retain(|usage| usage.purpose != Purpose::Subagent || !is_in_a_file(usage));
    }
    // A tool may also report a run as its own usage, which Pi adds to the session's.
    let of_tools =
        bills.iter().flat_map(|bill| bill.recording.payments()).filter(|it| it.usage.purpose == Purpose::Tool);
    let of_tools: HashSet<_> = of_tools.map(|payment| fingerprint([payment.usage].into_iter())).collect();
    let positions: HashMap<PathBuf, usize> = bills.iter().map(|bill| bill.path.clone()).zip(0..).collect();
    let root = |bill: &Bill| find::possible_parents(&bill.path).filter_map(|path| positions.get(&path).copied()).last();
    let roots: Vec<_> = bills.iter().map(root).collect();
    for (child, root) in roots.iter().enumerate().filter_map(|(child, root)| Some((child, (*root)?))) {
        if of_tools.contains(&bills[child].run) {
            continue;
        }
        let delegated = |payment: bill::Payment<'_>| Usage { purpose: Purpose::Subagent, ..payment.usage.clone() };
        let calls: Vec<_> = bills[child].recording.payments().map(delegated).collect();
        bills[root].recording.aside.extend(calls);
    }
    bills.into_iter().zip(roots).filter(|(_, root)| root.is_none()).map(|(bill, _)| bill).collect()
}

/// A result gives the sums of a subagent's requests, and no two runs have the same.
pub fn fingerprint<'a>(calls: impl Iterator<Item = &'a Usage>) -> [u64; 3] {
    calls.fold([0; 3], |[input, output, cached], Usage { tokens, .. }| {
        [input + u64::from(tokens.input), output + u64::from(tokens.output), cached + u64::from(tokens.cache_read)]
    })
}
