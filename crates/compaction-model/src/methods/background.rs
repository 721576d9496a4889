//! The job for the next compaction: started before that is due, stored when it is finished, and dropped when it no
//! longer applies.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoint::stored;
use pi_common::host::{Context, Pi};
use schedule::{Notes, REST_MS};
use serde::{Deserialize, Serialize};

use super::basis::Basis;
use super::job::{End, Job, Written};
use super::order::Order;
use super::work::Product;
use crate::config::Plan;
use crate::models::{Failure, Models};
use crate::session::{OwnEntry, Session};

pub struct Background {
    pi: Rc<dyn Pi>,
    session: Rc<Session>,
    models: Rc<Models>,
    slot: RefCell<Option<(Basis, Rc<Job>)>>,
}

/// Finished notes in the session, so that they are bought once.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredNotes {
    basis: Basis,
    notes: stored::Notes,
    model: String,
    chain_entry: usize,
    took_ms: u64,
    cost: f64,
}

impl OwnEntry for StoredNotes {
    const CUSTOM_TYPE: &str = "ferropi.notes";
}

impl Background {
    pub(super) fn new(pi: Rc<dyn Pi>, session: Rc<Session>, models: Rc<Models>) -> Self {
        Self { pi, session, models, slot: RefCell::default() }
    }

    /// Starts a job that nobody waits for yet. The future says whether it succeeded, unless it was taken or dropped
    /// first.
    pub async fn start(
        self: &Rc<Self>,
        order: &Order<'_>,
        ctx: &dyn Context,
    ) -> impl Future<Output = Option<bool>> + use<> {
        let basis = Basis::of(order.plan, order.focus, &self.session.branch(), order.cut, ctx);
        let job = Rc::new(self.run(order, ctx).await);
        let (background, ended, started) = (self.clone(), job.ended(), Rc::downgrade(&job));
        self.slot.replace(Some((basis, job)));
        async move {
            let result = ended.await.result;
            let (basis, job) =
                background.slot.borrow().clone().filter(|(_, job)| Rc::as_ptr(job) == started.as_ptr())?;
            Some(result.map(|written| background.store(basis, &job, &written)).is_ok())
        }
    }

    /// Starts a job that the caller keeps.
    pub(super) async fn run(&self, order: &Order<'_>, ctx: &dyn Context) -> Job {
        let candidates = order.candidates(&self.session, &self.models, ctx).await;
        // Packing and sending each take long enough to delay a key.
        self.pi.pause().await;
        let sender = self.models.sender(order.plan, ctx, self.pi.new_signal());
        sender.trace(|| format!("summarising up to entry {} at {} tokens", order.cut, order.room.size.0));
        Job::start(order.cut, candidates, sender)
    }

    /// Drops a job that was made for another branch or other settings, and takes up stored notes that apply. The
    /// session's index must be up to date.
    pub fn check(&self, plan: &Plan, focus: &str, ctx: &dyn Context) {
        let branch = self.session.branch();
        let cut = |basis: &Basis| basis.cut_if_valid(plan, focus, &branch, ctx);
        let current = self.slot.take().filter(|(basis, job)| cut(basis) == Some(job.cut));
        let restore = |StoredNotes { basis, notes, model, chain_entry, took_ms, cost }| {
            let (cut, meter) = (cut(&basis)?, self.models.meter());
            meter.add_recorded(cost);
            let written = Written { product: Product::Notes(notes), model, chain_entry, took_ms };
            Some((basis, Rc::new(Job::finished(cut, written, meter))))
        };
        self.slot.replace(current.or_else(|| branch.since_compaction().find_map(restore)));
    }

    pub fn has_job(&self) -> bool {
        self.slot.borrow().is_some()
    }

    /// Where the job stands.
    pub fn notes(&self) -> Notes {
        match self.slot.borrow().as_ref().map(|(_, job)| (job.cut, job.end())) {
            None => Notes::None,
            Some((_, None)) => Notes::Writing,
            Some((cut, Some(End { result: Ok(_), .. }))) => Notes::Ready { cut },
            Some((_, Some(End { at_ms, .. }))) => Notes::Failed { ago_ms: self.pi.clock() - at_ms },
        }
    }

    /// Why the job failed, if it did.
    pub fn failures(&self) -> Vec<Failure> {
        let slot = self.slot.borrow();
        slot.as_ref().and_then(|(_, job)| job.end()?.result.clone().err()).unwrap_or_default()
    }

    /// The job, if it is the one that this compaction would start. A failure stands only until its rest is over, and
    /// never against the user's own request.
    pub(super) fn take(&self, order: &Order<'_>, ctx: &dyn Context) -> Option<Rc<Job>> {
        self.check(order.plan, order.focus, ctx);
        let is_stale = match self.notes() {
            Notes::Failed { ago_ms } => order.is_manual || ago_ms > REST_MS,
            Notes::Ready { cut } => order.room.has_outgrown(cut, order.cut),
            Notes::None | Notes::Writing => false,
        };
        self.slot.take().filter(|_| !is_stale).map(|(_, job)| job)
    }

    pub fn drop_job(&self) {
        drop(self.slot.take());
    }

    fn store(&self, basis: Basis, job: &Job, written: &Written) {
        let Written { product: Product::Notes(notes), model, chain_entry, took_ms } = written else { return };
        job.meter.record();
        let (notes, model, cost) = (notes.clone(), model.clone(), job.meter.dollars());
        let stored = StoredNotes { basis, notes, model, chain_entry: *chain_entry, took_ms: *took_ms, cost };
        // They are still in memory if this fails.
        let _ = self.session.append(stored.draft());
    }
}
