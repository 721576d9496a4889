//! Bill: what whole sessions cost when they are played live, beside stock Pi and beside every fixed `compactAt`.

use std::path::Path;

use replay::{PRICE_LISTS, PriceList, Recording};
use testkit::{generate, json};

use crate::priced::{Played, Summariser};
use crate::sample::{Bench, MB};
use crate::table::Line;

/// A session of this many requests is long, and is played in every window.
const LONG: usize = 250;
const WINDOWS: [usize; 3] = [200_000, 272_000, 1_000_000];
const FIXED: [usize; 5] = [45_000, 55_000, 70_000, 100_000, 150_000];
const SUMMARISERS: [(Summariser, &str); 2] = [(Summariser::Cheap, "cheap"), (Summariser::Conversation, "same model")];

/// The dollars of one session in one window, at one price list and with one summariser.
struct Bill {
    setting: String,
    is_long: bool,
    stock: f64,
    auto: f64,
    best_fixed: f64,
    estimate: f64,
    steps: usize,
    compactions: usize,
}

pub fn measure(bench: &Bench) -> Vec<Line> {
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let read = |path: &Path| Recording::of_file(path).unwrap_or_else(|error| panic!("{error:#}"));
    let mut sessions: Vec<_> = bench.sessions.iter().map(|path| (name(path), read(path))).collect();
    if sessions.is_empty() {
        sessions.push(("generated".into(), Recording::new(&generate::session(5, 2 * MB).lines)));
    }
    let bills: Vec<_> = sessions.iter().flat_map(|(name, recording)| bills(name, recording)).collect();

    let mut lines = Vec::new();
    for (list, (_, who)) in PRICE_LISTS.iter().flat_map(|list| SUMMARISERS.map(|summariser| (list, summariser))) {
        let setting = format!("{}, {who}", list.name);
        let long: Vec<_> = bills.iter().filter(|bill| bill.is_long && bill.setting == setting).collect();
        let sum = |of: fn(&Bill) -> f64| long.iter().map(|bill| of(bill)).sum::<f64>();
        let (stock, auto, fixed) = (sum(|it| it.stock), sum(|it| it.auto), sum(|it| it.best_fixed));
        let ours = format!("${auto:.2} ({:.2}; best fixed size {:.2})", auto / stock, fixed / stock);
        let line = Line::new(format!("Bill, long sessions: {setting}"), format!("${stock:.2}"), ours);
        let line = if list.name == "Claude" { line.target("0.50 of stock", auto <= stock / 2.0) } else { line };
        lines.extend((!long.is_empty()).then_some(line));
    }
    for (is_long, kind) in [(true, "long"), (false, "short")] {
        let bills: Vec<_> = bills.iter().filter(|bill| bill.is_long == is_long).collect();
        let mut worst = |measure: &str, limit: f64, of: fn(&Bill) -> f64| {
            let Some(worst) = bills.iter().map(|bill| of(bill)).reduce(f64::max) else { return };
            let over = bills.iter().map(|bill| of(bill)).filter(|&it| it > limit || it.is_nan()).count();
            let figure = format!("{worst:.2} at worst; {over} of {} above", bills.len());
            lines.push(
                Line::new(format!("Bill, {kind} sessions: {measure}"), "", figure)
                    .target(&format!("{limit:.2}"), over == 0),
            );
        };
        worst("auto over stock", 1.10, |bill| bill.auto / bill.stock);
        worst("auto over the best fixed size", 1.05, |bill| bill.auto / bill.best_fixed);
        worst("error of `ferropi bill`", 0.10, |bill| (bill.estimate / bill.auto - 1.0).abs());
    }
    let long = || bills.iter().filter(|bill| bill.is_long);
    let apart = long().map(|bill| bill.steps).sum::<usize>().checked_div(long().map(|bill| bill.compactions).sum());
    lines.extend(
        apart.map(|steps| {
            Line::new("Bill, long sessions: steps between compactions", "", steps).target("30", steps >= 30)
        }),
    );
    lines
}

fn bills(name: &str, recording: &Recording) -> Vec<Bill> {
    let is_long = recording.steps() >= LONG;
    // Neither the window nor the prices change what a fixed size does, so each is played once and priced anew.
    let fixed = SUMMARISERS.map(|(summariser, _)| {
        FIXED.map(|size| Played::ours(recording, &PRICE_LISTS[0], WINDOWS[0], summariser, json!(size)))
    });
    let mut bills = Vec::new();
    for &window in if is_long { &WINDOWS[..] } else { &WINDOWS[1..2] } {
        for list in &PRICE_LISTS {
            let stock = Played::stock(recording, list, window);
            for (&summariser, fixed) in SUMMARISERS.iter().zip(&fixed) {
                let bill = Bill::of(recording, list, window, summariser, &stock, fixed);
                let Bill { setting, stock, auto, best_fixed, estimate, compactions, .. } = &bill;
                eprintln!(
                    "{name}, {}k, {setting}: stock ${stock:.2}, auto ${auto:.2} in {compactions} compactions, best fixed \
                     ${best_fixed:.2}, estimate ${estimate:.2}",
                    window / 1_000
                );
                bills.push(bill);
            }
        }
    }
    bills
}

impl Bill {
    fn of(
        recording: &Recording,
        list: &PriceList,
        window: usize,
        (summariser, who): (Summariser, &str),
        stock: &Played,
        fixed: &[Played],
    ) -> Self {
        let auto = Played::ours(recording, list, window, summariser, json!("auto"));
        Self {
            setting: format!("{}, {who}", list.name),
            is_long: recording.steps() >= LONG,
            stock: stock.dollars(list),
            auto: auto.dollars(list),
            best_fixed: fixed.iter().map(|played| played.dollars(list)).fold(f64::INFINITY, f64::min),
            estimate: stock.estimate_for_auto(list, window, summariser),
            steps: recording.steps(),
            compactions: auto.compactions(),
        }
    }
}
