//! A list that one thread appends to and another waits on.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::patience;

pub struct Journal<T>(Arc<(Mutex<Vec<T>>, Condvar)>);

impl<T: Clone> Journal<T> {
    pub fn push(&self, item: T) {
        self.items().push(item);
        self.0.1.notify_all();
    }

    pub fn len(&self) -> usize {
        self.items().len()
    }

    pub fn since(&self, start: usize) -> Vec<T> {
        self.items()[start..].to_vec()
    }

    /// The items from `start` on, as they arrive. It ends when [`patience`] has run out.
    pub fn follow(&self, start: usize) -> impl Iterator<Item = T> {
        let deadline = Instant::now() + patience();
        (start..).map_while(move |index| {
            let left = deadline.saturating_duration_since(Instant::now());
            let waited = self.0.1.wait_timeout_while(self.items(), left, |items| items.len() <= index);
            waited.unwrap_or_else(PoisonError::into_inner).0.get(index).cloned()
        })
    }

    fn items(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Journal<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
