//! Searches many sessions.
//!
//! Reading a session costs a hundred times what scanning its bytes does. So a scan ranks the lines that might match,
//! and only the best of them are read, by the same index that searches one session.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use checkpoint::History;
use checkpoint::recall::{self, Index, Params, Passage};
use memchr::memmem::{self, Finder};
use pi_session::file::{self, MAX_LINE_BYTES};
use rayon::prelude::*;

use crate::{many, session};

/// How many lines are read at first for each hit that is wanted, and by what factor more each further time.
const LINES_PER_HIT: usize = 6;
const GROWTH: usize = 8;
/// A message names its role within this many bytes.
const ROLE_BYTES: usize = 300;

pub struct Hit<'a> {
    pub path: &'a Path,
    /// When the entry was written.
    pub time: Option<u64>,
    pub passage: Passage,
    /// How many of the query's words the entry's shown lines hold, and its place among its session's hits.
    rank: (Reverse<usize>, usize),
}

/// A line of a file that holds some of the words, though perhaps only where nobody sees them.
struct Candidate {
    words: usize,
    bytes: usize,
    line: usize,
    /// The line of the last reply before it, which has the call of a result.
    reply: usize,
}

/// The best hits, up to `limit`.
pub fn search<'a>(paths: &'a [PathBuf], query: &str, limit: usize, budget: usize) -> Result<Vec<Hit<'a>>> {
    let words = recall::query_words(query)?;
    let scanned = many::each(paths, |path| scan(path, &words));
    let mut candidates: Vec<_> =
        scanned.iter().enumerate().flat_map(|(file, (_, found))| found.iter().map(move |it| (file, it))).collect();
    candidates.sort_unstable_by_key(|(file, it)| (Reverse(it.words), it.bytes, *file, it.line));
    let params = Params { query: query.to_owned(), limit: Some(limit), ..Params::default() };
    let mut count = limit * LINES_PER_HIT;
    loop {
        let mut wanted = BTreeMap::<usize, HashSet<usize>>::new();
        for (file, candidate) in candidates.iter().take(count) {
            wanted.entry(*file).or_default().extend([candidate.line, candidate.reply]);
        }
        let read = wanted.par_iter().map(|(file, lines)| read(scanned[*file].0, lines, &params, &words, budget));
        let mut hits: Vec<Hit> = read.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        hits.sort_by_key(|hit| hit.rank);
        hits.truncate(limit);
        let Some((_, next)) = candidates.get(count) else { return Ok(hits) };
        if hits.get(limit - 1).is_some_and(|last| last.rank.0 <= Reverse(next.words)) {
            return Ok(hits);
        }
        count *= GROWTH;
    }
}

fn scan(path: &Path, words: &[String]) -> Result<Vec<Candidate>> {
    let finders: Vec<_> = words.iter().map(Finder::new).collect();
    let (are_ascii, role) = (words.iter().all(|word| word.is_ascii()), Finder::new(r#""role":"assistant""#));
    let mut reader = session::open(path)?;
    let (mut bytes, mut found, mut reply) = (Vec::new(), Vec::new(), 0);
    for line in 1.. {
        bytes.clear();
        if reader.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        bytes.make_ascii_lowercase();
        // Only accented and full-width letters, which start with these bytes, can stand for ASCII ones.
        let has_variants = || {
            memchr::memchr3(0xc3, 0xc4, 0xcc, &bytes)
                .or_else(|| memmem::find(&bytes, b"\xef\xbc"))
                .or_else(|| memmem::find(&bytes, b"\xef\xbd"))
        };
        if !bytes.is_ascii() && (!are_ascii || has_variants().is_some()) {
            bytes = recall::folded(&String::from_utf8_lossy(&bytes)).into_bytes();
        }
        let words = finders.iter().filter(|finder| finder.find(&bytes).is_some()).count();
        found.extend((words > 0).then_some(Candidate { words, bytes: bytes.len(), line, reply }));
        if role.find(&bytes[..bytes.len().min(ROLE_BYTES)]).is_some() {
            reply = line;
        }
    }
    Ok(found)
}

fn read<'a>(
    path: &'a Path,
    lines: &HashSet<usize>,
    params: &Params,
    words: &[String],
    budget: usize,
) -> Result<Vec<Hit<'a>>> {
    let reader = session::open(path)?;
    let session = match file::parse_lines(reader, |line| lines.contains(&line)) {
        Err(file::Error::NotASession) => return Ok(Vec::new()),
        other => other?,
    };
    let history = History::of(&session.cwd, &session.branch);
    let passages = Index::default().answer(&history, &session.branch, params, budget)?.passages;
    let hit = |(place, passage): (usize, Passage)| {
        let shown = recall::folded(&passage.text);
        let rank = (Reverse(words.iter().filter(|word| shown.contains(*word)).count()), place);
        let time = history.position(&passage.id).and_then(|at| history.outlines()[at].timestamp);
        Hit { path, time: time.or(session.time), passage, rank }
    };
    Ok(passages.into_iter().enumerate().map(hit).collect())
}
