//! The ways of compacting that are compared.

use std::fmt;

use anyhow::Result;
use checkpoint::notes::{Limits, Writer};
use checkpoint::{History, Options};
use clap::ValueEnum;
use pi_session::{Body, Compaction, Entry};
use testkit::{Draft, Reply, Value, json};

use crate::desk::{Desk, Request, SUMMARISER};
use crate::session::{Session, stock_pi};

const LIMITS: Limits = Limits { window: 272_000, output: 32_000 };
/// What Pi keeps of the newest messages.
const TAIL_TOKENS: usize = 20_000;
/// About what `compactAt auto` lets a session grow by between compactions.
const OFTEN_TOKENS: usize = 45_000;
const ROUNDS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum System {
    /// Pi's own summary
    Stock,
    /// Notes and the ledger
    Verified,
    /// The ledger alone
    Digest,
    /// Pi's own, five times in a row
    StockFive,
    /// Notes and the ledger, five times in a row
    VerifiedFive,
    /// Notes and the ledger every 45,000 tokens, on sessions where that is more than five times
    VerifiedOften,
}

/// What stands for the replaced part in the end.
#[derive(Default)]
pub struct Summary {
    pub text: String,
    /// The o200k tokens that all its requests sent, and got back.
    pub input: usize,
    pub output: usize,
}

impl System {
    pub fn suits(self, session: &Session) -> bool {
        self != Self::VerifiedOften || self.cuts(session).len() > ROUNDS
    }

    /// `None` while a reply is missing.
    pub fn compact(self, desk: &Desk, session: &Session) -> Result<Option<Summary>> {
        let cuts = self.cuts(session);
        let draft = if cuts.len() == 1 {
            Draft { lines: session.lines[..session.stop].to_vec() }
        } else {
            session.uncompacted()
        };
        let (mut summary, mut last) = (Summary::default(), None::<Value>);
        let (entries, mut rounds) = (draft.entries(), Round { desk, session, summary: &mut summary });
        for &cut in &cuts {
            let made = match self {
                Self::Stock | Self::StockFive => rounds.stock(&draft, cut, last.as_ref())?,
                _ => rounds.ours(&entries, cut, last.as_ref(), self != Self::Digest)?,
            };
            let Some(made) = made else { return Ok(None) };
            last = Some(made);
        }
        summary.text = last.and_then(|last| Some(last["summary"].as_str()?.to_owned())).unwrap_or_default();
        Ok(Some(summary))
    }

    /// Equal shares of the replaced part, the last of which ends at Pi's own cut.
    fn cuts(self, session: &Session) -> Vec<usize> {
        let history = History::of(&session.cwd, &session.entries);
        let total = history.tokens(0..session.cut);
        let rounds = match self {
            Self::Stock | Self::Verified | Self::Digest => 1,
            Self::StockFive | Self::VerifiedFive => ROUNDS,
            Self::VerifiedOften => total.div_ceil(OFTEN_TOKENS),
        };
        let reaches =
            |at: usize, round: usize| history.outlines()[at].can_cut && history.tokens(0..at) >= total * round / rounds;
        let mut cuts: Vec<_> =
            (1..rounds).filter_map(|round| (0..session.cut).find(|&at| reaches(at, round))).collect();
        cuts.push(session.cut);
        cuts.dedup();
        cuts
    }
}

impl fmt::Display for System {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.to_possible_value().expect("no system is skipped").get_name())
    }
}

/// The ledger by itself, without anyone's summary.
pub fn ledger(session: &Session) -> String {
    let entries = session.uncompacted().entries();
    checkpoint::render(&History::of(&session.cwd, &entries), &entries, &Options::new(session.cut)).summary
}

pub fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

/// Makes one compaction after another. Each is given and returned as the fields of Pi's entry.
struct Round<'a> {
    desk: &'a Desk,
    session: &'a Session,
    summary: &'a mut Summary,
}

impl Round<'_> {
    fn ours(&mut self, entries: &[Entry], cut: usize, last: Option<&Value>, has_notes: bool) -> Result<Option<Value>> {
        let whole = History::of(&self.session.cwd, &entries);
        let is_past_tail = |&at: &usize| cut < self.session.cut && whole.tokens(cut..at) > TAIL_TOKENS;
        let end = (cut..entries.len()).find(is_past_tail).unwrap_or(entries.len());
        let mut entries = entries[..end].to_vec();
        entries.extend(last.map(|last| {
            let text = |key: &str| last[key].as_str().unwrap_or_default().to_owned();
            let (summary, first_kept_id, details) =
                (text("summary"), text("firstKeptEntryId"), last["details"].clone());
            let body = Body::Compaction(Compaction { summary, first_kept_id, details, system_tokens: 0 });
            Entry { id: "compaction".into(), body, ..Entry::default() }
        }));
        let (history, options) = (History::of(&self.session.cwd, &entries), Options::new(cut));
        let (mut writer, mut notes) = (Writer::new(&history, &entries, &options, LIMITS)?, None);
        while has_notes && notes.is_none() {
            let request = writer.request();
            let Some(reply) = self.ask(request.system, &request.user)? else { return Ok(None) };
            notes = writer.answer(&reply)?;
        }
        let made = checkpoint::render(&history, &entries, &Options { notes: notes.as_ref(), ..options });
        Ok(Some(
            json!({"summary": made.summary, "firstKeptEntryId": entries[cut].id, "details": made.details.to_json()}),
        ))
    }

    /// The real Pi compacts twice: once to show its requests, and once with their replies.
    fn stock(&mut self, draft: &Draft, cut: usize, last: Option<&Value>) -> Result<Option<Value>> {
        let is_final = cut == self.session.cut;
        let mut earlier = Draft { lines: draft.lines[..if is_final { self.session.stop } else { cut }].to_vec() };
        if let Some(last) = last {
            let mut entry = json!({"type": "compaction", "tokensBefore": 0});
            ["summary", "firstKeptEntryId", "details"].into_iter().for_each(|key| entry[key] = last[key].clone());
            earlier.entry(entry).custom("exam", Value::Null);
        }
        let mut settings = json!({});
        if !is_final {
            // Pi then keeps only the last message.
            earlier.entry(draft.lines[cut].clone());
            settings = json!({"compaction": {"keepRecentTokens": 1}});
        }
        let setup = || stock_pi(&earlier.lines).settings(settings.clone());
        let pi = setup().start();
        pi.compact().map_err(anyhow::Error::msg)?;
        let mut replies = Vec::new();
        for request in pi.provider.requests() {
            let user = request.last().text.clone();
            replies.push(self.ask(&request.system, &user)?.map(|reply| (user, reply)));
        }
        let Some(replies) = replies.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        let reply = move |request: &testkit::Request| {
            Reply::text(&replies.iter().find(|(user, _)| *user == request.last().text).expect("the same requests").1)
        };
        let mut made = setup().script(reply).start().compact().map_err(anyhow::Error::msg)?;
        made["firstKeptEntryId"] = Draft::id(cut).into();
        Ok(Some(made))
    }

    fn ask(&mut self, system: &str, user: &str) -> Result<Option<String>> {
        let reply = self.desk.ask(&Request { role: SUMMARISER, session: &self.session.name, system, user })?;
        if let Some(reply) = &reply {
            self.summary.input += tokens(system) + tokens(user);
            self.summary.output += tokens(reply);
        }
        Ok(reply)
    }
}
