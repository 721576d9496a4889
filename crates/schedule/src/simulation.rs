//! A session played in plain numbers: Pi, a provider and a summariser, under the schedule that runs in Pi.

use std::pin::pin;
use std::task::{Context, Waker};

use crate::account::{Billed, StockContext};
use crate::action::{Action, Compactor, NotesState};
use crate::clips::Clip;
use crate::decide::{Event, Schedule};
use crate::early::REREAD;
use crate::entries::{EntrySizes, Head, Item, Kind};
use crate::prices::STOCK_SUMMARY;
use crate::situation::{Moment, Situation};
use crate::size::ContextSize;
use crate::tokens::{Estimated, Reported};

/// Our checkpoints: the first, what each later one adds, and the size at which they stop growing.
const FIRST_CHECKPOINT: Estimated = Estimated(4_500);
const CHAPTER: Estimated = Estimated(1_200);
const LARGEST_CHECKPOINT: Estimated = Estimated(13_000);

/// A step is [`request`](Self::request), then [`add`](Self::add) for each result, then [`end_step`](Self::end_step).
#[derive(Debug)]
pub struct Simulation {
    /// The settings, the prices and the account. Its entries and notes are not used.
    pub situation: Situation,
    /// Whether Pi compacts by itself, with its own summary.
    pub is_stock: bool,
    /// The provider's tokens for each estimated one.
    pub scale: f64,
    /// How long a step takes.
    pub step_ms: f64,
    /// How long notes take.
    pub notes_ms: f64,
    /// If notes fail, how many times their usual price is paid for that.
    pub notes_fail: Option<f64>,
    /// What has happened.
    pub log: Log,
    /// What the schedule has learned.
    pub schedule: Schedule,
    /// The active branch.
    pub branch: Branch,
    /// What the provider's cache holds of it.
    cached: Reported,
    notes: Option<Notes>,
    failures: u32,
}

/// A branch up to some point, which one can [go back](Simulation::go_back) to.
#[derive(Debug, Clone, Default)]
pub struct Branch {
    /// What comes before the entries.
    pub head: Head,
    /// From `head.first_kept` on.
    items: Vec<Item>,
    stock: StockContext,
    /// Whether the agent has yet to read again what a compaction took away.
    rereads_files: bool,
}

/// What a simulated session did.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// The size of each request.
    pub requests: Vec<Reported>,
    /// For each compaction, the number of requests before it and the size that it started from.
    pub compactions: Vec<(usize, Reported)>,
    /// For each purchase of notes, the number of requests before it and the start of its span.
    pub bought: Vec<(usize, usize)>,
    /// How many messages were clipped.
    pub clips: usize,
    /// How long the user waited for notes.
    pub waited_ms: f64,
    /// The bill.
    pub dollars: f64,
}

#[derive(Debug, Clone, Copy)]
struct Notes {
    cut: usize,
    ends_ms: f64,
    fail: bool,
}

impl Simulation {
    /// An empty session after a system prompt of this size, whose notes take three steps.
    pub fn new(situation: Situation, system: Estimated) -> Self {
        Self {
            situation,
            is_stock: false,
            scale: 1.0,
            step_ms: 5_000.0,
            notes_ms: 15_000.0,
            notes_fail: None,
            log: Log::default(),
            schedule: Schedule::default(),
            branch: Branch { head: Head { system, ..Head::default() }, ..Branch::default() },
            cached: Reported(0),
            notes: None,
            failures: 0,
        }
    }

    /// The context, measured.
    pub fn measure(&self) -> ContextSize {
        let entries = EntrySizes::new(self.branch.head, self.branch.items.iter().copied());
        self.schedule.measure(Situation { entries, notes: self.notes(), ..self.situation.clone() })
    }

    /// The user sends a prompt.
    pub fn prompt(&mut self, tokens: Estimated) {
        self.schedule.note(Event::Changed);
        self.act(Moment::Prompt);
        self.compact_at_the_threshold();
        self.add(Kind::Input, tokens);
    }

    /// A message joins the context.
    pub fn add(&mut self, kind: Kind, tokens: Estimated) {
        self.branch.items.push(Item { kind, tokens, can_cut: kind == Kind::Input, reported: None });
        self.schedule.note(Event::Added(tokens.0));
    }

    /// A request and its reply. The provider serves `hit_share` of what its cache should hold.
    pub fn request(&mut self, hit_share: f64, reply: Estimated, output_dollars: f64) {
        if !self.schedule.is_quiet() {
            self.act(Moment::Request);
        }
        let (size, Situation { economy, account, is_cache_cold, window, pi, .. }) = (self.size(), &mut self.situation);
        let (prices, cached) = (&economy.conversation, Reported((self.cached.0 as f64 * hit_share) as u64).min(size));
        let (window, is_cache_cold) = (window.unwrap_or(Reported(u64::MAX)), std::mem::take(is_cache_cold));
        let billed = Billed { size, cached, is_cache_cold, output_dollars, prices, window, pi: *pi };
        account.add_request(&mut self.branch.stock, billed);
        let reread = if std::mem::take(&mut self.branch.rereads_files) { REREAD } else { Reported(0) };
        self.log.dollars += prices.read(cached, size) + prices.write(size - cached + reread, size) + output_dollars;
        self.log.requests.push(size);
        self.cached = size;
        self.situation.now_ms += self.step_ms;
        let reported = Some(size + Reported((reply.0 as f64 * self.scale) as u64));
        self.branch.items.push(Item { reported, ..Item::reply(reply) });
        self.schedule.note(Event::Replied { size: reported, at_ms: self.situation.now_ms });
    }

