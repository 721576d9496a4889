//! Price: what the summariser alone costs while sessions are played live, background requests included.

use testkit::{Model, Pi, Reply, Setup, Value, generate, json};

use crate::priced::STOCK_ANSWER_TOKENS;
use crate::replay::Recording;
use crate::sample::{Bench, MB, tokens, verified};
use crate::table::{Line, percent};

const WINDOW: usize = 200_000;
/// Dollars for a million tokens.
const INPUT_PRICE: f64 = 5.0;
const OUTPUT_PRICE: f64 = 25.0;
/// What the summariser of the exam wrote for one request of ours, in tokens.
const OUR_ANSWER: usize = 3500;
const DECISION: &str = "design note D-";

#[derive(Default)]
struct Spending {
    dollars: f64,
    compactions: usize,
    /// Planted decisions that were compacted away, and those of them that a summariser saw.
    decisions: usize,
    seen: usize,
}

pub fn measure(bench: &Bench) -> Vec<Line> {
    let given = bench.sessions.iter().map(|path| Pi::stock().session_file(path).start().branch());
    let (mut stock, mut ours) = (Spending::default(), Spending::default());
    for mut branch in given.chain([generate::session(5, 2 * MB).lines]) {
        plant_decisions(&mut branch);
        let recording = Recording::new(&branch);
        stock.add(&recording, Pi::stock(), STOCK_ANSWER_TOKENS);
        ours.add(&recording, verified(), OUR_ANSWER);
    }
    assert!(ours.dollars > 0.0, "the summariser was never called");
    let sent = |bill: &Spending| format!("${:.2} in {} compactions", bill.dollars, bill.compactions);
    let ratio = ours.dollars / stock.dollars;
    let seen = |bill: &Spending| percent(bill.seen, bill.decisions);
    vec![
        Line::new(
            "Price: the summariser alone, on the same model",
            sent(&stock),
            format!("{} ({ratio:.2})", sent(&ours)),
        )
        .target("0.75 of stock", ratio <= 0.75),
        Line::new("Price: planted decisions that reach it", seen(&stock), seen(&ours))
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

impl Spending {
    fn add(&mut self, recording: &Recording, setup: Setup, answer_tokens: usize) {
        let answer = format!("## Work\n{}\n## Next Steps\n- Go on.", "- one more point\n".repeat(answer_tokens / 5));
        let setup = setup.model(Model::new("mock/chat").window(WINDOW));
        let pi = recording.play(setup, &Reply::text(&answer));
        let requests = pi.provider.requests();
        let sent: String =
            requests.iter().filter(|request| request.is_summary()).map(|request| request.text()).collect();
        let written = requests.iter().filter(|request| request.is_summary()).count() * tokens(&answer);
        self.dollars += (tokens(&sent) as f64 * INPUT_PRICE + written as f64 * OUTPUT_PRICE) / 1e6;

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
