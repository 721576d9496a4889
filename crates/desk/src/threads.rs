//! Runs that share a desk go side by side, so that every request that is ready is on offer.

use std::thread::{self, ScopedJoinHandle};

use anyhow::Result;

use crate::Pending;

/// Works on each item in a thread of its own. One that fails does not stop the others.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    // Said at once, since the others may go on for a long time.
    let tell = |error: &anyhow::Error| {
        if !error.is::<Pending>() && items.len() > 1 {
            eprintln!("One run has failed: {error:#}");
        }
    };
    thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item).inspect_err(tell))).collect();
        let mut all = Ok(Vec::new());
        for thread in threads {
            all = both(all, join(thread)).map(|(earlier, next)| earlier.into_iter().chain([next]).collect());
        }
        all
    })
}

/// A thread's result, or its panic.
pub fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Two results as one, where a real error is not hidden behind a missing reply.
pub fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    match (first, second) {
        (Err(first), Err(second)) if first.is::<Pending>() => Err(second),
        (first, second) => Ok((first?, second?)),
    }
}
