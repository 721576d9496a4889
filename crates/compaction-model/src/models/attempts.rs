//! Going down a chain.

use super::chain::Summariser;
use super::failure::{Category, Failure};
use super::sender::Sender;
use crate::report::log;

/// A chain entry with its prepared work, or why it cannot be tried.
pub type Candidate<Work> = Result<(Summariser, Work), Failure>;

/// Tries each candidate once, telling `attempt` its position from 1.
/// An abort or a fault in the settings ends the chain, so that neither moves traffic.
pub async fn first_success<Work, T>(
    candidates: Vec<Candidate<Work>>,
    sender: &Sender,
    attempt: impl AsyncFn(&Summariser, usize, Work) -> Result<T, Failure>,
) -> Result<T, Vec<Failure>> {
    let is_chain = candidates.len() > 1;
    let mut failures: Vec<Failure> = Vec::new();
    for (candidate, entry) in candidates.into_iter().zip(1..) {
        if let Some(last) = failures.last() {
            log(&*sender.pi, &format!("fell back to entry {entry} after entry {}: {}", entry - 1, last.category));
        }
        let result = async {
            let (summariser, work) = candidate?;
            let result = attempt(&summariser, entry, work).await;
            sender.note_outcome(&summariser.model, result.as_ref().err().copied());
            result
        };
        let failure: Failure = match result.await {
            Ok(_) if sender.signal.is_aborted() => return Err(vec![Category::Aborted.into()]),
            Ok(answered) => return Ok(answered),
            Err(Failure { size, .. }) if sender.signal.is_aborted() => return Err(vec![size.fail(Category::Aborted)]),
            Err(failure) => failure,
        };
        failures.push(Failure { entry: is_chain.then_some(entry), ..failure });
        if matches!(failure.category, Category::Aborted | Category::Settings) {
            break;
        }
    }
    Err(failures)
}
