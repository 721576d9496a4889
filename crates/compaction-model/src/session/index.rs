//! Keeping the index up to date without holding up Pi, and appending entries.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use checkpoint::stored::CUSTOM_TYPE;
use pi_common::host::{Context, Pi};

use super::branch::Branch;
use super::draft::{Draft, OwnEntry};
use super::label::Label;
use super::lineage;

/// The longest that indexing holds up Pi.
const SLICE_MS: f64 = 4.0;

pub struct Session {
    pi: Rc<dyn Pi>,
    branch: RefCell<Branch>,
}

impl Session {
    pub fn new(pi: Rc<dyn Pi>) -> Self {
        Self { pi, branch: RefCell::default() }
    }

    /// The branch as of the last [`sync`](Self::sync). The borrow must end before an `await`.
    pub fn branch(&self) -> Ref<'_, Branch> {
        self.branch.borrow()
    }

    /// The branch as it is now.
    pub async fn sync(&self, ctx: &dyn Context) -> Ref<'_, Branch> {
        self.index(ctx, async || self.pi.pause().await).await;
        self.branch()
    }

    /// Indexes while Pi is idle, without keeping it from exiting.
    pub async fn catch_up(&self, ctx: &dyn Context) {
        self.index(ctx, async || self.pi.sleep(0.0).await).await;
    }

    /// [`catch_up`](Self::catch_up), once Pi has had its turn.
    pub fn catch_up_in_background(self: &Rc<Self>, ctx: &Rc<dyn Context>) {
        let (session, ctx) = (self.clone(), ctx.clone());
        self.pi.spawn(Box::pin(async move {
            session.pi.sleep(0.0).await;
            session.catch_up(&*ctx).await;
        }));
    }

    /// Whether we ever changed this branch. Unlike the index, it costs next to nothing.
    pub fn has_own_entries(&self, ctx: &dyn Context) -> bool {
        [Label::CUSTOM_TYPE, CUSTOM_TYPE].into_iter().any(|custom_type| !ctx.custom_data(custom_type).is_empty())
    }

    /// Appends a custom entry. Any other kind must wait for a turn boundary.
    pub fn append(&self, draft: Draft) -> Result<(), String> {
        let Draft::Custom { custom_type, data } = draft else { unreachable!("only a boundary appends other entries") };
        self.pi.append_entry(&custom_type, data).map_err(|_| "Pi could not write to the session.".into())
    }

    async fn index(&self, ctx: &dyn Context, pause: impl AsyncFn()) {
        // The branch may move on during any pause, so the last round has none.
        loop {
            let followed = self.branch.borrow_mut().follow(ctx);
            if let Err(own) = followed {
                let lineage = lineage::read(&*self.pi, &own).await;
                self.branch.borrow_mut().start_from(&own, lineage);
            } else if self.index_slice() {
                return;
            } else {
                pause().await;
                while !self.index_slice() {
                    pause().await;
                }
            }
        }
    }

    /// Says whether all is indexed.
    fn index_slice(&self) -> bool {
        let (end, mut branch) = (self.pi.clock() + SLICE_MS, self.branch.borrow_mut());
        while (0..8).all(|_| branch.index_next()) {
            if self.pi.clock() > end {
                return false;
            }
        }
        true
    }
}
