use std::pin::pin;

use futures::future::{Either, select};

use super::{Data, Task};

/// An abort signal.
pub trait Signal {
    /// Whether it has fired.
    fn is_aborted(&self) -> bool;
    /// Ends when it fires.
    fn aborted(&self) -> Task<'static, ()>;
    /// Fires it, if it is our own.
    fn abort(&self);
    /// The signal as a request option.
    fn data(&self) -> Data;
}

/// The signal fired.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Aborted;

/// Awaits `work`, but returns at once when the signal fires. A result that comes after that is dropped.
pub async fn unless_aborted<T>(signal: &dyn Signal, work: impl Future<Output = T>) -> Result<T, Aborted> {
    if signal.is_aborted() {
        return Err(Aborted);
    }
    match select(signal.aborted(), pin!(work)).await {
        Either::Right((result, _)) if !signal.is_aborted() => Ok(result),
        _ => Err(Aborted),
    }
}
