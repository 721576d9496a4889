//! Cost: all the tokens that the summariser is sent while sessions are played live, background jobs included.

use testkit::{Model, Pi, Setup, Value, generate, json};

use crate::Bench;
use crate::replay::Recording;
use crate::sample::{MB, tokens, verified};
use crate::table::{Line, percent};

const WINDOW: usize = 100_000;
const DECISION: &str = "design note D-";

#[derive(Default)]
struct Bill {
    tokens: usize,
    compactions: usize,
    /// Planted decisions that were compacted away, and those of them that a summariser saw.
    decisions: usize,
    seen: usize,
}

pub fn measure(bench: &Bench) -> Vec<Line> {
    let given = bench.sessions.iter().map(|path| Pi::stock().session_file(path).start().branch());
    let (mut stock, mut ours) = (Bill::default(), Bill::default());
    for mut branch in given.chain([generate::session(5, MB).lines]) {
        plant_decisions(&mut branch);
        let recording = Recording::new(&branch);
        stock.add(&recording, Pi::stock());
        ours.add(&recording, verified());
    }
    assert!(ours.tokens > 0, "the summariser was never called");
    let sent = |bill: &Bill| format!("{} in {} compactions", bill.tokens, bill.compactions);
    let seen = |bill: &Bill| percent(bill.seen, bill.decisions);
    vec![
        Line::new("Cost: tokens to the summariser, live", sent(&stock), sent(&ours))
            .target("1/3 of stock", ours.tokens * 3 <= stock.tokens),
        Line::new("Cost: planted decisions that reach it", seen(&stock), seen(&ours))
            .target("all", ours.seen == ours.decisions),
    ]
}

/// In every fifteenth reply, whatever else it holds.
fn plant_decisions(branch: &mut [Value]) {
    let replies = branch.iter_mut().filter(|entry| entry["message"]["role"] == "assistant");
    for (number, reply) in replies.step_by(15).enumerate() {
        let text = format!("I decided to queue these rather than lock them, as in {DECISION}{number:04}.");
        if let Some(content) = reply["message"]["content"].as_array_mut() {
            content.push(json!({"type": "text", "text": text}));
        }
    }
}

impl Bill {
    fn add(&mut self, recording: &Recording, setup: Setup) {
        let pi = recording.play(setup.model(Model::new("mock/chat").window(WINDOW)));
        let requests = pi.provider.requests();
        let sent: String =
            requests.iter().filter(|request| request.is_summary()).map(|request| request.text()).collect();
        self.tokens += tokens(&sent);

        let compactions = pi.compactions();
        self.compactions += compactions.len();
        let Some(last) = compactions.last() else { return };
        let replaced = pi.branch().into_iter().take_while(|entry| entry["id"] != last["firstKeptEntryId"]);
        for text in replaced.map(|entry| testkit::text_of(&entry["message"]["content"])) {
            for (at, _) in text.match_indices(DECISION) {
                self.decisions += 1;
                self.seen += usize::from(sent.contains(&text[at..at + DECISION.len() + 4]));
            }
        }
    }
}
