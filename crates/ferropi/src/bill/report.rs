//! The bill in words and as JSON.

use std::slice;

use bill::{MissCause, Payment, Spent};
use pi_common::text::{bar, count, dollars, label};
use pi_session::Purpose;
use schedule::REREAD;
use serde_json::{Value, json};

use super::chart::chart;
use super::groups::{self, By, groups};
use super::{Args, Bill};
use crate::find;
use crate::output::{Output, local_time};

const BAR_CELLS: usize = 24;
const DEAREST_SESSIONS: usize = 5;
const DEAREST_MISSES: usize = 3;

/// Paragraphs, and the same as JSON.
struct Report {
    paragraphs: Vec<String>,
    json: Value,
}

pub fn of_one(bill: &Bill, args: &Args) -> Output {
    let (bills, sizes) = (slice::from_ref(bill), bill.recording.sizes());
    let requests = payments(bills).filter(|(_, payment)| payment.is_request).count();
    let mut report = Report::new(bills, &format!("for {requests} requests{}", since(args)), session_json(bill), args);
    report.json["sizes"] = sizes.iter().map(|size| size.0).collect();
    report.json["auto"]["sizes"] = bill.auto.sizes.iter().map(|size| size.0).collect();
    if payments(bills).next().is_none() {
        report.paragraphs = vec![format!("No usage is recorded in this session{}.", since(args))];
    } else if !sizes.is_empty() {
        report.paragraphs.push(format!(
            "The context's size, and compactions\n  ░ as it was: {}   █ with compactAt auto: {}\n{}",
            bill.recording.compactions(),
            bill.auto.compactions,
            chart(&sizes, &bill.auto.sizes)
        ));
        report.paragraphs.extend(estimate(bills, args));
    }
    report.into()
}

pub fn of_many(mut bills: Vec<Bill>, args: &Args) -> Output {
    bills.sort_by_cached_key(|bill| std::cmp::Reverse((bill.recording.spent().total() * 1e6) as u64));
    let spent: Spent = bills.iter().map(|bill| bill.recording.spent()).sum();
    let json = json!({
        "total": spent.total(), "spent": spent, "auto": {"total": bills.iter().map(Bill::with_auto).sum::<f64>()},
        "sessions": bills.iter().map(session_json).collect::<Vec<_>>(),
    });
    let since = since(args);
    let mut report = Report::new(&bills, &format!("in {} sessions{since}", bills.len()), json, args);
    if payments(&bills).next().is_none() {
        report.paragraphs = vec![format!("No usage is recorded{since}.")];
        return report.into();
    }
    let dearest = bills.iter().take(DEAREST_SESSIONS).map(|bill| {
        let (paid, auto) = (dollars(bill.recording.spent().total()), dollars(bill.with_auto()));
        format!("\n  {}  {:18.18} {paid:>9} {auto:>9}", local_time(bill.time), label(&find::id_in_name(&bill.path)))
    });
    let table = format!("{:38} {:>9} {:>9}{}", "The dearest", "paid", "with auto", dearest.collect::<String>());
    report.paragraphs.extend((spent.total() > 0.0).then_some(table));
    report.paragraphs.extend(estimate(&bills, args));
    report.into()
}

impl Report {
    fn new(bills: &[Bill], of_what: &str, json: Value, args: &Args) -> Self {
        let spent: Spent = payments(bills).map(|(_, payment)| payment.spent).sum();
        let mut report =
            Self { paragraphs: Vec::from_iter((spent.total() > 0.0).then(|| parts(of_what, &spent))), json };
        report.add_unpriced(bills);
        if let Some(by) = args.by {
            let groups = groups(payments(bills), by);
            report.paragraphs.push(groups::table(&groups));
            report.json["groups"] = groups::json(&groups);
        }
        report.add_misses(bills);
        report
    }

    fn add_unpriced(&mut self, bills: &[Bill]) {
        let requests = || payments(bills).filter(|(_, payment)| payment.is_request);
        let is_delegated = |payment: &Payment| payment.usage.purpose == Purpose::Subagent;
        let calls =
            || payments(bills).filter(|(_, it)| (it.is_request || is_delegated(it)) && it.usage.total_cost <= 0.0);
        let models = groups(calls(), By::Model);
        let unpriced: usize = models.iter().map(|model| model.requests).sum();
        self.json["unpriced"] = groups::json(&models);
        if !models.is_empty() {
            let own = (unpriced > 0).then(|| format!("{unpriced} of {} requests", requests().count()));
            let delegated = calls().filter(|(_, it)| is_delegated(it)).count();
            let delegated = (delegated > 0).then(|| format!("{delegated} of the subagents' calls"));
            let which = own.into_iter().chain(delegated).collect::<Vec<_>>().join(" and ");
            let title = format!("{which} have no price, and are in no sum of dollars");
            self.paragraphs.push(format!("{title}\n{}", groups::table(&models)));
        }
    }

