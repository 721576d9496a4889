//! Bill: what whole sessions cost when they are played live, beside stock Pi.

use std::path::Path;

use replay::{PRICE_LISTS, PriceList, Recording};
use testkit::generate;

use crate::priced::{Played, Summariser};
use crate::sample::{Bench, MB};
use crate::table::Line;

/// A session of this many requests is long, and is played in both windows.
const LONG: usize = 250;
const WINDOWS: [usize; 2] = [200_000, 1_000_000];

/// The dollars of one session in one window, at one price list and with one summariser.
struct Bill {
    setting: String,
    is_long: bool,
    stock: f64,
    auto: f64,
    /// What `ferropi bill` says of the file that stock Pi wrote, and of the one that `auto` did.
    estimates: [f64; 2],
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
    let mut bills: Vec<_> = sessions.iter().flat_map(|(name, recording)| bills(name, recording)).collect();
    bills.sort_by(|a, b| a.setting.cmp(&b.setting));

    let (long, short): (Vec<_>, Vec<_>) = bills.iter().partition(|bill| bill.is_long);
    let mut lines = Vec::new();
    for alike in long.chunk_by(|a, b| a.setting == b.setting) {
        let (stock, auto) = alike.iter().fold((0.0, 0.0), |(stock, auto), bill| (stock + bill.stock, auto + bill.auto));
        let (setting, ours) = (&alike[0].setting, format!("${auto:.2} ({:.2})", auto / stock));
        let line = Line::new(format!("Bill, long sessions: {setting}"), format!("${stock:.2}"), ours);
        lines.push(if setting.starts_with("Claude") {
            line.target("0.35 of stock", auto <= stock * 0.35)
        } else {
            line
        });
    }
    let apart =
        long.iter().map(|bill| bill.steps).sum::<usize>().checked_div(long.iter().map(|it| it.compactions).sum());
    lines.extend(
        apart.map(|steps| {
            Line::new("Bill, long sessions: steps between compactions", "", steps).target("30", steps >= 30)
        }),
    );
    let worst_short = short.iter().map(|bill| bill.auto / bill.stock).reduce(f64::max);
    lines.extend(
        worst_short.map(|worst| Line::new("Bill, short sessions: of stock", "", format!("{worst:.2} at worst"))),
    );
    for (past, name) in ["stock Pi", "auto"].into_iter().enumerate() {
        let errors = || bills.iter().map(|bill| (bill.estimates[past] / bill.auto - 1.0).abs());
        let over = errors().filter(|&error| error > 0.1 || error.is_nan()).count();
        let figure = format!("{:.2} at worst; {over} of {} above", errors().fold(0.0, f64::max), bills.len());
        let line = Line::new(format!("Bill: error of `ferropi bill` on a past under {name}"), "", figure);
        lines.push(line.target("0.10", over == 0));
    }
    lines
}

fn bills(name: &str, recording: &Recording) -> Vec<Bill> {
    let is_long = recording.steps() >= LONG;
    let mut bills = Vec::new();
    for &window in if is_long { &WINDOWS[..] } else { &WINDOWS[..1] } {
        for list in &PRICE_LISTS {
            let stock = Played::stock(recording, list, window);
            let cheap = (is_long && list.name == "Claude").then_some(Summariser::Cheap);
            for summariser in [Summariser::Conversation].into_iter().chain(cheap) {
                let bill = Bill::of(recording, list, window, summariser, &stock);
                let Bill { setting, stock, auto, estimates: [first, second], compactions, .. } = &bill;
                eprintln!(
                    "{name}, {setting}: stock ${stock:.2}, auto ${auto:.2} in {compactions} compactions, estimates \
                     ${first:.2} and ${second:.2}"
                );
                bills.push(bill);
            }
        }
    }
    bills
}

impl Bill {
    fn of(recording: &Recording, list: &PriceList, window: usize, summariser: Summariser, stock: &Played) -> Self {
        let auto = Played::auto(recording, list, window, summariser);
        let who = if summariser == Summariser::Cheap { ", cheap summariser" } else { "" };
        Self {
            setting: format!("{}, {}k{who}", list.name, window / 1_000),
            is_long: recording.steps() >= LONG,
            stock: stock.dollars(list),
            auto: auto.dollars(list),
            estimates: [stock, &auto].map(|past| past.estimate_for_auto(list, window, summariser)),
            steps: recording.steps(),
            compactions: auto.compactions(),
        }
    }
}
