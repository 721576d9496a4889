//! The tool's answers under `scope: "project"`.

use std::cmp::Reverse;

use pi_session::tokens::estimate;
use pi_session::{Role, utc_minute};

use super::scan::Kind;
use super::{Audience, Excerpt, Files, Scanned, Sessions};
use crate::notes::book::Notebook;
use crate::recall::params::DEFAULT_LIMIT;
use crate::recall::{
    Answer, CLOSING, Error, FRAME_TOKENS, NO_MATCH, OPENING, Params, Passage, Start, bare, query_words,
};
use crate::text::{clean, clip, counted, hash, head, inert, one_line, reference, tail};

/// A session is known by the end of its id, since the start is its time.
const KEY_BYTES: usize = 8;
/// How far from an entry its neighbours are looked for.
const NEIGHBOURS: usize = 3;
/// How far from the ends of a session its first and last request are looked for.
const REQUESTS: usize = 4;
const MOST_WARNINGS: usize = 5;

/// Where a call is made.
pub struct Project<'a> {
    /// The files in the folder of sessions, the latest first.
    pub paths: Vec<String>,
    /// The id of the session that asks.
    pub session_id: &'a str,
    /// Its folder.
    pub cwd: &'a str,
    /// The provider that gets the answer.
    pub provider: &'a str,
    /// Unix time in milliseconds.
    pub now: u64,
}

/// The references that the last search showed, each with its best line.
pub type LastHits = Vec<(String, usize)>;

impl Project<'_> {
    /// Answers a call within about `budget` tokens.
    pub async fn answer(
        &self,
        files: &impl Files,
        params: &Params,
        budget: usize,
        last_hits: &mut LastHits,
    ) -> Result<Answer, Error> {
        let page = params.cursor.rsplit_once('@');
        let searches = page.is_none() && !params.query.trim().is_empty();
        let words = if searches { query_words(&params.query)? } else { Vec::new() };
        let (sessions, remarks) = self.scan(files, &words).await;
        let budget = budget.saturating_sub(estimate(&remarks));
        let mut answer = Answer { text: OPENING.to_owned(), ..Answer::default() };
        if let Some((id, offset)) = page {
            let offset = offset.parse().map_err(|_| Error::BadCursor)?;
            sessions.open(id, Start::Byte(offset), budget, &mut answer).await?;
        } else {
            let share = budget / (params.expand.len() + usize::from(searches)).max(1);
            if searches {
                *last_hits = sessions.list_hits(&words, params, share, &mut answer).await?;
            } else if params.expand.is_empty() {
                answer.text += &format!("It is now {}. The latest sessions, newest first:\n", utc_minute(self.now));
                sessions.list_recent(params, share, &mut answer).await?;
            }
            for id in params.expand.iter().map(|id| bare(id)) {
                let line = last_hits.iter().find(|(known, _)| known == id).map_or(0, |(_, line)| *line);
                sessions.open(id, Start::Line(line), share, &mut answer).await?;
            }
        }
        answer.text.extend([&*remarks, CLOSING]);
        Ok(answer)
    }

    /// The sessions, and what the answer must say of those that it leaves out.
    async fn scan<'a, F: Files>(&self, files: &'a F, words: &[String]) -> (Sessions<'a, F>, String) {
        let audience = Audience::Provider { provider: self.provider, cwd: self.cwd };
        let (mut all, mut closed, mut warnings) = (Vec::new(), 0, Vec::new());
        for path in &self.paths {
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
            match Scanned::of(files, path, words, audience).await {
                // This one counts only for what it hides.
                Ok(Some(own)) if own.id == self.session_id => all.push(Scanned { branch: Vec::new(), ..own }),
                Ok(Some(scanned)) => {
                    closed += usize::from(scanned.branch.is_empty());
                    if scanned.too_long > 0 && !scanned.branch.is_empty() {
                        let (count, limit) = (counted(scanned.too_long, "message"), F::LONGEST_LINE >> 20);
                        warnings.push(format!("{name} has {count} over {limit} MiB, which recall leaves out"));
                    }
                    all.push(scanned);
                }
                Ok(None) => {}
                Err(error) => warnings.push(format!("{name} is left out: {error}")),
            }
        }
        all.sort_by_key(|scanned| Reverse(scanned.ended));
        let open = all.iter().filter(|scanned| !scanned.branch.is_empty()).count();
        let mut remarks = format!("Read: {} of this project.", counted(open, "other session"));
        remarks.extend(
            (closed > 0).then(|| format!(" Closed to you, since your provider never replied there: {closed}.")),
        );
        let more = warnings.len().saturating_sub(MOST_WARNINGS);
        let warnings = warnings.into_iter().take(MOST_WARNINGS).chain((more > 0).then(|| format!("and {more} more")));
        remarks.extend(warnings.map(|warning| format!("\nWarning: {}.", one_line(&inert(&clean(&warning))))));
        (Sessions::new(files, all), remarks + "\n")
    }
}

