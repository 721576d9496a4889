//! A subagent's spending may stand in its tool's result, in a session file of its own, or in both.

use std::collections::HashMap;
use std::path::PathBuf;

use pi_session::{Purpose, Usage};

use super::Bill;
use crate::find;

/// Puts each subagent's file into its parent's bill, and drops the results that only repeat a file.
pub fn count_once(mut bills: Vec<Bill>) -> Vec<Bill> {
    let mut in_files: HashMap<_, usize> = HashMap::new();
    bills.iter().for_each(|bill| *in_files.entry(fingerprint(bill.recording.requests())).or_default() += 1);
    for bill in &mut bills {
        bill.recording.aside.retain(|usage| {
            let files =
                in_files.get_mut(&fingerprint([usage].into_iter())).filter(|_| usage.purpose == Purpose::Subagent);
            files.filter(|files| **files > 0).map(|files| *files -= 1).is_none()
        });
    }
    let positions: HashMap<PathBuf, usize> = bills.iter().map(|bill| bill.path.clone()).zip(0..).collect();
    let root = |bill: &Bill| find::possible_parents(&bill.path).filter_map(|path| positions.get(&path).copied()).last();
    let roots: Vec<_> = bills.iter().map(root).collect();
    for (child, root) in roots.iter().enumerate().filter_map(|(child, root)| Some((child, (*root)?))) {
        let delegated = |payment: bill::Payment<'_>| Usage { purpose: Purpose::Subagent, ..payment.usage.clone() };
        let calls: Vec<_> = bills[child].recording.payments().map(delegated).collect();
        bills[root].recording.aside.extend(calls);
    }
    bills.into_iter().zip(roots).filter(|(_, root)| root.is_none()).map(|(bill, _)| bill).collect()
}

/// A result gives the sums of a subagent's requests, and no two runs have the same.
fn fingerprint<'a>(calls: impl Iterator<Item = &'a Usage>) -> [u64; 3] {
    calls.fold([0; 3], |[input, output, cached], Usage { tokens, .. }| {
        [input + u64::from(tokens.input), output + u64::from(tokens.output), cached + u64::from(tokens.cache_read)]
    })
}
