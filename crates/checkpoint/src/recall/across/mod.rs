//! Recall across many session files, for the tool and for the command line.
//!
//! Reading an entry costs a hundred times what scanning its bytes does. So a scan of each file ranks the entries that
//! might match, and only the best of them are read, by the same index that searches one session.

mod answer;
mod scan;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use pi_session::{Body, Entry, Role};
use rustc_hash::FxHashSet;

use super::index::{MAX_TERMS, Weights, coverage, weights};
use super::{Index, Passage, passage};
use crate::history::History;
use crate::text::{RECALL, hash};
pub use answer::{LastHits, Project};
use scan::Kind;
pub use scan::Scanned;

/// How many entries of each kind are read in one round.
const ROUND: [(Kind, usize); 4] = [(Kind::Compaction, 8), (Kind::Request, 24), (Kind::Reply, 40), (Kind::Output, 24)];
/// Words that are only in what is hidden must not have every file read.
const MOST_ROUNDS: usize = 16;
/// What a match counts for in notes and the user's words, and in what else was said, beside one in a call or output.
const TOLD: f32 = 1.2;
const SAID: f32 = 1.1;
/// An entry of up to this size is shown whole.
const WHOLE_BYTES: usize = 700;
/// The text that is indexed between two pauses.
const SLICE_BYTES: usize = 128 << 10;

/// The host's session files.
#[expect(async_fn_in_trait, reason = "no host moves these futures between threads")]
pub trait Files {
    /// A longer entry is left out, with a warning.
    const LONGEST_LINE: usize;
    /// Up to `most` bytes from `offset`, and none past the end.
    async fn read(&self, path: &str, offset: u64, most: usize) -> io::Result<Vec<u8>>;
    /// Lets the host do other work.
    async fn pause(&self) {}
}

/// Who is shown what is found.
#[derive(Clone, Copy)]
pub enum Audience<'a> {
    /// The user, who sees the active branch of any session.
    User,
    /// A provider. Of each session in its project it sees the branch that ends in its own last reply.
    Provider {
        /// Its name.
        provider: &'a str,
        /// The project's folder.
        cwd: &'a str,
    },
}

/// Sessions that were scanned for the same words.
pub struct Sessions<'a, F> {
    files: &'a F,
    scanned: Vec<Scanned>,
    /// The fingerprints of the messages that an extension has edited. So what is hidden in one session is hidden in
    /// its forks, and in the session that it was forked from. The new text may be one that the audience never saw.
    edited: FxHashSet<u64>,
}

/// An entry that matches.
pub struct Found<'a> {
    /// The file of its session.
    pub path: &'a str,
    /// When it was written.
    pub time: Option<u64>,
    /// What is shown of it.
    pub passage: Passage,
    session: usize,
    best_line: usize,
    score: f32,
}

/// Some entries of a branch, with all that decides how they are shown.
struct Excerpt {
    history: History,
    entries: Vec<Entry>,
}

impl<'a, F: Files> Sessions<'a, F> {
    /// Among equal hits, that of the earlier session in `scanned` comes first.
    pub fn new(files: &'a F, scanned: Vec<Scanned>) -> Self {
        Self { files, edited: scanned.iter().flat_map(|it| &it.edited).copied().collect(), scanned }
    }

