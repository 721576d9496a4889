//! What this session has cost on all of its branches, and what our compactions have saved.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use pi_common::host::{Context, Data, Pi};
use pi_common::models::Kind;
use pi_common::reply::Usage;
use schedule::{Account, Billed, PiSettings, Prices, Reported, StockContext};
use serde::{Deserialize, Serialize};

use super::draft::OwnEntry;
use super::intent::Intent;
use crate::config::pi_settings;
use crate::models::{PromptCache, is_paid_in_dollars, prices};
use crate::report::NAME;

/// So many entries are read between two pauses, which takes a few milliseconds.
const SLICE: usize = 200;

/// Notes whose request was aborted. A provider bills it, and mostly does not say so.
#[derive(Serialize, Deserialize)]
pub struct AbortedNotes {
    /// What they were expected to cost.
    pub dollars: f64,
}

impl OwnEntry for AbortedNotes {
    const CUSTOM_TYPE: &str = "ferropi.aborted";
}

/// Read off the session's entries, each of them once.
#[derive(Default)]
pub struct Savings(RefCell<Totals>);

#[derive(Default)]
struct Totals {
    account: Account,
    /// As Pi's footer gives it.
    dollars: f64,
    read: usize,
    /// Where each entry leaves its branch.
    points: HashMap<String, Point>,
    terms: HashMap<(String, String), Rc<Terms>>,
}

#[derive(Clone, Default)]
struct Point {
    stock: StockContext,
    /// The branch's last request: its model's terms, its time and its size.
    last: Option<(Rc<Terms>, u64, Reported)>,
}

/// What a model charges, and where Pi compacts on it.
struct Terms {
    prices: Prices,
    is_paid_in_dollars: bool,
    cache_lifetime_ms: u64,
    window: Reported,
    pi: PiSettings,
}

impl Savings {
    pub async fn catch_up(&self, pi: &dyn Pi, ctx: &dyn Context) -> Account {
        loop {
            let entries = ctx.entries(self.0.borrow().read, SLICE);
            entries.iter().for_each(|entry| self.0.borrow_mut().add(entry, pi, ctx));
            if entries.len() < SLICE {
                return self.0.borrow().account;
            }
            pi.pause().await;
        }
    }

    /// Whether every request was paid by the token. If not, the account's dollars are partly made up.
    pub fn is_all_in_dollars(&self) -> bool {
        self.0.borrow().terms.values().all(|terms| terms.is_paid_in_dollars)
    }

    /// All that the session has cost, as of the last [`catch_up`](Self::catch_up).
    pub fn dollars(&self) -> f64 {
        self.0.borrow().dollars
    }
}

impl Totals {
    fn add(&mut self, entry: &Data, pi: &dyn Pi, ctx: &dyn Context) {
        let parent = entry.get("parentId").text().and_then(|id| self.points.get(&id));
        let (mut point, message) = (parent.cloned().unwrap_or_default(), entry.get("message"));
        let kind = entry.get("type").text().unwrap_or_default();
        let usage: Usage = if kind == "message" { &message } else { entry }.get("usage").parse().unwrap_or_default();
        self.dollars += usage.cost.total;
        match kind.as_str() {
            "message" if size(usage) > Reported(0) && message.has("role", "assistant") => {
                let terms = self.terms(&message, pi, ctx);
                self.add_request(&mut point, terms, message.get("timestamp").parse().unwrap_or_default(), usage);
            }
            "usage" if entry.has("kind", "compaction") => self.add_notes(&point, usage),
            "usage" if entry.has("kind", "cache_warm") => {
                let time = entry.get("timestamp").text().and_then(|time| pi_session::unix_time(&time));
                point.last.iter_mut().for_each(|(_, then, _)| *then = time.unwrap_or(*then));
            }
            "custom" if entry.has("customType", AbortedNotes::CUSTOM_TYPE) => {
                let aborted = AbortedNotes::from_data(&entry.get("data").json());
                self.account.add_notes(aborted.map_or(0.0, |aborted| aborted.dollars), Reported(0));
            }
            "custom" if entry.has("customType", Intent::CUSTOM_TYPE) => {
                point.last.iter().for_each(|&(_, _, size)| point.stock.note_our_compaction(size));
            }
            "compaction" => self.add_compaction(&mut point, &entry.get("details"), usage),
            _ => {}
        }
        self.points.insert(entry.get("id").text().unwrap_or_default(), point);
        self.read += 1;
    }

    fn add_request(&mut self, point: &mut Point, terms: Rc<Terms>, time: u64, usage: Usage) {
        let (size, Terms { prices, cache_lifetime_ms, window, pi, .. }) = (size(usage), &*terms);
        let is_cache_cold = point
            .last
            .as_ref()
            .is_none_or(|(last, then, _)| !Rc::ptr_eq(last, &terms) || time > then + cache_lifetime_ms);
        let (cached, output_dollars) =
            (Reported(usage.cache_read), prices.uncached(Reported(0), Reported(usage.output), size));
        let billed = Billed { size, cached, is_cache_cold, output_dollars, prices, window: *window, pi: *pi };
        self.account.add_request(&mut point.stock, billed);
        point.last = Some((terms, time, size));
    }

    fn add_compaction(&mut self, point: &mut Point, details: &Data, usage: Usage) {
        let is_set = |key| details.get(key).json() == true;
        // Those took effect at their intent, a request earlier.
        if is_set("undo") || is_set("amended") {
            return;
        }
        let is_ours = details.has("source", NAME) && !details.has("method", "standard") && !is_set("manual");
        let Some((_, _, last_size)) = point.last.as_ref().filter(|_| is_ours) else {
            return point.stock.note_common_compaction();
        };
        point
            .stock
            .note_our_compaction(details.get("receipt").get("tokensBefore").parse().map_or(*last_size, Reported));
        self.add_notes(point, usage);
    }

    /// On a plan with no prices, notes are counted in the same made-up ones as the steps.
    fn add_notes(&mut self, point: &Point, usage: Usage) {
        let (size, usual) = (size(usage), &Prices::USUAL);
        let dollars = match &point.last {
            Some((terms, ..)) if usage.cost.total <= 0.0 && terms.prices == *usual => {
                let cached = Reported(usage.cache_read);
                usual.read(cached, size) + usual.uncached(size - cached, Reported(usage.output), size)
            }
            _ => usage.cost.total,
        };
        self.account.add_notes(dollars, size);
    }

    fn terms(&mut self, reply: &Data, pi: &dyn Pi, ctx: &dyn Context) -> Rc<Terms> {
        let [provider, id] = ["provider", "model"].map(|key| reply.get(key).text().unwrap_or_default());
        let terms = self.terms.entry((provider, id)).or_insert_with_key(|(provider, id)| {
            let catalog = ctx.catalog();
            // One that has left the catalog is taken to be like today's.
            let model = catalog.find(Kind::Chat, provider, id).or_else(|| ctx.model()).unwrap_or_default();
            Rc::new(Terms {
                prices: prices(&model, &*catalog),
                cache_lifetime_ms: PromptCache::usual_lifetime_ms(&model),
                is_paid_in_dollars: is_paid_in_dollars(&model, &*catalog),
                window: Reported(model.context_window.filter(|&window| window > 0).unwrap_or(u64::MAX)),
                pi: pi_settings(pi, Some(&model)),
            })
        });
        terms.clone()
    }
}

fn size(usage: Usage) -> Reported {
    Reported(usage.input + usage.cache_read + usage.cache_write)
}
