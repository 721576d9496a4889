//! Asks recall for lines that are drawn at random, each by three of its words.

use std::collections::BTreeSet;

use checkpoint::History;
use checkpoint::recall::{Index, OUTPUT_TOKENS, Params};

use super::{Score, Session, collapsed, texts};

const QUESTIONS: usize = 300;

/// How often the first three hits show the line that was meant.
///
/// Three words may fit many lines, and then no search can know which was meant.
pub fn ask(session: &Session) -> Score {
    let history = History::of(&session.cwd, &session.entries);
    let all: Vec<String> = session.entries.iter().flat_map(texts).collect();
    let lines: Vec<&str> = all.iter().flat_map(|text| text.lines()).filter(|line| words(line).len() >= 3).collect();
    let (mut rng, mut index) = (fastrand::Rng::with_seed(1), Index::default());
    let mut score = Score::default();
    for _ in 0..QUESTIONS.min(lines.len()) {
        let line = lines[rng.usize(..lines.len())];
        let chosen = rng.choose_multiple(words(line), 3);
        let params = Params { query: chosen.join(" "), limit: Some(3), ..Params::default() };
        let hits =
            index.answer(&history, &session.entries, &params, OUTPUT_TOKENS).expect("the query has words").passages;
        let shown: Vec<_> = hits.iter().flat_map(|hit| hit.text.lines()).map(collapsed).collect();
        // Of a long line, a hit shows only the part around the match.
        let meant = collapsed(line);
        let is_meant =
            |text: &String| text.contains(&meant) || (text.len() > 200 && meant.contains(text.trim_matches('…')));
        score += Score(usize::from(shown.iter().any(is_meant)), 1);
    }
    score
}

/// The distinct words of at least four bytes.
fn words(line: &str) -> BTreeSet<&str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| (4..100).contains(&word.len())).collect()
}
