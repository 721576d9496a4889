//! `--by`: a row for each day, model or project.

use std::collections::BTreeMap;

use bill::{Payment, Spent};
use pi_common::text::{count, dollars, label};
use serde_json::{Value, json};

use super::Bill;
use crate::output::local_time;

const NAME_COLUMNS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum By {
    Day,
    Model,
    Project,
}

/// Some calls, added up.
#[derive(Default)]
pub struct Group {
    pub name: String,
    pub spent: Spent,
    pub requests: usize,
    pub input: u64,
}

/// Days in order, and otherwise the dearest first.
pub fn groups<'a>(payments: impl Iterator<Item = (&'a Bill, Payment<'a>)>, by: By) -> Vec<Group> {
    let mut groups: BTreeMap<String, Group> = BTreeMap::new();
    for (bill, Payment { usage, spent, input, is_request, .. }) in payments {
        let name = match by {
            By::Day => local_time(usage.time.or(bill.time)).chars().take("YYYY-MM-DD".len()).collect(),
            By::Model if usage.model.is_empty() => "no model recorded".into(),
            By::Model if usage.provider.is_empty() => usage.model.clone(),
            By::Model => format!("{}/{}", usage.provider, usage.model),
            By::Project => bill.project.clone(),
        };
        let group = groups.entry(name).or_default();
        group.spent = [group.spent, spent].into_iter().sum();
        group.requests += usize::from(is_request);
        group.input += input.0;
    }
    let mut groups: Vec<_> = groups.into_iter().map(|(name, group)| Group { name, ..group }).collect();
    if by != By::Day {
        groups.sort_by(|a, b| b.spent.total().total_cmp(&a.spent.total()).then(b.input.cmp(&a.input)));
    }
    groups
}

pub fn table(groups: &[Group]) -> String {
    // A path or a model's name differs at its end.
    let name = |group: &Group| match label(&group.name).chars().collect::<Vec<_>>() {
        name if name.len() <= NAME_COLUMNS => String::from_iter(name),
        name => format!("…{}", String::from_iter(&name[name.len() + 1 - NAME_COLUMNS..])),
    };
    let width = groups.iter().map(|group| name(group).chars().count()).max().unwrap_or(0);
    let row = |group: &Group| {
        let paid = if group.spent.total() > 0.0 { dollars(group.spent.total()) } else { "no price".into() };
        format!("\n  {:width$} {paid:>9} {:>8} {:>6}", name(group), group.requests, count(group.input))
    };
    format!(
        "  {:width$} {:>9} {:>8} {:>6}{}",
        "",
        "paid",
        "requests",
        "input",
        groups.iter().map(row).collect::<String>()
    )
}

pub fn json(groups: &[Group]) -> Value {
    let one = |Group { name, spent, requests, input }: &Group| json!({"name": name, "total": spent.total(), "spent": spent, "requests": requests, "inputTokens": input});
    groups.iter().map(one).collect()
}