    fn add_misses(&mut self, bills: &[Bill]) {
        let mut misses: Vec<_> = payments(bills)
            .filter_map(|(bill, it)| {
                it.miss.map(|(tokens, cause)| (bill, it.usage.time, tokens.0, cause, it.spent.cache_misses))
            })
            .collect();
        misses.sort_by(|a, b| b.4.total_cmp(&a.4).then(b.2.cmp(&a.2)));
        let (mut lines, mut causes, mut dearest) = (vec!["Cache misses".to_owned()], json!({}), Vec::new());
        let cost = |amount: f64| if amount > 0.0 { dollars(amount) } else { String::new() };
        for cause in MissCause::ALL {
            let amounts: Vec<f64> = misses.iter().filter(|miss| miss.3 == cause).map(|miss| miss.4).collect();
            let (count, total) = (amounts.len(), amounts.iter().fold(0.0, |sum, amount| sum + amount));
            causes[json!(cause).as_str().unwrap_or_default()] = json!({"count": count, "total": total});
            lines.extend(
                (count > 0).then(|| format!("  {:32} {:>9}", format!("{count} after {}", cause.words()), cost(total))),
            );
        }
        lines.push("The dearest of them".into());
        for &(bill, time, tokens, cause, amount) in misses.iter().take(DEAREST_MISSES) {
            let session = if bills.len() > 1 { label(&find::id_in_name(&bill.path)) } else { String::new() };
            let (when, size) = (local_time(time), count(tokens));
            lines.push(format!("  {when:16} {size:>8} tokens {:>9}  {} {session:.8}", cost(amount), cause.words()));
            let file = bill.path.to_string_lossy();
            dearest.push(json!({"file": file, "time": time, "tokens": tokens, "cause": cause, "total": amount}));
        }
        self.json["misses"] = json!({"causes": causes, "dearest": dearest});
        let lines: Vec<_> = lines.iter().map(|line| line.trim_end()).collect();
        self.paragraphs.extend((!misses.is_empty()).then(|| lines.join("\n")));
    }
}

impl From<Report> for Output {
    fn from(Report { paragraphs, json }: Report) -> Self {
        Self { text: paragraphs.join("\n\n"), json, code: 0 }
    }
}

fn since(args: &Args) -> String {
    args.since.map_or(String::new(), |since| format!(" since {}", local_time(Some(since))))
}

fn payments(bills: &[Bill]) -> impl Iterator<Item = (&Bill, Payment<'_>)> {
    bills.iter().flat_map(|bill| bill.recording.payments().map(move |payment| (bill, payment)))
}

fn session_json(bill: &Bill) -> Value {
    let (recording, spent) = (&bill.recording, bill.recording.spent());
    json!({
        "file": bill.path.to_string_lossy(), "total": spent.total(), "spent": spent,
        "requests": recording.payments().filter(|payment| payment.is_request).count(),
        "compactions": recording.compactions(),
        "auto": {"total": bill.with_auto(), "compactions": bill.auto.compactions},
    })
}

fn parts(of_what: &str, spent: &Spent) -> String {
    let line = |(name, amount): (&str, f64)| {
        let share = amount / spent.total();
        format!("\n  {name:12} {:>9} {:>3.0}%  {}", dollars(amount), share * 100.0, bar(share, BAR_CELLS))
    };
    let lines: String = spent.rows().into_iter().filter(|(_, amount)| *amount > 0.0).map(line).collect();
    format!("{} {of_what}{lines}", dollars(spent.total()))
}

/// What `auto` would change, and what that assumes.
fn estimate(bills: &[Bill], args: &Args) -> [String; 2] {
    let sum = |of: fn(&Bill) -> f64| bills.iter().map(of).sum::<f64>();
    let (spent, auto) = (sum(|bill| bill.recording.spent().total()), sum(Bill::with_auto));
    let (sent, would_send) =
        (sum(|bill| bill.auto.unpriced_input.0.0 as f64), sum(|bill| bill.auto.unpriced_input.1.0 as f64));
    let in_dollars =
        (spent > 0.0).then(|| format!("With compactAt auto: about {}, {}.", dollars(auto), change(spent, auto)));
    let in_tokens = (sent > 0.0).then(|| {
        let (input, change) = (count(would_send as u64), change(sent, would_send));
        format!("Where there is no price, auto would send about {input} tokens,\n{change}, unless the model is local.")
    });
    let writer = match args.summariser_price {
        Some(_) => "a summariser at your price",
        None => "the conversation's model, from its cache",
    };
    let assumptions = format!(
        "The estimate assumes\n  - that the agent would take the same steps with less context\n  \
        - the prices and cache misses that Pi recorded\n  - {} tokens read again after each compaction\n  \
        - notes by {writer}",
        count(REREAD.0)
    );
    [in_dollars.into_iter().chain(in_tokens).collect::<Vec<_>>().join("\n"), assumptions]
}

fn change(before: f64, after: f64) -> String {
    match (100.0 * (after / before - 1.0)).round() {
        0.0 => "the same".to_owned(),
        change => format!("{:.0}% {}", change.abs(), if change < 0.0 { "less" } else { "more" }),
    }
}
