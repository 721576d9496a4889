//! A session played live under one way of compacting, with summaries of the usual length.

use bill::Alternative;
use replay::{PriceList, Recording, ours};
use schedule::NotesFrom;
use testkit::{Pi, Value, json, list, text_of};

/// What the exam's summariser wrote: for one request of stock Pi's, and for each word that our request allows.
const STOCK_ANSWER_TOKENS: usize = 1_700;
const TOKENS_PER_WORD_ALLOWED: f64 = 1.6;

#[derive(Clone, Copy, PartialEq)]
pub enum Summariser {
    Cheap,
    Conversation,
}

/// One replay.
pub struct Played(replay::Played);

impl Played {
    pub fn stock(recording: &Recording, list: &PriceList, window: usize) -> Self {
        let setup = Pi::stock().model(list.conversation(window));
        Self(recording.play(setup, &|_: &Value| filler(0, STOCK_ANSWER_TOKENS)).expect("the session plays"))
    }

    /// Under `verified` and `compactAt auto`.
    pub fn auto(recording: &Recording, list: &PriceList, window: usize, summariser: Summariser) -> Self {
        let model = if summariser == Summariser::Cheap { "cheap" } else { "chat" };
        let setup =
            ours(json!({"method": "verified", "model": {"provider": "mock", "model": model}, "compactAt": "auto"}));
        let setup = setup.model(list.conversation(window)).model(list.cheap());
        let played = recording.play(setup, &notes).expect("the session plays");
        let entries = played.session.lines().filter_map(|line| line.parse::<Value>().ok());
        for compaction in entries.filter(|entry| entry["type"] == "compaction") {
            assert_eq!(compaction["details"]["method"], "verified", "{:?}", played.warnings);
        }
        Self(played)
    }

    pub fn compactions(&self) -> usize {
        self.0.checkpoints.len()
    }

    /// The dollars of every call, and of the files that each compaction has the agent read again.
    pub fn dollars(&self, list: &PriceList) -> f64 {
        list.dollars(&self.0.charges) + list.rereads(self.compactions())
    }

    /// What `ferropi bill` says of this session's file: its cost under `auto`. A real session's file also holds what
    /// its compactions had the agent read again, and a played one does not, so that is added.
    pub fn estimate_for_auto(&self, list: &PriceList, window: usize, summariser: Summariser) -> f64 {
        let session = pi_session::file::parse(self.0.session.as_bytes()).expect("Pi's own file");
        let mut recording = bill::Recording::default();
        session.branch.iter().for_each(|entry| recording.push(entry));
        let writer = match summariser {
            Summariser::Cheap => NotesFrom::PackedView(list.cheap_prices()),
            Summariser::Conversation => NotesFrom::CachedPrompt,
        };
        recording.replay(&Alternative::Auto(writer), Some(window.into())).dollars + list.rereads(self.compactions())
    }
}

/// Notes of the length that the request allows, a quarter of them about the present and a tenth lessons.
fn notes(body: &Value) -> String {
    let text = text_of(&list(&body["messages"]).last().expect("a request has a message")["content"]);
    let limit = |phrase: &str| text.rsplit_once(phrase)?.1.split(' ').next()?.parse::<f64>().ok();
    let tokens = |words: f64| (words * TOKENS_PER_WORD_ALLOWED) as usize;
    // Notes that repeat earlier ones are no chapter.
    let filler = |tokens| filler(body.to_string().len(), tokens);
    match (limit("Use about ").map(tokens), limit("one of at most ").map(tokens)) {
        (_, Some(merged)) => format!("## Work\n{}", filler(merged)),
        (Some(all), _) => {
            let [work, lessons, state] = [65, 10, 25].map(|percent| filler(all * percent / 100));
            format!("## Work\n{work}## Lessons\n{lessons}## State\n{state}## Next steps\n- Go on.")
        }
        _ => panic!("the request names no length"),
    }
}

/// Of about as many tokens by the provider's count as by ours.
fn filler(stretch: usize, tokens: usize) -> String {
    (0..tokens / 12).map(|line| format!("- Changed the parser in part {line:03} of {}.\n", stretch % 9973)).collect()
}