    /// At least the `most` best hits if there are so many, each within `budget` tokens.
    pub async fn search(&self, words: &[String], most: usize, budget: usize) -> Vec<Found<'_>> {
        let weights = self.weights();
        let mut ranked = Vec::new();
        for (kind, count) in ROUND {
            ranked.push((self.candidates(kind, &weights, count * MOST_ROUNDS), count));
            self.files.pause().await;
        }
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for round in 0..MOST_ROUNDS {
            let mut wanted = BTreeMap::<usize, Vec<usize>>::new();
            for (session, at) in ranked.iter().flat_map(|(all, count)| all.iter().skip(round * count).take(*count)) {
                wanted.entry(*session).or_default().push(*at);
            }
            let mut hits = Vec::new();
            for (session, positions) in wanted {
                hits.extend(self.hits_in(session, positions, words, &weights, budget).await);
            }
            hits.sort_by(|a, b| b.score.total_cmp(&a.score));
            // A file that was read in ten sessions would fill the page with the same lines.
            found.extend(hits.into_iter().filter(|hit| seen.insert(hash(&hit.passage.text))));
            if found.len() >= most {
                break;
            }
        }
        found
    }

    /// A word counts for more the fewer entries have it.
    fn weights(&self) -> Weights {
        let (mut counts, mut total) = ([0; MAX_TERMS], 0);
        for line in self.scanned.iter().flat_map(|it| &it.branch) {
            counts.iter_mut().enumerate().for_each(|(bit, count)| *count += usize::from(line.words >> bit & 1));
            total += 1;
        }
        weights(counts, total)
    }

    /// The session and position of the likeliest entries of a kind: those with the words close together, then the short.
    fn candidates(&self, kind: Kind, weights: &Weights, most: usize) -> Vec<(usize, usize)> {
        let mut all = Vec::new();
        for (session, scanned) in self.scanned.iter().enumerate() {
            for (at, line) in scanned.branch.iter().enumerate().filter(|(_, it)| it.kind == kind && it.words != 0) {
                let held = 3.0 * coverage(line.near.into(), weights) + coverage(line.words.into(), weights);
                all.push((held - line.bytes.ilog2() as f32 / 50.0, session, at));
            }
        }
        let order =
            |a: &(f32, usize, usize), b: &(f32, usize, usize)| b.0.total_cmp(&a.0).then((a.1, b.2).cmp(&(b.1, a.2)));
        if all.len() > most {
            all.select_nth_unstable_by(most, order);
            all.truncate(most);
        }
        all.sort_unstable_by(order);
        let mut seen = FxHashSet::default();
        all.retain(|(_, session, at)| seen.insert(self.scanned[*session].branch[*at].fingerprint));
        all.into_iter().map(|(_, session, at)| (session, at)).collect()
    }

    async fn hits_in(
        &self,
        session: usize,
        positions: Vec<usize>,
        words: &[String],
        weights: &Weights,
        budget: usize,
    ) -> Vec<Found<'_>> {
        let (Excerpt { history, entries }, mut index) = (self.excerpt(session, positions).await, Index::default());
        while !index.advance(&history, &entries, SLICE_BYTES) {
            self.files.pause().await;
        }
        let (Scanned { path, began, .. }, mut found) = (&self.scanned[session], Vec::new());
        for hit in index.search(&history, words, index.documents(), usize::MAX, Some(weights)).1 {
            let is_users = history.facts.speech(hit.position).is_some_and(|speech| speech.is_users());
            let worth = match history.outlines()[hit.position].role {
                None | Some(Role::BranchSummary) => TOLD,
                _ if is_users => TOLD,
                _ if hit.is_message => SAID,
                _ => 1.0,
            };
            let time = history.outlines()[hit.position].timestamp.or(*began);
            let passage = passage(&history, &entries, &hit, words, WHOLE_BYTES, budget);
            found.push(Found { path, time, passage, session, best_line: hit.best_line(), score: hit.score * worth });
            self.files.pause().await;
        }
        found
    }

    async fn excerpt(&self, session: usize, positions: impl IntoIterator<Item = usize>) -> Excerpt {
        let Scanned { path, cwd, branch, .. } = &self.scanned[session];
        let mut wanted: BTreeSet<usize> = positions.into_iter().collect();
        let has = |kind| wanted.iter().any(|at| branch[*at].kind == kind);
        let (has_notes, has_requests) = (has(Kind::Compaction), has(Kind::Request));
        let results = wanted.iter().filter(|at| branch[**at].kind == Kind::Output);
        let calls: Vec<_> =
            results.filter_map(|at| branch[..*at].iter().rposition(|it| it.kind == Kind::Reply)).collect();
        wanted.extend(calls);
        wanted.extend((0..branch.len()).filter(|at| match branch[*at].kind {
            Kind::Compaction | Kind::Notes => has_notes,
            Kind::Record => has_notes || has_requests,
            _ => false,
        }));
        let mut excerpt = Excerpt { history: History::new(cwd), entries: Vec::new() };
        for line in wanted.into_iter().map(|at| &branch[at]).filter(|line| line.kind != Kind::Other) {
            let mut entry = line.entry(self.files, path).await;
            // An answer of recall may repeat what has been hidden since.
            if entry.message().is_some_and(|message| message.role == Role::ToolResult && message.name == RECALL) {
                entry.body = Body::Other;
            }
            // A hand-off's checkpoint builds on another file. Its summary repeats messages that may be hidden there.
            if let Body::Compaction(compaction) = &mut entry.body
                && let Some(details) = compaction.details.as_object_mut()
            {
                details.remove("buildsOn");
            }
            let edit = self.edited.contains(&line.fingerprint).then(|| Entry {
                body: Body::ContextEdit { target_id: entry.id.clone(), replacement: None },
                ..Entry::default()
            });
            for entry in [entry].into_iter().chain(edit) {
                excerpt.history.push(&entry);
                excerpt.entries.push(entry);
            }
        }
        excerpt
    }
}