impl<F: Files> Sessions<'_, F> {
    async fn list_hits(
        &self,
        words: &[String],
        params: &Params,
        budget: usize,
        answer: &mut Answer,
    ) -> Result<LastHits, Error> {
        let (skip, limit) = page(params)?;
        let hits = self.search(words, skip.saturating_add(limit + 1), budget / 2).await;
        answer.matches = hits.len();
        answer.text += if hits.is_empty() { NO_MATCH } else { "The best hits first. `expand` opens one whole.\n" };
        let (mut room, mut shown) = (budget.saturating_sub(FRAME_TOKENS), LastHits::new());
        for hit in hits.into_iter().skip(skip).take(limit) {
            let Passage { id, source, text, .. } = hit.passage;
            let (id, source) = (self.prefix(hit.session) + &id, format!("{}, {source}", when(hit.time)));
            if !answer.list(Passage { id: id.clone(), source, text, ..Passage::default() }, &mut room) {
                break;
            }
            shown.push((id, hit.best_line));
        }
        continue_from(skip + shown.len(), params, answer);
        Ok(shown)
    }

    async fn list_recent(&self, params: &Params, budget: usize, answer: &mut Answer) -> Result<(), Error> {
        let (skip, limit) = page(params)?;
        let open: Vec<_> = (0..self.scanned.len()).filter(|at| !self.scanned[*at].branch.is_empty()).collect();
        answer.matches = open.len();
        let (mut room, mut next) = (budget.saturating_sub(FRAME_TOKENS), skip);
        for &session in open.iter().skip(skip).take(limit) {
            let Scanned { began, ended, .. } = self.scanned[session];
            let id = self.prefix(session).trim_end_matches(':').to_owned();
            let (source, text) = (format!("{} to {}", when(began), when(ended)), self.standing(session).await);
            let item = format!("- Session {id}, {source}\n    {}\n", text.replace('\n', "\n    "));
            if estimate(&item) > room && next > skip {
                break;
            }
            (room, next) = (room.saturating_sub(estimate(&item)), next + 1);
            answer.text += &item;
            answer.passages.push(Passage { id, source, text, ..Passage::default() });
        }
        continue_from(next, params, answer);
        Ok(())
    }

    /// What a session was about, and where it stood at its end.
    async fn standing(&self, session: usize) -> String {
        const REQUEST_TOKENS: usize = 70;
        const ACCOUNT_TOKENS: usize = 120;
        let branch = &self.scanned[session].branch;
        let of = |kind| (0..branch.len()).filter(move |at| branch[*at].kind == kind);
        let ends = of(Kind::Request).take(REQUESTS).chain(of(Kind::Request).rev().take(REQUESTS));
        let wanted = ends.chain(of(Kind::Reply).rev().take(REQUESTS)).chain(of(Kind::Compaction).next_back());
        let Excerpt { history, entries } = &self.excerpt(session, wanted).await;
        let line = |title: &str, at: usize, text: &str, tokens| {
            let id = reference(&(self.prefix(session) + history.id(at)));
            (!text.trim().is_empty())
                .then(|| format!("{title} {id}: {}", inert(&clip(&one_line(&clean(text)), tokens))))
        };
        let said = |title, at, tokens| line(title, at, &history.open(entries, at)?.text(), tokens);
        let mut requests = (0..history.len()).filter(|at| history.facts.speech(*at).is_some_and(|it| it.is_users()));
        let mut lines = vec![requests.next().and_then(|at| said("First request", at, REQUEST_TOKENS))];
        if let Some(at) = history.compaction_in_force() {
            let mut book = Notebook::in_force(history, entries);
            book.correct(history, &history.corrections());
            lines.push(line("State in the last notes", at, &book.state.text, ACCOUNT_TOKENS));
            lines.push(line("Next steps in the last notes", at, &book.next_steps.text, REQUEST_TOKENS));
        }
        lines.push(requests.next_back().and_then(|at| said("Last request", at, REQUEST_TOKENS)));
        let replies = (0..history.len()).rev().filter(|at| history.outlines()[*at].role == Some(Role::Assistant));
        lines.push(replies.into_iter().find_map(|at| said("Last reply", at, ACCOUNT_TOKENS)));
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    async fn open(&self, id: &str, start: Start, budget: usize, answer: &mut Answer) -> Result<(), Error> {
        let place = |session: usize| {
            let entry = hash(id.strip_prefix(&self.prefix(session))?);
            Some((session, self.scanned[session].branch.iter().position(|line| line.id == entry)?))
        };
        let unknown = || Error::UnknownReference(one_line(&inert(&clean(head(id, 64)))));
        let (session, at) = (0..self.scanned.len()).find_map(place).ok_or_else(unknown)?;
        let (Scanned { branch, began, .. }, prefix) = (&self.scanned[session], self.prefix(session));
        let around = at.saturating_sub(NEIGHBOURS)..branch.len().min(at + NEIGHBOURS + 1);
        let Excerpt { history, entries } = &self.excerpt(session, around).await;
        let position = history.position(&id[prefix.len()..]).ok_or_else(unknown)?;
        answer.text += &format!("From {}:\n", when(history.outlines()[position].timestamp.or(*began)));
        answer.open(history, entries, &prefix, &id[prefix.len()..], start, budget)?;
        // The host can attach only those of its own session.
        answer.images.clear();
        Ok(())
    }

    /// What makes the id of one of a session's entries a reference.
    fn prefix(&self, session: usize) -> String {
        let key = tail(&self.scanned[session].id, KEY_BYTES).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        key + ":"
    }
}

fn when(time: Option<u64>) -> String {
    time.map_or("an unknown time".into(), utc_minute)
}

/// How many items earlier pages had, and how many this one may have.
fn page(params: &Params) -> Result<(usize, usize), Error> {
    let skip = match params.cursor.split_once(':') {
        _ if params.cursor.is_empty() => Some(0),
        Some((skip, mark)) if mark == params.query_mark().to_string() => skip.parse().ok(),
        _ => None,
    };
    Ok((skip.ok_or(Error::BadCursor)?, params.limit.unwrap_or(DEFAULT_LIMIT)))
}

fn continue_from(next: usize, params: &Params, answer: &mut Answer) {
    answer.cursor = (next < answer.matches).then(|| format!("{next}:{}", params.query_mark()));
    answer.text.extend(answer.cursor.iter().map(|it| format!("For more, repeat the call with cursor \"{it}\".\n")));
}