    /// The results of a reply's calls are all in.
    pub fn end_step(&mut self) {
        if self.schedule.wants_boundary() {
            self.act(Moment::Boundary);
        }
        self.compact_at_the_threshold();
    }

    /// The run ends, and the user stays away this long.
    pub fn pause(&mut self, ms: f64, goes_cold: bool) {
        self.schedule.note(Event::RunEnded);
        self.act(Moment::Idle);
        if goes_cold {
            self.lose_cache();
            self.act(Moment::Idle);
        }
        self.situation.now_ms += ms;
    }

    /// Pi keeps the cache warm once.
    pub fn warm_cache(&mut self) {
        self.log.dollars += self.situation.economy.conversation.reread(self.cached);
    }

    /// The next request is known to miss the cache, as after a switch of model.
    pub fn lose_cache(&mut self) {
        self.situation.is_cache_cold = true;
        self.schedule.note(Event::Changed);
    }

    /// `/tree`: the session goes on from an earlier point, whose prompt the cache still holds.
    pub fn go_back(&mut self, branch: Branch) {
        (self.branch, self.notes) = (branch, None);
        self.cached = self.size();
        self.schedule.note(Event::RunEnded);
    }

    fn size(&self) -> Reported {
        let Branch { head, items, .. } = &self.branch;
        let tokens = head.system + head.summary + items.iter().map(|item| item.tokens).sum();
        Reported((tokens.0 as f64 * self.scale) as u64)
    }

    fn end(&self) -> usize {
        self.branch.head.first_kept + self.branch.items.len()
    }

    fn act(&mut self, moment: Moment) {
        if self.is_stock {
            return;
        }
        let mut measured = self.measure();
        for Clip { position, cap, .. } in measured.clips(moment) {
            let item = &mut self.branch.items[position - self.branch.head.first_kept];
            measured.shrink(position, std::mem::replace(&mut item.tokens, cap) - cap);
            self.branch.head.last_edit = Some(self.end());
            self.branch.items.push(Item::default());
            self.log.clips += 1;
        }
        if let Some(action) = self.schedule.decide(moment, &measured) {
            self.carry_out(action, &measured);
        }
    }

    fn carry_out(&mut self, action: Action, measured: &ContextSize) {
        // Nothing here really waits, so one poll does it all.
        let _ = pin!(action.carry_out(measured, self)).poll(&mut Context::from_waker(Waker::noop()));
    }

    fn compact_at_the_threshold(&mut self) {
        let Situation { window, pi, .. } = self.situation;
        if !pi.enabled || window.is_none_or(|window| self.size() <= window - pi.reserve) {
            return;
        }
        let measured = self.measure();
        let Some(pi_cut) = measured.pi_cut() else { return };
        if self.is_stock {
            let replaced = measured.scale.reported(measured.entries().replaced(pi_cut));
            self.log.dollars += self.situation.economy.conversation.stock_summary(replaced);
            self.replace(pi_cut, Estimated(STOCK_SUMMARY.0));
        } else if let Some(cut) = measured.automatic_cut(Some(pi_cut)) {
            self.carry_out(Action::Compact { cut }, &measured);
        }
    }

    fn replace(&mut self, cut: usize, summary: Estimated) {
        let (size, head) = (self.size(), self.branch.head);
        self.log.compactions.push((self.log.requests.len(), size));
        self.branch.stock.note_our_compaction(size);
        let compaction = Some(self.end());
        self.branch.items.drain(..cut - head.first_kept);
        self.branch.items.push(Item::default());
        self.branch.head = Head { first_kept: cut, summary, compaction, held_until: Reported(0), ..head };
        self.cached = self.cached.min(Reported(head.system.0));
        self.branch.rereads_files = true;
        self.notes = None;
        self.schedule.note(Event::Compacted);
    }
}

impl Compactor for Simulation {
    type Outcome = ();

    fn notes(&self) -> NotesState {
        let now_ms = self.situation.now_ms;
        match self.notes {
            None => NotesState::None,
            Some(Notes { ends_ms, .. }) if ends_ms > now_ms => NotesState::Writing,
            Some(Notes { ends_ms, fail: true, .. }) => {
                NotesState::Failed { ago_ms: now_ms - ends_ms, in_a_row: self.failures }
            }
            Some(Notes { cut, .. }) => NotesState::Complete { cut },
        }
    }

    async fn start_notes(&mut self, cut: usize) {
        let measured = self.measure();
        let dollars = measured.notes_price_at(cut) * self.notes_fail.unwrap_or(1.0);
        self.log.dollars += dollars;
        self.situation.account.add_notes(dollars, measured.size);
        self.log.bought.push((self.log.requests.len(), self.branch.head.first_kept));
        let fail = self.notes_fail.is_some();
        self.failures = if fail { self.failures + 1 } else { 0 };
        self.notes = Some(Notes { cut, ends_ms: self.situation.now_ms + self.notes_ms, fail });
    }

    async fn wait_for_notes(&mut self) {
        let wait_ms = self.notes.map_or(0.0, |notes| notes.ends_ms - self.situation.now_ms).max(0.0);
        self.log.waited_ms += wait_ms;
        self.situation.now_ms = self.notes.map_or(0.0, |notes| notes.ends_ms).max(self.situation.now_ms);
    }

    fn compact(&mut self, measured: &ContextSize, cut: usize) {
        let grown = (self.branch.head.summary + CHAPTER).clamp(FIRST_CHECKPOINT, LARGEST_CHECKPOINT);
        self.replace(cut, grown.min(measured.largest_checkpoint()).min(measured.entries().replaced(cut)));
        self.situation.notes_timing.iter_mut().for_each(|timing| timing.took_ms = Some(self.notes_ms as u64));
    }
}
